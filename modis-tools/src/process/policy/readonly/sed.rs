//! `sed` without its ways to write, to run a program, or to read a file that the script names.

use super::Scope;
use super::options::{Argument, Options, operands};

const OPTIONS: Options = Options {
    flags: "-E -n -r -s -u -z --null-data --quiet --regexp-extended --sandbox --separate --silent \
        --unbuffered",
    with_text: "-e --expression",
    with_path: "",
};

pub(super) fn check(args: &[String], scope: &Scope<'_>) -> Result<(), String> {
    let parsed = OPTIONS.parse(args, scope)?;
    let mut pieces = Vec::new();
    let mut after_operand = false;
    for argument in &parsed {
        match argument {
            Argument::Operand(_) => after_operand = true,
            // BSD sed would take the operand for the script, and this script for a file.
            Argument::Option(_, Some(_)) if after_operand => {
                return scope.refuse("-e after a file");
            }
            Argument::Option(_, piece) => pieces.extend(*piece),
        }
    }
    let mut operands = operands(&parsed);
    if pieces.is_empty() {
        pieces.extend(operands.next());
    }
    match Script(pieces.join("\n").as_bytes()).check() {
        Ok(()) => operands.try_for_each(|path| scope.check_path(path)),
        Err(Some(command)) => scope.refuse(&char::from(command).to_string()),
        Err(None) => Err("The sed script is incomplete, so the policy cannot check it.".into()),
    }
}

/// The command or flag that is refused, or `None` if the script ends too soon.
type Checked<T = ()> = Result<T, Option<u8>>;

/// What is left of a script.
struct Script<'a>(&'a [u8]);

impl Script<'_> {
    fn check(&mut self) -> Checked {
        while !self.0.is_empty() {
            match self.next()? {
                // Addresses, separators, and commands that take at most a number.
                b'0'..=b'9' | b'$' | b',' | b'~' | b'+' | b'!' | b'I' | b'M' => {}
                b' ' | b'\t' | b'\n' | b';' | b'{' | b'}' => {}
                command if b"=dDFgGhHlnNpPqQxz".contains(&command) => {}
                b'/' => self.pattern(b'/')?,
                b'\\' => self.delimiter().and_then(|delimiter| self.pattern(delimiter))?,
                b's' => self.substitution()?,
                b'y' => {
                    let delimiter = self.delimiter()?;
                    self.text(delimiter).and_then(|()| self.text(delimiter))?;
                }
                b':' | b'b' | b't' | b'T' => {
                    self.skip(|byte| b" \t".contains(&byte));
                    self.skip(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
                }
                b'#' => self.skip(|byte| byte != b'\n'),
                b'a' | b'i' | b'c' => self.appended_text(),
                other => return Err(Some(other)),
            }
        }
        Ok(())
    }

    /// The flags `e` and `w` are left for `check`, which refuses the commands of those names.
    fn substitution(&mut self) -> Checked {
        let delimiter = self.delimiter()?;
        self.pattern(delimiter)?;
        self.text(delimiter)?;
        self.skip(|byte| byte.is_ascii_digit() || b"gpiImM \t".contains(&byte));
        Ok(())
    }

    /// Versions of sed disagree about these as delimiters.
    fn delimiter(&mut self) -> Checked<u8> {
        match self.next()? {
            odd @ (b'\\' | b'\n' | b'[' | b']' | 0x80..) => Err(Some(odd)),
            delimiter => Ok(delimiter),
        }
    }

    /// Skips a regular expression. Inside brackets, the delimiter is an ordinary character.
    fn pattern(&mut self, delimiter: u8) -> Checked {
        loop {
            match self.next_in_line()? {
                byte if byte == delimiter => return Ok(()),
                b'\\' => drop(self.next()?),
                b'[' => self.brackets()?,
                _ => {}
            }
        }
    }

    fn brackets(&mut self) -> Checked {
        self.0 = self.0.strip_prefix(b"^").unwrap_or(self.0);
        self.0 = self.0.strip_prefix(b"]").unwrap_or(self.0);
        loop {
            match (self.next_in_line()?, self.0.first()) {
                (b']', _) => return Ok(()),
                (b'[', Some(b':')) => {
                    self.next()?;
                    self.skip(|byte| byte.is_ascii_lowercase());
                    self.0 = self.0.strip_prefix(b":]").ok_or(None)?;
                }
                // Collating elements are rare, and versions of sed end them differently.
                (b'[', Some(&kind @ (b'.' | b'='))) => return Err(Some(kind)),
                _ => {}
            }
        }
    }

    /// Skips a replacement.
    fn text(&mut self, delimiter: u8) -> Checked {
        loop {
            match self.next_in_line()? {
                byte if byte == delimiter => return Ok(()),
                b'\\' => drop(self.next()?),
                _ => {}
            }
        }
    }

    /// Skips the text of `a`, `i` or `c`: up to a line break that is not escaped.
    fn appended_text(&mut self) {
        self.skip(|byte| b" \t".contains(&byte));
        // GNU sed drops a first backslash, and a second then escapes nothing.
        if self.0.starts_with(b"\\\\") {
            return self.skip(|byte| byte != b'\n');
        }
        while let Ok(byte) = self.next_in_line() {
            if byte == b'\\' {
                let _ = self.next();
            }
        }
    }

    fn next(&mut self) -> Checked<u8> {
        self.0.split_off_first().copied().ok_or(None)
    }

    fn next_in_line(&mut self) -> Checked<u8> {
        self.next().and_then(|byte| if byte == b'\n' { Err(None) } else { Ok(byte) })
    }

    fn skip(&mut self, skipped: impl Fn(u8) -> bool) {
        self.0 = &self.0[self.0.iter().take_while(|&&byte| skipped(byte)).count()..];
    }
}
