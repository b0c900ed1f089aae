//! The checked path: repair what has exactly one meaning, and explain everything else.
//!
//! `lenient` reads almost-JSON into a `json` tree. A `checker` walks that tree beside the schema's
//! rules, with `scalars`, `lists`, `objects` and `unions` for each kind of rule, and writes what
//! it finds into a `report`, in the words of `wording`. `misfits` explains a value that fits no
//! variant of a union, and `losses` finds values that serde would drop.

mod checker;
mod json;
mod lenient;
mod lists;
mod losses;
mod misfits;
mod objects;
mod report;
mod scalars;
mod unions;
mod wording;

use serde_json::Value;

use self::checker::Checker;
use self::json::Json;
use self::report::{Path, Report};
use super::Limits;
use crate::call::schema::Rules;
use crate::call::strict::{ReadError, exact_value};
use crate::{ErrorKind, ToolDefinition, ToolError};

/// The arguments as exact JSON that fits the schema, and a note of each repair.
pub(super) fn check(
    text: &str,
    definition: &ToolDefinition,
    limits: &Limits,
    digits_as_sent: bool,
) -> Result<(String, Vec<String>), ToolError> {
    let mut report = Report::default();
    let sent = read(text, limits, &mut report)
        .map_err(|message| ToolError::new(ErrorKind::InvalidArguments, message))?;
    let (rules, mut checker) =
        (definition.rules(), Checker::new(definition, limits, digits_as_sent));
    let checked = checker.check(rules.root, &sent, &Path::ROOT, &mut report);
    if report.problem_count() == 0 {
        losses::refuse(definition, &checked, &mut report);
    }
    let clean = checked.to_string();

    if rules.external.is_needed() {
        // An integer of over 64 bits is judged as the nearest float.
        let (value, found_before) = (exact_value(&clean).unwrap_or_default(), report.clone());
        rules.external.problems(&value, |pointer, message| {
            let path = report::path_of_pointer(pointer, &value);
            if !found_before.has_problem_within(&path) {
                report.problem_at(path, message);
            }
        });
    }
    report.into_result().map(|repairs| (clean, repairs))
}

fn read(text: &str, limits: &Limits, report: &mut Report) -> Result<Json, String> {
    if text.len() > limits.max_bytes {
        let (size, limit) = (text.len(), limits.max_bytes);
        return Err(format!("The arguments take {size} bytes; the limit is {limit}. Send less."));
    }
    // The wire format itself gives empty text this meaning, so it holds with repair off.
    let text = if text.trim().is_empty() {
        if limits.repair {
            report.repair(&Path::ROOT, || "took empty text as no arguments".into());
        }
        "{}"
    } else {
        text
    };
    let (value, slips) = lenient::read(text, limits.max_depth)
        .map_err(|fault| format!("The text of the arguments {fault}."))?;
    if !limits.repair && !slips.is_empty() {
        return Err(format!("The arguments must be plain JSON, without {}.", slips.join(" or ")));
    }
    slips.iter().for_each(|slip| report.repair(&Path::ROOT, || format!("accepted {slip}")));

    let is_nothing = match &value {
        Json::String(text) => matches!(text.trim(), "" | "null"),
        other => matches!(other, Json::Null),
    };
    if is_nothing && limits.repair {
        report.repair(&Path::ROOT, || format!("took {value} as no arguments"));
        return Ok(Json::Object([].into()));
    }
    Ok(value)
}

/// The refusal for a value that fits the schema but not its Rust type, such as a date of 30 February.
#[cold]
pub(super) fn refuse_type(error: ReadError, rules: &Rules) -> ToolError {
    let mut report = Report::default();
    let formats = wording::formats_at(rules, error.steps());
    let message = formats.fold(error.to_string(), |message, how| format!("{message}; {how}"));
    report.problem_at(report::path_of_steps(error.steps()), message);
    report.refusal()
}

/// Whether a host's default, or an example, fits the parameter `key` as it is.
pub(crate) fn check_default(definition: &ToolDefinition, key: &str, value: &Value) -> bool {
    let (limits, mut report) = (Limits { repair: false, ..Limits::DEFAULT }, Report::default());
    let mut checker = Checker::new(definition, &limits, true);
    for rule in definition.rules_of(key) {
        checker.check(rule, &Json::from(value), &Path::ROOT.key(key), &mut report);
    }
    report.is_exact()
}
