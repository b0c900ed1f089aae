//! Reads the part of shell syntax in which it is certain which programs run.
//!
//! That is words, quotes and wildcards, the operators `|`, `&&`, `||` and `;`, and redirections
//! that touch no file. For anything else, the error names the construct.

use std::borrow::Cow;
use std::mem;
use std::str::Chars;

const REDIRECTIONS: [&str; 5] =
    ["2>&1", "2>/dev/null", "2> /dev/null", ">/dev/null", "> /dev/null"];
const SEPARATORS: [&str; 5] = ["&&", "||", "|", ";", "\n"];
const EXPANSION: &str = "`$` or backticks outside single quotes";
const UNCLOSED: &str = "an unclosed quote";

#[derive(Clone)]
pub(super) enum Token {
    /// At least one word.
    Command(Vec<Word>),
    Operator(&'static str),
}

#[derive(Clone, Default)]
pub(super) struct Word {
    /// What a program gets, if no wildcard expands.
    pub(super) text: String,
    /// The word for a shell to read, with nothing live in it but its wildcards.
    pub(super) quoted: String,
    pub(super) symbols: Vec<Symbol>,
}

/// One character of a word.
#[derive(Clone)]
pub(super) struct Symbol {
    pub(super) character: char,
    /// Whether it is one of `*?[]` and unquoted.
    pub(super) is_wildcard: bool,
}

pub(super) fn parse(line: &str) -> Result<Vec<Token>, &'static str> {
    let mut tokens = Vec::new();
    let (mut words, mut redirections) = (Vec::new(), Vec::new());
    let mut rest = line.trim();
    loop {
        rest = rest.trim_start_matches([' ', '\t']);
        if let Some(continued) = rest.strip_prefix("\\\n") {
            rest = continued;
            continue;
        }
        let separator = SEPARATORS.into_iter().find(|it| rest.starts_with(it));
        if separator.is_some() || rest.is_empty() {
            if !words.is_empty() {
                tokens.push(Token::Command(mem::take(&mut words)));
                tokens.append(&mut redirections);
                tokens.extend(separator.map(Token::Operator));
            } else if !redirections.is_empty() || separator.is_some_and(|it| it != "\n") {
                return Err("an operator without a command");
            }
            let Some(separator) = separator else { return Ok(tokens) };
            rest = &rest[separator.len()..];
        } else if let Some(redirection) = REDIRECTIONS.into_iter().find(|it| starts_word(rest, it))
        {
            redirections.push(Token::Operator(redirection));
            rest = &rest[redirection.len()..];
        } else {
            let (word, length) = read_word(rest)?;
            if words.is_empty() && is_shell_word(&word.text) {
                return Err("assignments or compound commands");
            }
            words.push(word);
            rest = &rest[length..];
        }
    }
}

/// The arguments of a line that is one command and needs no shell.
pub(super) fn into_argv(tokens: Vec<Token>) -> Result<Vec<String>, &'static str> {
    match <[Token; 1]>::try_from(tokens) {
        Ok([Token::Command(words)]) if words.iter().any(Word::has_wildcard) => {
            Err("unquoted wildcards")
        }
        Ok([Token::Command(words)]) => Ok(words.into_iter().map(|word| word.text).collect()),
        _ => Err("pipes, lists or redirections"),
    }
}

/// `argv` as a line that a shell would read back as the same words.
pub(super) fn join(argv: &[String]) -> String {
    argv.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

/// Whatever lies between blanks, quotes and operators, in any line at all.
pub(super) fn loose_words(line: &str) -> impl Iterator<Item = &str> {
    let is_break = |c: char| c.is_whitespace() || ";&|<>(){}`$'\"".contains(c);
    line.split(is_break).map(|word| word.trim_start_matches('\\')).filter(|word| !word.is_empty())
}

fn quote(text: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./:=@%+,".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''")).into()
}

fn ends_word(c: char) -> bool {
    " \t\n;|&".contains(c)
}

fn starts_word(text: &str, word: &str) -> bool {
    text.strip_prefix(word).is_some_and(|rest| rest.chars().next().is_none_or(ends_word))
}

/// Whether a first word is no program, but makes a later word one.
fn is_shell_word(word: &str) -> bool {
    word.contains('=') || ["if", "for", "while", "until", "case", "!", "{"].contains(&word)
}

/// The word that starts `text`, and its length there.
fn read_word(text: &str) -> Result<(Word, usize), &'static str> {
    match text.chars().next() {
        Some('&') => return Err("background jobs"),
        Some('#') => return Err("comments"),
        Some('~') => return Err("`~`"),
        _ => {}
    }
    let mut word = Word::default();
    let mut literal = String::new();
    let mut chars = text.chars();
    while let Some(c) = next_if(&mut chars, |c| !ends_word(c)) {
        match c {
            '$' | '`' => return Err(EXPANSION),
            '<' | '>' => return Err("redirections to or from files"),
            '(' | ')' => return Err("unquoted parentheses"),
            '\'' | '"' => read_quoted(c, &mut chars, &mut literal)?,
            '\\' if !cfg!(windows) => literal.extend(chars.next().filter(|&c| c != '\n')),
            '*' | '?' | '[' | ']' => {
                word.push_literal(&mem::take(&mut literal));
                word.text.push(c);
                word.quoted.push(c);
                word.symbols.push(Symbol { character: c, is_wildcard: true });
            }
            _ => literal.push(c),
        }
    }
    word.push_literal(&literal);
    Ok((word, text.len() - chars.as_str().len()))
}

impl Word {
    pub(super) fn has_wildcard(&self) -> bool {
        self.symbols.iter().any(|symbol| symbol.is_wildcard)
    }

    fn push_literal(&mut self, literal: &str) {
        self.text.push_str(literal);
        self.symbols
            .extend(literal.chars().map(|character| Symbol { character, is_wildcard: false }));
        self.quoted.push_str(&quote(literal));
    }
}

fn read_quoted(
    quote: char,
    chars: &mut Chars<'_>,
    literal: &mut String,
) -> Result<(), &'static str> {
    loop {
        match chars.next().ok_or(UNCLOSED)? {
            c if c == quote => return Ok(()),
            c if quote == '\'' => literal.push(c),
            // At the end of the quotes, as in a pattern, `$` expands nothing.
            '$' if chars.as_str().starts_with('"') => literal.push('$'),
            '$' | '`' => return Err(EXPANSION),
            '\\' => match next_if(chars, |c| "$`\"\\\n".contains(c)) {
                Some('\n') => {}
                escaped => literal.push(escaped.unwrap_or('\\')),
            },
            c => literal.push(c),
        }
    }
}

fn next_if(chars: &mut Chars<'_>, wanted: impl Fn(char) -> bool) -> Option<char> {
    chars.as_str().starts_with(wanted).then(|| chars.next())?
}
