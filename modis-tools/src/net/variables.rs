//! `${NAME}` and `${NAME:-default}` in what the host configured. Never for a model's text.

#[derive(Clone, Debug, thiserror::Error)]
#[error("the variable `{0}` is not set")]
pub(crate) struct UnsetVariable(pub(crate) String);

/// Replaces each variable by what `lookup` gives. Values are not expanded in turn.
pub(crate) fn expand(
    mut text: &str,
    mut lookup: impl FnMut(&str) -> Option<String>,
) -> Result<String, UnsetVariable> {
    let mut expanded = String::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((inside, after)) = rest.split_once('}')
    {
        let value = match inside.split_once(":-") {
            Some((name, default)) => {
                lookup(name).filter(|value| !value.is_empty()).unwrap_or(default.into())
            }
            None => lookup(inside).ok_or_else(|| UnsetVariable(inside.to_owned()))?,
        };
        expanded.extend([before, &value]);
        text = after;
    }
    Ok(expanded + text)
}

/// Looks up `NAME` or `env:NAME` in the environment.
pub(crate) fn from_environment(name: &str) -> Option<String> {
    std::env::var(name.strip_prefix("env:").unwrap_or(name)).ok()
}
