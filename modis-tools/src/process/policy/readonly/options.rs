//! Commands with ordinary options, and which of those options only read.
//!
//! The lists name what is allowed. An option that is new, or abbreviated, is refused.

use super::{Scope, is_among};

/// One command's harmless options, each list separated by blanks.
pub(super) struct Options {
    /// Those that take no value, or one only after `=`.
    pub(super) flags: &'static str,
    /// Those whose value is never opened.
    pub(super) with_text: &'static str,
    /// Those whose value is a path, or would be on a system where the option takes no value.
    pub(super) with_path: &'static str,
}

pub(super) const CAT: Options = Options {
    flags: "-A -b -e -E -n -s -t -T -u -v --number --number-nonblank --show-all --show-ends \
        --show-nonprinting --show-tabs --squeeze-blank",
    with_text: "",
    with_path: "",
};

pub(super) const HEAD_AND_TAIL: Options = Options {
    flags: "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9 -f -q -r -v -z --quiet --silent --verbose \
        --zero-terminated",
    with_text: "",
    with_path: "-c -n --bytes --lines",
};

pub(super) const LS: Options = Options {
    flags: "-1 -a -A -b -B -c -C -d -f -F -g -G -h -H -i -k -l -m -n -N -o -p -q -Q -r -R -s -S -t \
        -u -U -v -x -X --all --almost-all --classify --color --directory --escape --file-type \
        --full-time --group-directories-first --human-readable --inode --literal --no-group \
        --numeric-uid-gid --recursive --reverse --si --size",
    with_text: "",
    with_path: "-I -w --block-size --format --hide --ignore --indicator-style --quoting-style \
        --sort --time --time-style --width",
};

pub(super) const WC: Options = Options {
    flags: "-c -l -L -m -w --bytes --chars --lines --max-line-length --total --words",
    with_text: "",
    with_path: "",
};

/// Left out: `--pre`, `--hostname-bin` and `-z`, which run programs, and `-L`, which follows links.
const RIPGREP: Options = Options {
    flags: "-. -0 -a -b -c -F -h -H -i -I -l -n -N -o -p -P -q -s -S -u -U -v -V -w -x --binary \
        --byte-offset --case-sensitive --column --count --count-matches --crlf --files \
        --files-with-matches --files-without-match --fixed-strings --glob-case-insensitive \
        --heading --hidden --ignore-case --include-zero --invert-match --json --line-number \
        --line-regexp --max-columns-preview --multiline --multiline-dotall --no-column --no-config \
        --no-filename --no-follow --no-heading --no-hidden --no-ignore --no-ignore-dot \
        --no-ignore-exclude --no-ignore-global --no-ignore-parent --no-ignore-vcs \
        --no-line-number --no-messages --no-require-git --no-unicode --null --null-data \
        --one-file-system --only-matching --passthru --pcre2 --pretty --quiet --smart-case \
        --sort-files --stats --text --trim --type-list --unrestricted --vimgrep --with-filename \
        --word-regexp",
    with_text: "-A -B -C -d -e -E -g -j -m -M -r -t -T --after-context --before-context --color \
        --colors --context --context-separator --encoding --engine --field-match-separator --glob \
        --iglob --max-columns --max-count --max-depth --max-filesize --path-separator --regexp \
        --replace --sort --sortr --threads --type --type-add --type-not",
    with_path: "-f --file --ignore-file",
};

pub(super) enum Argument<'a> {
    /// An option's name, and its value if it has one.
    Option(String, Option<&'a str>),
    Operand(&'a str),
}

impl Options {
    /// Checks a command whose operands are all paths.
    pub(super) fn check(&self, args: &[String], scope: &Scope<'_>) -> Result<(), String> {
        operands(&self.parse(args, scope)?).try_for_each(|path| scope.check_path(path))
    }

    /// Splits `args` as `getopt` does, and checks the options among them.
    pub(super) fn parse<'a>(
        &self,
        args: &'a [String],
        scope: &Scope<'_>,
    ) -> Result<Vec<Argument<'a>>, String> {
        let mut parsed = Vec::new();
        let mut args = args.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            if arg == "--" {
                parsed.extend(args.by_ref().map(Argument::Operand));
            } else if arg.starts_with("--") {
                let (name, value) = arg.split_once('=').map_or((arg, None), |(n, v)| (n, Some(v)));
                let value = value.or_else(|| self.takes_value(name).then(|| args.next())?);
                parsed.push(self.option(name.into(), value, scope)?);
            } else if let Some(letters) = arg.strip_prefix('-').filter(|it| !it.is_empty()) {
                for (index, letter) in letters.char_indices() {
                    let name = format!("-{letter}");
                    if self.takes_value(&name) {
                        let attached = Some(&letters[index + 1..]).filter(|it| !it.is_empty());
                        parsed.push(self.option(name, attached.or_else(|| args.next()), scope)?);
                        break;
                    }
                    parsed.push(self.option(name, None, scope)?);
                }
            } else {
                parsed.push(Argument::Operand(arg));
            }
        }
        Ok(parsed)
    }

    fn takes_value(&self, name: &str) -> bool {
        is_among(name, self.with_text) || is_among(name, self.with_path)
    }

    fn option<'a>(
        &self,
        name: String,
        value: Option<&'a str>,
        scope: &Scope<'_>,
    ) -> Result<Argument<'a>, String> {
        if let Some(path) = value.filter(|_| is_among(&name, self.with_path)) {
            // ripgrep reads `-f=path` as `-f path`.
            scope.check_path(path).and(scope.check_path(path.trim_start_matches('=')))?;
        }
        if self.takes_value(&name)
            || is_among(&name, self.flags)
            || is_among(&name, "--help --version")
        {
            return Ok(Argument::Option(name, value));
        }
        scope.refuse(&name)
    }
}

pub(super) fn operands<'a>(parsed: &[Argument<'a>]) -> impl Iterator<Item = &'a str> {
    parsed.iter().filter_map(|argument| match argument {
        Argument::Operand(operand) => Some(*operand),
        Argument::Option(..) => None,
    })
}

pub(super) fn check_ripgrep(args: &[String], scope: &Scope<'_>) -> Result<(), String> {
    let parsed = RIPGREP.parse(args, scope)?;
    let replaces_pattern = |argument: &Argument<'_>| match argument {
        Argument::Option(name, _) => is_among(name, "-e -f --regexp --file --files"),
        Argument::Operand(_) => false,
    };
    let patterns = usize::from(!parsed.iter().any(replaces_pattern));
    operands(&parsed).skip(patterns).try_for_each(|path| scope.check_path(path))
}
