//! Objects: unknown, repeated, respelled and missing keys, wrappers, and the host's defaults.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use super::checker::{Checker, check_count};
use super::json::Json;
use super::report::{Path, Report};
use super::scalars::respelled;
use super::wording;
use crate::call::schema::{Property, Rule, RuleId, Types};

type Field = (Rc<str>, Json);

/// Keys under which models nest their arguments.
const WRAPPERS: &[&str] = &[
    "arguments",
    "args",
    "input",
    "inputs",
    "kwargs",
    "parameters",
    "params",
    "properties",
    "tool_input",
];

impl Checker<'_> {
    pub(super) fn check_object(
        &mut self,
        id: RuleId,
        sent: &[Field],
        path: &Path,
        report: &mut Report,
    ) -> Json {
        let rule = &self.rules[id];
        if let Some((key, inner)) = self.wrapper(rule, sent) {
            report.repair(path, || format!("took the object inside `{key}`"));
            return self.check(id, inner, &path.unwrapped(), report);
        }
        let mut checked = Vec::with_capacity(sent.len());
        let mut present = vec![false; rule.properties.len()];
        for (key, value) in self.distinct(rule, sent, path, report) {
            let (position, here) = (rule.position(&key), path.key(&key));
            let value_rule =
                position.map_or_else(|| rule.other_key(&key), |at| rule.properties[at].rule);
            if position.is_none() && value_rule == RuleId::NEVER {
                if self.is_null_for_another_form(&key, value, path)
                    || self.is_unlisted_null(rule, &key, value)
                {
                    report.repair(&here, || "took null as left out".into());
                } else {
                    report.unknown_key(&here, rule.is_closed_by_default, || {
                        wording::unknown_key(rule, &key)
                    });
                }
                continue;
            }
            if let Some(at) = position {
                if self.means_absent(&rule.properties[at], value, path) {
                    report.repair(&here, || format!("took {value} as left out"));
                    continue;
                }
                present[at] = true;
            }
            let value = self.check(value_rule, value, &here, report);
            checked.push((key, value));
        }
        let absent = rule.properties.iter().zip(present).filter(|(_, present)| !present);
        for (Property { name, rule, required, .. }, _) in absent {
            if let Some(default) = self.host_default(name, path) {
                checked.push((name.as_str().into(), default.into()));
            } else if *required {
                let expected = || wording::expected(self.rules, &self.rules[*rule]);
                report.problem(&path.key(name), || format!("missing; expected {}", expected()));
            }
        }
        check_count(rule.key_count, checked.len(), "key", path, report);
        Json::Object(checked.into())
    }

    /// The field that holds the real object, if `sent` only wraps it.
    fn wrapper<'j>(&self, rule: &Rule, sent: &'j [Field]) -> Option<&'j Field> {
        let is_this_tool =
            |name: &str| name == self.definition.name() || name == self.definition.portable_name();
        let names_this_tool = |(key, value): &Field| {
            &**key == "name" && matches!(value, Json::String(name) if is_this_tool(name))
        };
        let field @ (key, inner) = match sent {
            [only] => only,
            [name, other] | [other, name] if names_this_tool(name) => other,
            _ => return None,
        };
        let names = rule.properties.iter().map(|property| property.name.as_str());
        let is_wrapper = self.limits.repair
            && rule.is_closed()
            && (WRAPPERS.contains(&&**key) || is_this_tool(key))
            && respelled(key, names).is_none()
            && match inner {
                Json::String(text) => text.trim_start().starts_with('{'),
                other => matches!(other, Json::Object(_)),
            };
        is_wrapper.then_some(field)
    }

    /// The fields under their proper names, each once.
    fn distinct<'j>(
        &self,
        rule: &Rule,
        sent: &'j [Field],
        path: &Path,
        report: &mut Report,
    ) -> Vec<(Rc<str>, &'j Json)> {
        let mut fields = Vec::with_capacity(sent.len());
        // A first value's fingerprint is taken when its key comes again.
        let mut firsts: HashMap<Rc<str>, (&Json, Option<String>)> = HashMap::new();
        let respellable = self.respellable(rule, sent);
        for (key, value) in sent {
            let meant =
                rule.position(key).is_none().then(|| respelled(key, respellable.iter().copied()));
            let name: Rc<str> = meant.flatten().map_or_else(|| key.clone(), Rc::from);
            if name != *key {
                report.repair(&path.key(&name), || format!("took the key `{key}` for it"));
            }
            match firsts.entry(name.clone()) {
                Entry::Vacant(slot) => {
                    slot.insert((value, None));
                    fields.push((name, value));
                }
                Entry::Occupied(mut slot) => {
                    let (first, fingerprint) = slot.get_mut();
                    let is_same = *fingerprint.get_or_insert_with(|| first.fingerprint())
                        == value.fingerprint();
                    if is_same && self.limits.repair {
                        report.repair(&path.key(&name), || {
                            "dropped a repeat of the same value".into()
                        });
                    } else {
                        let (first, second) = (wording::shown(first), wording::shown(value));
                        report.problem(&path.key(&name), || {
                            format!("given twice, as {first} and as {second}")
                        });
                    }
                }
            }
        }
        fields
    }

    /// The properties that a key in another spelling may stand for.
    ///
    /// In an open object that key is valid as it is, unless a required property would be missing.
    fn respellable<'r>(&self, rule: &'r Rule, sent: &[Field]) -> Vec<&'r str> {
        let is_missing = |p: &Property| p.required && !sent.iter().any(|(key, _)| **key == *p.name);
        let is_closed = rule.is_closed();
        let wanted =
            rule.properties.iter().filter(|p| self.limits.repair && (is_closed || is_missing(p)));
        wanted.map(|property| property.name.as_str()).collect()
    }

    /// Whether a null or an empty string stands for a property that may be left out.
    fn means_absent(&self, property: &Property, value: &Json, parent: &Path) -> bool {
        let rule = &self.rules[property.rule];
        let has_host_default = self.host_default(&property.name, parent).is_some();
        (has_host_default || !property.required)
            && match value {
                // A provider's strict mode has no other way to leave a property out.
                Json::Null => {
                    (has_host_default || !rule.types.has(Types::NULL))
                        && (self.limits.repair || self.definition.is_strict())
                }
                Json::String(text) => {
                    text.is_empty() && self.limits.repair && !self.takes_empty_text(rule)
                }
                _ => false,
            }
    }

    /// Dialects show a root union as one object, and strict mode makes a model send all its keys.
    fn is_null_for_another_form(&self, key: &str, value: &Json, parent: &Path) -> bool {
        matches!(value, Json::Null)
            && parent.is_root()
            && (self.limits.repair || self.definition.is_strict())
            && self.rules.root_forms().iter().any(|form| form.position(key).is_some())
    }

    /// Someone else's schema allows the keys that it does not list, and its own examples send some
    /// as null. A misspelled key is still refused, since its null may be meant to clear a field.
    fn is_unlisted_null(&self, rule: &Rule, key: &str, value: &Json) -> bool {
        let names = rule.properties.iter().map(|property| property.name.as_str());
        matches!(value, Json::Null)
            && self.limits.repair
            && self.definition.is_imported()
            && rule.is_closed_by_default
            && crate::io::names::nearest(key, names).is_empty()
    }

    fn takes_empty_text(&self, rule: &Rule) -> bool {
        match &rule.variants[..] {
            [] => rule.types.has(Types::STRING) && rule.lists(|value| value == ""),
            variants => variants.iter().any(|id| self.takes_empty_text(&self.rules[*id])),
        }
    }

    fn host_default(&self, name: &str, parent: &Path) -> Option<&serde_json::Value> {
        self.definition.host_defaults().get(name).filter(|_| parent.is_root())
    }
}
