//! Porter's second algorithm for English stems, by which `translating` finds `translation`.

/// Words that the rules would get wrong, and their stems.
const IRREGULAR: &[(&str, &str)] = &[
    ("atlas", "atlas"),
    ("bias", "bias"),
    ("cosmos", "cosmos"),
    ("early", "earli"),
    ("evening", "evening"),
    ("exceed", "exceed"),
    ("news", "news"),
    ("proceed", "proceed"),
    ("skies", "sky"),
    ("sky", "sky"),
    ("succeed", "succeed"),
];

/// Beginnings that keep `general` from `generate`, and `organ` from `organize`.
const ROOTS: &[&str] =
    &["arsen", "commun", "emerg", "gener", "inter", "later", "organ", "past", "univers"];

/// The endings of each step and what replaces them. Only the longest that a word has is tried.
const DERIVED: &[(&str, &str)] = &[
    ("ational", "ate"),
    ("fulness", "ful"),
    ("iveness", "ive"),
    ("ization", "ize"),
    ("ousness", "ous"),
    ("biliti", "ble"),
    ("lessli", "less"),
    ("tional", "tion"),
    ("alism", "al"),
    ("aliti", "al"),
    ("ation", "ate"),
    ("entli", "ent"),
    ("fulli", "ful"),
    ("iviti", "ive"),
    ("ogist", "og"),
    ("ousli", "ous"),
    ("abli", "able"),
    ("alli", "al"),
    ("anci", "ance"),
    ("ator", "ate"),
    ("enci", "ence"),
    ("izer", "ize"),
    ("bli", "ble"),
    ("ogi", "og"),
    ("li", ""),
];
const ADJECTIVAL: &[(&str, &str)] = &[
    ("ational", "ate"),
    ("tional", "tion"),
    ("alize", "al"),
    ("ative", ""),
    ("icate", "ic"),
    ("iciti", "ic"),
    ("ical", "ic"),
    ("ness", ""),
    ("ful", ""),
];
const RESIDUAL: &[&str] = &[
    "ement", "able", "ance", "ence", "ible", "ment", "ant", "ate", "ent", "ion", "ism", "iti",
    "ive", "ize", "ous", "al", "er", "ic",
];

/// The stem of a word in lower case. One that is not plain English letters is its own.
pub(super) fn stem(word: &str) -> String {
    if word.len() <= 2 || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return word.to_owned();
    }
    if let Some((_, stem)) = IRREGULAR.iter().find(|(irregular, _)| *irregular == word) {
        return (*stem).to_owned();
    }
    // A `y` that is a consonant is written `Y` meanwhile.
    let mut text = String::with_capacity(word.len());
    for c in word.chars() {
        text.push(if c == 'y' && text.chars().next_back().is_none_or(is_vowel) { 'Y' } else { c });
    }
    let root = ROOTS.iter().find(|root| word.starts_with(**root));
    let first = root.map_or_else(|| after_syllable(&text, 0), |root| root.len());
    let mut word = Word { second: after_syllable(&text, first), first, text };
    word.drop_plural();
    word.drop_tense();
    word.drop_derivation();
    word.drop_last_letter();
    word.text.make_ascii_lowercase();
    word.text
}

struct Word {
    text: String,
    /// Where its first two syllables end. An ending must lie past one of them.
    first: usize,
    second: usize,
}

impl Word {
    /// What comes before an ending that the word has.
    fn before(&self, ending: &str) -> Option<&str> {
        self.text.strip_suffix(ending)
    }

    fn replace(&mut self, ending: &str, by: &str) {
        self.text.truncate(self.text.len() - ending.len());
        self.text.push_str(by);
    }

    fn drop_plural(&mut self) {
        let ends = |ending| self.text.ends_with(ending);
        if ends("sses") {
            self.replace("es", "");
        } else if ends("ies") || ends("ied") {
            self.replace("ies", if self.text.len() > 4 { "i" } else { "ie" });
        } else if ends("s") && !ends("us") && !ends("ss") {
            let has_vowel = self.text[..self.text.len() - 2].contains(is_vowel);
            self.replace(if has_vowel { "s" } else { "" }, "");
        }
    }

    fn drop_tense(&mut self) {
        let endings = ["eedly", "ingly", "edly", "eed", "ing", "ed"];
        match endings.into_iter().find_map(|ending| Some((ending, self.before(ending)?))) {
            Some((ending @ ("eedly" | "eed"), rest)) if rest.len() >= self.first => {
                self.replace(ending, "ee");
            }
            Some((ending, rest)) if !ending.starts_with("ee") && rest.contains(is_vowel) => {
                // `added` keeps its double, and `stopped` does not.
                let is_doubled = matches!(rest.as_bytes(), [.., a, b] if a == b && b"bdfgmnprt".contains(a))
                    && !(rest.len() == 3 && rest.starts_with(['a', 'e', 'o']));
                let lost_e = ["at", "bl", "iz"].iter().any(|end| rest.ends_with(end))
                    || (rest.len() == self.first && ends_short(rest));
                self.replace(ending, if lost_e { "e" } else { "" });
                self.text.truncate(self.text.len() - usize::from(is_doubled));
            }
            _ => {}
        }
        let rest = self.text.strip_suffix(['y', 'Y']);
        if rest.is_some_and(|rest| rest.len() > 1 && !rest.ends_with(is_vowel)) {
            self.replace("y", "i");
        }
    }

    fn drop_derivation(&mut self) {
        for step in [DERIVED, ADJECTIVAL] {
            let found = step.iter().find_map(|(end, by)| Some((*end, *by, self.before(end)?)));
            let Some((ending, by, rest)) = found else { continue };
            let may_go = match ending {
                "ogi" => rest.ends_with('l'),
                "li" => rest.ends_with(|c| "cdeghkmnrt".contains(c)),
                "ative" => rest.len() >= self.second,
                _ => true,
            };
            if may_go && rest.len() >= self.first {
                self.replace(ending, by);
            }
        }
        if let Some((ending, rest)) =
            RESIDUAL.iter().find_map(|end| Some((*end, self.before(end)?)))
            && rest.len() >= self.second
            && (ending != "ion" || rest.ends_with(['s', 't']))
        {
            self.replace(ending, "");
        }
    }

    fn drop_last_letter(&mut self) {
        let is_silent = |rest: &str| {
            rest.len() >= self.second || (rest.len() >= self.first && !ends_short(rest))
        };
        let is_doubled = |rest: &str| rest.len() >= self.second && rest.ends_with('l');
        if self.before("e").is_some_and(is_silent) || self.before("l").is_some_and(is_doubled) {
            self.text.pop();
        }
    }
}

fn is_vowel(c: char) -> bool {
    matches!(c, 'a' | 'e' | 'i' | 'o' | 'u' | 'y')
}

/// The position after the first consonant that follows a vowel, from `start` on.
fn after_syllable(text: &str, start: usize) -> usize {
    let ends_one = |pair: &[u8]| is_vowel(pair[0].into()) && !is_vowel(pair[1].into());
    text.as_bytes()[start..].windows(2).position(ends_one).map_or(text.len(), |at| start + at + 2)
}

/// Whether it ends as `hop` does, where a silent `e` would make another word.
fn ends_short(text: &str) -> bool {
    let vowel = |byte: &u8| is_vowel((*byte).into());
    match text.as_bytes() {
        b"past" => true,
        [first, last] => vowel(first) && !vowel(last),
        [.., a, b, c] => !vowel(a) && vowel(b) && !vowel(c) && !b"wxY".contains(c),
        _ => false,
    }
}
