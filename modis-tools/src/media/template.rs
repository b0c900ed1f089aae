//! `{placeholders}` in a style's paths and formats.

/// The names of the placeholders in `template`.
pub(super) fn placeholders(template: &str) -> impl Iterator<Item = &str> {
    template.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

/// Replaces each placeholder in one pass, so that braces in a value stay text.
pub(super) fn fill<E>(
    mut template: &str,
    value_of: impl Fn(&str) -> Result<String, E>,
) -> Result<String, E> {
    let mut filled = String::new();
    while let Some((before, rest)) = template.split_once('{')
        && let Some((name, after)) = rest.split_once('}')
    {
        filled.push_str(before);
        filled.push_str(&value_of(name)?);
        template = after;
    }
    Ok(filled + template)
}

/// `text` as one step of a URL's path, unless a server could read it as more or less than that.
///
/// Encoding alone is not enough, since many servers decode before they resolve `..`.
pub(super) fn path_step(text: &str) -> Option<String> {
    let is_step = !matches!(text, "" | "." | "..") && !text.contains(['/', '\\', '%', ';']);
    let encoded: String = url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
    is_step.then(|| encoded.replace('+', "%20"))
}
