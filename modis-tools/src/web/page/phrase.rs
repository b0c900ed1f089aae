//! Finds words as a reader sees them, whatever Markdown and typography lie between.

use crate::web::chars::one_line;

/// Any marks of emphasis, code, an escape or a link. A link's URL may hold one level of parentheses.
const MARKS: &str = r"(?:[*`~\[\\]|\]\((?:[!-'*-~]|\([!-'*-~]*\))*\))*";

/// The regular expression that matches `text`, with any white space, quotation marks and dashes.
pub(crate) fn phrase_pattern(text: &str) -> String {
    let words = one_line(text);
    let (mut pattern, mut previous) = (String::new(), None::<char>);
    for c in words.chars() {
        // Not inside a word or a number, or `23` would find `2*3`.
        if previous.is_some_and(|last| !last.is_ascii_alphanumeric() || !c.is_ascii_alphanumeric())
        {
            pattern.push_str(MARKS);
        }
        match c {
            ' ' => pattern.push_str(r"\s+"),
            '\'' | '‘' | '’' => pattern.push_str("['‘’]"),
            '"' | '“' | '”' => pattern.push_str("[\"“”]"),
            '-' | '\u{2010}'..='\u{2014}' | '−' => pattern.push_str(r"[\-\u2010-\u2014−]"),
            _ => pattern.push_str(&regex::escape(c.encode_utf8(&mut [0; 4]))),
        }
        previous = Some(c);
    }
    pattern
}
