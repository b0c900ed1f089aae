//! The git subcommands that only read, without their options that write or run a program.

use super::{Scope, is_among};
use crate::process::environment::Environment;

const GLOBAL_FLAGS: &str =
    "-P --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects --version";
const READING: &str = "blame cat-file check-ignore count-objects describe diff diff-tree \
    for-each-ref grep log ls-files ls-tree merge-base name-rev rev-list rev-parse shortlog show \
    show-ref status version";
/// These would run the diff and text conversion programs that a repository configures.
const DIFFING: &str = "blame diff log show";
/// The options with which `branch` and `tag` list, without a value and with one.
const LISTING_FLAGS: &str = "-a -r -v -vv -av -avv -l -n -i --all --remotes --verbose --list \
    --show-current --no-color --color --ignore-case --no-column --abbrev --no-abbrev";
const LISTING_FILTERS: &str =
    "--contains --no-contains --merged --no-merged --points-at --sort --format";
/// Git also takes any abbreviation of these.
const REFUSED: &str = "--output --ext-diff --textconv --filters --open-files-in-pager --no-index \
    --show-signature --help --contents --exclude-from --exclude-per-directory --ignore-revs-file \
    --pathspec-from-file --resolve-git-dir --alternate-refs --dirty --broken --remerge-diff \
    --no-exclude-standard";
/// Options in their own right, though they begin like a refused one.
const NOT_ABBREVIATIONS: &str = "--text --filter --exclude --ignore-rev";

/// Switches off what a repository's own configuration would have git run or write.
pub(in crate::process::policy) fn restrain_git(environment: &mut Environment, sandboxed: bool) {
    let mut settings = vec![
        ("core.fsmonitor", "false"),
        ("core.hooksPath", "/dev/null"),
        ("log.showSignature", "false"),
        ("gpg.program", "false"),
        ("gpg.ssh.program", "false"),
        ("gpg.x509.program", "false"),
        ("protocol.allow", "never"),
        // A project can carry a bare repository, configuration and all, among its files.
        ("safe.bareRepository", "explicit"),
    ];
    if !sandboxed {
        // `git diff` would rewrite the index. Where the kernel stops that, git copes by itself.
        settings.push(("diff.autoRefreshIndex", "false"));
    }
    environment.set("GIT_OPTIONAL_LOCKS", "0");
    environment.set("GIT_NO_LAZY_FETCH", "1");
    environment.set("GIT_CONFIG_COUNT", settings.len().to_string());
    for (index, (key, value)) in settings.into_iter().enumerate() {
        environment.set(format!("GIT_CONFIG_KEY_{index}"), key);
        environment.set(format!("GIT_CONFIG_VALUE_{index}"), value);
    }
}

pub(super) fn vet(args: &[String], mut scope: Scope<'_>) -> Result<Vec<String>, String> {
    let mut rest = args;
    let (subcommand, rest) = loop {
        match rest {
            [] => return Ok(args.to_vec()),
            [option, folder, after @ ..] if option == "-C" => {
                scope.check_path(folder)?;
                scope.workdir = scope.resolve(folder);
                rest = after;
            }
            [option, after @ ..] if is_among(option, GLOBAL_FLAGS) => rest = after,
            [subcommand, after @ ..] => break (subcommand.as_str(), after),
        }
    };
    check_subcommand(subcommand, rest, &scope)?;
    rest.iter().try_for_each(|arg| check_argument(subcommand, arg, &scope))?;

    let options_start = match subcommand {
        _ if is_among(subcommand, DIFFING) => args.len() - rest.len(),
        "stash" | "reflog" if !rest.is_empty() => args.len() - rest.len() + 1,
        _ => return Ok(args.to_vec()),
    };
    let (before, after) = args.split_at(options_start);
    // `stash show` prints its summary only if it is given no option for the diff.
    let summary =
        subcommand == "stash" && rest[0] == "show" && !after.iter().any(|arg| is_option(arg));
    let added = if summary { &[][..] } else { &["--no-ext-diff".into(), "--no-textconv".into()] };
    Ok([before, added, after].concat())
}

fn is_option(arg: &str) -> bool {
    arg.starts_with('-')
}

fn check_subcommand(subcommand: &str, args: &[String], scope: &Scope<'_>) -> Result<(), String> {
    let first = args.first().map(String::as_str);
    let only_reads = match subcommand {
        "branch" | "tag" => only_lists(args),
        "stash" => matches!(first, Some("list" | "show")),
        "reflog" => first.is_none_or(|first| first == "show"),
        "remote" => first == Some("get-url") || args.iter().all(|it| is_among(it, "-v --verbose")),
        _ if is_among(subcommand, READING) => true,
        _ => return scope.refuse(subcommand),
    };
    if only_reads {
        Ok(())
    } else {
        scope.refuse(format!("{subcommand} {}", args.join(" ")).trim())
    }
}

/// Whether `branch` or `tag` lists names with these arguments. A bare name would be created.
fn only_lists(args: &[String]) -> bool {
    let mut takes_patterns = false;
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        let name = arg.split('=').next().unwrap_or(arg);
        takes_patterns |= is_among(arg, "-l --list");
        if is_among(arg, LISTING_FILTERS) {
            args.next();
        } else if !(is_among(name, LISTING_FLAGS)
            || is_among(name, LISTING_FILTERS)
            || (takes_patterns && !is_option(arg)))
        {
            return false;
        }
    }
    true
}

/// Each argument is judged alone, since any may be the value of the one before.
fn check_argument(subcommand: &str, arg: &str, scope: &Scope<'_>) -> Result<(), String> {
    let name = arg.split('=').next().unwrap_or(arg);
    let refused = if arg.starts_with("--") {
        let abbreviates = REFUSED.split_whitespace().any(|refused| refused.starts_with(name));
        abbreviates && name != "--" && !is_among(name, NOT_ABBREVIATIONS)
    } else {
        arg.strip_prefix('-').is_some_and(|letters| has_refused_letter(subcommand, letters))
    };
    if refused {
        return scope.refuse(name);
    }
    // Most arguments are revisions or patterns. One that names nothing on disk cannot be read.
    if scope.workdir.join(arg).symlink_metadata().is_ok() { scope.check_path(arg) } else { Ok(()) }
}

/// Looks for the short options that read a named file or start a pager.
fn has_refused_letter(subcommand: &str, letters: &str) -> bool {
    // After a letter that takes a value, the rest of the argument is that value.
    let (refused, with_value) = match subcommand {
        "grep" => ("Of", "eABCm"),
        "blame" => ("SO", "L"),
        "ls-files" => ("X", "x"),
        _ => ("O", "SGLI"),
    };
    letters.chars().take_while(|&it| !with_value.contains(it)).any(|it| refused.contains(it))
}
