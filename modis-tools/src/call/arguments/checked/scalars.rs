//! Strings, numbers and booleans: their limits, and their other spellings.

use super::checker::{Checker, check_count};
use super::json::{Json, whole_digits};
use super::report::{Path, Report};
use super::wording::{number_word, shown};
use crate::call::schema::{Number, Rule, Types};
use crate::call::strict::number_length;

impl Checker<'_> {
    /// Checks a value whose type the rule allows.
    pub(super) fn check_scalar(
        &self,
        rule: &Rule,
        value: &Json,
        path: &Path,
        report: &mut Report,
    ) -> Json {
        if !rule.lists(|listed| value.equals(listed)) {
            let Some(meant) = listed_spelling(rule, value).filter(|_| self.limits.repair) else {
                return self.mismatch(rule, value, path, report);
            };
            report.repair(path, || format!("took {} as {}", shown(value), shown(&meant)));
            return self.check_scalar(rule, &meant, path, report);
        }
        match value {
            Json::String(text) if !rule.admits_text(text) => {
                check_count(rule.length, text.chars().count(), "character", path, report);
                let is_short_enough = rule.length.holds(text.chars().count());
                for pattern in rule.patterns.iter().filter(|it| is_short_enough && !it.is_in(text))
                {
                    report.problem(path, || {
                        format!("expected a string that matches {pattern}, got {}", shown(value))
                    });
                }
                if !rule.admits_digits(text) {
                    let message =
                        || format!("expected a number {}, got {}", rule.range, shown(value));
                    report.problem(path, message);
                }
            }
            Json::Number(digits) => match Number::parse(digits) {
                Some(number) if rule.admits_number(number) => {}
                Some(_) => report.problem(path, || {
                    format!("expected {} {}, got {}", number_word(rule), rule.range, shown(value))
                }),
                None => report.problem(path, || format!("{} is too large", shown(value))),
            },
            _ => {}
        }
        value.clone()
    }
}

/// The scalar of one of `types` that says exactly what `value` says.
pub(super) fn convert(types: Types, value: &Json, digits_as_sent: bool) -> Option<Json> {
    let number = |digits: &str| match types.has(Json::Number(digits.into()).kind()) {
        true => Some(Json::Number(digits.into())),
        false => whole_digits(digits)
            .filter(|_| types.has(Types::INTEGER))
            .map(|d| Json::Number(d.into())),
    };
    // A float that went through a `Value` has 53 bits, whatever was sent.
    let is_faithful =
        |digits: &str| digits_as_sent || digits.parse().is_ok_and(|n: f64| n.abs() < 9e15);
    match value {
        Json::Number(digits) => number(digits).filter(|_| is_faithful(digits)).or_else(|| {
            let keeps_digits = digits_as_sent || value.kind() == Types::INTEGER;
            (types.has(Types::STRING) && keeps_digits).then(|| Json::String(digits.clone()))
        }),
        Json::String(text) => match text.trim() {
            digits if number_length(digits.as_bytes()).is_some_and(|(n, _)| n == digits.len()) => {
                number(digits)
            }
            word if !types.has(Types::BOOLEAN) || word.len() > 5 => None,
            word => word.to_ascii_lowercase().parse().ok().map(Json::Bool),
        },
        _ => None,
    }
}

fn listed_spelling(rule: &Rule, value: &Json) -> Option<Json> {
    let (Json::String(text), Some(values)) = (value, &rule.values) else { return None };
    let names = values.iter().filter_map(|value| value.as_str());
    respelled(text, names).map(|name| Json::String(name.into()))
}

/// The one name that differs from `sent` only in letter case, or as camelCase does from snake_case.
pub(super) fn respelled<'a>(
    sent: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Option<&'a str> {
    // Longer than any name in another spelling, and too long to be worth folding.
    names.clone().any(|name| sent.len() <= 4 * name.len()).then_some(())?;
    [str::to_lowercase, folded].into_iter().find_map(|fold| {
        let sent = fold(sent);
        let mut matches = names.clone().filter(|name| fold(name) == sent);
        matches.next().filter(|_| matches.next().is_none())
    })
}

/// Lower case, without the separators between words. Those of `_id`, `-date` and `1_0` carry meaning.
fn folded(name: &str) -> String {
    let letters: Vec<char> = name.to_lowercase().chars().collect();
    let joins_words =
        |at: usize| match (at.checked_sub(1).map(|at| letters[at]), letters.get(at + 1)) {
            (Some(before), Some(after)) => {
                before.is_alphanumeric()
                    && after.is_alphanumeric()
                    && !(before.is_numeric() && after.is_numeric())
            }
            _ => false,
        };
    let is_kept = |at: &usize| !(matches!(letters[*at], '_' | '-') && joins_words(*at));
    (0..letters.len()).filter(is_kept).map(|at| letters[at]).collect()
}
