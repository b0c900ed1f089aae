//! Names: those that fit a pattern, and the near ones for a misspelling.

/// Whether `name` fits a pattern in which `*` stands for any text.
pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(rest) = pieces.next().and_then(|first| name.strip_prefix(first)) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    let rest = pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1));
    rest.is_some_and(|rest| rest.ends_with(last))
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
