//! The walk over a value and its rule, and the repairs that change a value's type.

use std::collections::HashMap;
use std::rc::Rc;

use super::json::Json;
use super::lenient::{self, Fault};
use super::report::{Path, Report};
use super::{scalars, wording};
use crate::ToolDefinition;
use crate::call::arguments::Limits;
use crate::call::schema::{Count, Rule, RuleId, Rules, Types};

pub(super) struct Checker<'a> {
    pub(super) definition: &'a ToolDefinition,
    pub(super) rules: &'a Rules,
    pub(super) limits: &'a Limits,
    /// False if the arguments went through a `Value`, which turns `3.10` into `3.1`.
    digits_as_sent: bool,
    /// Whether to look for keys that serde would drop. Off during that search, or nested unions
    /// would each repeat it.
    pub(super) seeks_lost_keys: bool,
    /// What each union made of each value, by the value's address. Without it, nested unions would
    /// take exponential time. An entry holds its value, so the address is not reused.
    pub(super) verdicts: HashMap<(RuleId, usize, bool), Rc<Verdict>>,
    pub(super) unions_checked: usize,
    /// Each encoded string is decoded once, so that its parts keep their addresses.
    decoded: HashMap<Option<usize>, (Json, Result<Json, Fault>)>,
}

pub(super) struct Verdict {
    pub(super) _sent: Json,
    pub(super) value: Json,
    pub(super) report: Report,
}

impl<'a> Checker<'a> {
    pub(super) fn new(
        definition: &'a ToolDefinition,
        limits: &'a Limits,
        digits_as_sent: bool,
    ) -> Self {
        let (rules, verdicts, decoded) = (definition.rules(), HashMap::new(), HashMap::new());
        Self {
            definition,
            rules,
            limits,
            digits_as_sent,
            seeks_lost_keys: rules.is_typed,
            verdicts,
            unions_checked: 0,
            decoded,
        }
    }

    /// The value after its repairs. It is fit for use only if `report` gained no problem.
    pub(super) fn check(
        &mut self,
        id: RuleId,
        value: &Json,
        path: &Path,
        report: &mut Report,
    ) -> Json {
        let rule = &self.rules[id];
        let is_container = value.kind().has(Types::ARRAY | Types::OBJECT);
        if path.depth + usize::from(is_container) > self.limits.max_depth {
            report.problem(path, || Fault::TooDeep(self.limits.max_depth).to_string());
            return Json::Null;
        }
        if !rule.variants.is_empty() {
            return self.check_union(id, value, path, report);
        }
        if !rule.types.has(value.kind()) {
            let converted = self.limits.repair.then(|| self.convert(id, value, path, report));
            return converted.flatten().unwrap_or_else(|| self.mismatch(rule, value, path, report));
        }
        let checked = match value {
            Json::Array(items) => self.check_list(rule, items, path, report),
            Json::Object(fields) => self.check_object(id, fields, path, report),
            scalar => return self.check_scalar(rule, scalar, path, report),
        };
        if !rule.lists(|listed| checked.equals(listed)) {
            return self.mismatch(rule, value, path, report);
        }
        checked
    }

    pub(super) fn mismatch(
        &self,
        rule: &Rule,
        value: &Json,
        path: &Path,
        report: &mut Report,
    ) -> Json {
        report.problem(path, || wording::mismatch(self.rules, rule, value));
        value.clone()
    }

    /// Checks the value as the type that it must have meant. `None` if there is no such type.
    fn convert(
        &mut self,
        id: RuleId,
        value: &Json,
        path: &Path,
        report: &mut Report,
    ) -> Option<Json> {
        let rule = &self.rules[id];
        if let Some(meant) = scalars::convert(rule.types, value, self.digits_as_sent) {
            report.repair(path, || {
                format!("took {} as {}", wording::shown(value), wording::shown(&meant))
            });
            return Some(self.check_scalar(rule, &meant, path, report));
        }
        let Some(text) = encoded(rule.types, value) else {
            return self.wrap_lone_item(rule, value, path, report);
        };
        let max_depth = self.limits.max_depth;
        let decode = || (value.clone(), lenient::read(text, max_depth).map(|(decoded, _)| decoded));
        match self.decoded.entry(value.address()).or_insert_with(decode).1.clone() {
            Ok(decoded) => {
                report.repair(path, || "decoded JSON that was sent in a string".into());
                Some(self.check(id, &decoded, &path.unwrapped(), report))
            }
            Err(fault) => {
                let expected = || wording::expected(self.rules, rule);
                report.problem(path, || {
                    format!("expected {}, got a string that {fault}", expected())
                });
                Some(value.clone())
            }
        }
    }
}

/// The text of a string that looks like an encoding of one of `types`.
fn encoded(types: Types, value: &Json) -> Option<&str> {
    let Json::String(text) = value else { return None };
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let is_list = types.has(Types::ARRAY) && start.starts_with('[');
    let is_object = types.has(Types::OBJECT)
        && ["{", "\"{", "\"\\\"", "```"].iter().any(|s| start.starts_with(s));
    (is_list || is_object).then_some(text)
}

pub(super) fn check_count(
    limits: Count,
    count: usize,
    unit: &str,
    path: &Path,
    report: &mut Report,
) {
    if !limits.holds(count) {
        let last = if limits.max == usize::MAX { limits.min } else { limits.max };
        let plural = if last == 1 { "" } else { "s" };
        report.problem(path, || format!("expected {limits} {unit}{plural}, got {count}"));
    }
}
