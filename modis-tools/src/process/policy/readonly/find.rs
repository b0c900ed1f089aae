//! The parts of a `find` expression that only test and print.

use super::{Scope, is_among};

const WITHOUT_VALUE: &str = "-a -and -o -or -not -daystart -depth -empty -executable -false \
    -ls -mount -nogroup -noleaf -nouser -nowarn -print -print0 -prune -quit -readable -true \
    -writable -xdev -H -P -E --help --version";
const WITH_TEXT: &str = "-amin -atime -cmin -ctime -fstype -gid -group -ilname -iname -inum -ipath \
    -iregex -iwholename -links -lname -maxdepth -mindepth -mmin -mtime -name -newerat -newerct \
    -newermt -path -perm -printf -regex -regextype -size -type -uid -user -wholename -xtype";
const WITH_PATH: &str = "-anewer -cnewer -newer -samefile";

pub(super) fn check(args: &[String], scope: &Scope<'_>) -> Result<(), String> {
    let mut args = args.iter().map(String::as_str);
    while let Some(arg) = args.next() {
        if is_among(arg, WITH_TEXT) {
            args.next();
        } else if is_among(arg, WITH_PATH) {
            scope.check_path(args.next().unwrap_or_default())?;
        } else if !arg.starts_with('-') {
            // A starting point. The operators `(`, `)`, `!` and `,` pass as paths too.
            scope.check_path(arg)?;
        } else if !is_among(arg, WITHOUT_VALUE) {
            return scope.refuse(arg);
        }
    }
    Ok(())
}
