//! Lists and tuples.

use std::collections::HashMap;

use super::checker::{Checker, check_count};
use super::json::Json;
use super::report::{Path, Report};
use crate::call::schema::{Rule, Types};

impl Checker<'_> {
    pub(super) fn check_list(
        &mut self,
        rule: &Rule,
        items: &[Json],
        path: &Path,
        report: &mut Report,
    ) -> Json {
        check_count(rule.item_count, items.len(), "item", path, report);
        let mut checked = Vec::with_capacity(items.len());
        for (index, item) in items.iter().enumerate() {
            checked.push(self.check(rule.item(index), item, &path.index(index), report));
        }
        if rule.unique {
            let mut seen = HashMap::new();
            for (index, item) in checked.iter().enumerate() {
                let first = *seen.entry(item.fingerprint()).or_insert(index);
                if first != index {
                    report.problem(&path.index(index), || {
                        format!("repeats item {first}; each may come once")
                    });
                }
            }
        }
        Json::Array(checked.into())
    }

    /// Takes one item as a list of that item.
    pub(super) fn wrap_lone_item(
        &mut self,
        rule: &Rule,
        value: &Json,
        path: &Path,
        report: &mut Report,
    ) -> Option<Json> {
        let could_mean_no_items = match value {
            Json::String(text) => matches!(text.trim(), "" | "null" | "None"),
            Json::Object(fields) => fields.is_empty(),
            other => matches!(other, Json::Null),
        };
        let takes_one = rule.types.has(Types::ARRAY)
            && rule.prefix.is_empty()
            && rule.values.is_none()
            && rule.item_count.holds(1);
        if could_mean_no_items || !takes_one || path.is_wrapped() {
            return None;
        }
        let mut trial = Report::default();
        let item = self.check(rule.items, value, &path.wrapped(), &mut trial);
        // Anything else is better told that a list was expected.
        if trial.problem_count() > 0 && !self.rules[rule.items].types.has(value.kind()) {
            return None;
        }
        report.absorb(&trial);
        report.repair(path, || "took one item as a list".into());
        Some(Json::Array([item].into()))
    }
}
