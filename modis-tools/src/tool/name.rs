//! Names: the portable form that every provider accepts, and the near ones for a misspelling.

const MAX_PORTABLE: usize = 64;

/// `name` as `[a-zA-Z_][a-zA-Z0-9_-]{0,63}`.
///
/// A name that is too long, or not ASCII, ends in a hash of the whole, so that two of them differ.
/// Conversations that hosts have stored hold these names: the mapping must never change.
pub(crate) fn portable(name: &str) -> String {
    let lead = if name.starts_with(|c: char| c.is_ascii_digit() || c == '-') { "_" } else { "" };
    let plain = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    let mut portable: String = lead.chars().chain(plain).collect();
    if portable.len() > MAX_PORTABLE || !name.is_ascii() {
        let fnv = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        portable.truncate(MAX_PORTABLE - 9);
        portable += &format!("_{:08x}", name.bytes().fold(0x811c_9dc5, fnv));
    }
    portable
}

/// Up to three of `candidates` that `word` may be a slip for, the nearest first.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Vec<&'a str> {
    /// Edit distance is quadratic, and nothing longer is a misspelled name.
    const MAX_BYTES: usize = 256;
    if word.len() > MAX_BYTES {
        return Vec::new();
    }
    let word = word.to_lowercase();
    let score = |candidate: &'a str| {
        let lower = candidate.to_lowercase();
        let (shorter, longer) =
            if word.len() < lower.len() { (&word, &lower) } else { (&lower, &word) };
        let is_part = shorter.len() >= 3 && longer.contains(shorter.as_str());
        let distance = strsim::osa_distance(&word, &lower);
        (is_part || distance <= longer.chars().count() * 2 / 5).then_some((distance, candidate))
    };
    let mut near: Vec<_> =
        candidates.into_iter().filter(|c| c.len() <= MAX_BYTES).filter_map(score).collect();
    near.sort_by_key(|(distance, _)| *distance);
    near.into_iter().take(3).map(|(_, candidate)| candidate).collect()
}

/// A sentence, with a space before it, naming the near candidates; or, if none is near, the first few.
pub(crate) fn suggestion<'a>(
    word: &str,
    candidates: impl Iterator<Item = &'a str> + Clone,
) -> String {
    const MAX_LISTED: usize = 20;
    let near = nearest(word, candidates.clone());
    if !near.is_empty() {
        return format!(" Did you mean `{}`?", near.join("` or `"));
    }
    let listed: Vec<_> = candidates.clone().take(MAX_LISTED).collect();
    match candidates.count() - listed.len() {
        _ if listed.is_empty() => " There are none.".to_owned(),
        0 => format!(" There are `{}`.", listed.join("`, `")),
        more => format!(" There are `{}` and {more} more.", listed.join("`, `")),
    }
}
