//! `anyOf` and `oneOf`: a variant that fits as it is wins; a repair must leave no choice.

use std::rc::Rc;

use serde_json::Value;

use super::checker::{Checker, Verdict};
use super::json::Json;
use super::report::{Path, Report};
use super::scalars::respelled;
use super::wording;
use crate::call::schema::{Rule, RuleId, Types};

/// A verdict that took fewer unions than this is worked out again instead of kept. Keeping one for
/// each item of a long list would take a thousand times the size of its text.
const MIN_UNIONS_TO_KEEP: usize = 16;

/// What came of checking a value against one variant.
struct Trial<'a> {
    rule: &'a Rule,
    value: Json,
    report: Report,
}

impl<'a> Checker<'a> {
    pub(super) fn check_union(
        &mut self,
        id: RuleId,
        value: &Json,
        path: &Path,
        report: &mut Report,
    ) -> Json {
        let rule = &self.rules[id];
        let mut others = rule.variants.iter().filter(|id| self.rules[**id].types != Types::NULL);
        if let (Some(only), None) = (others.next(), others.next())
            && !matches!(value, Json::Null)
        {
            // An `Option`, which needs no trials.
            return self.check(*only, value, path, report);
        }
        let unions_before = self.unions_checked;
        self.unions_checked += 1;
        let key = value.address().map(|address| (id, address, path.is_wrapped()));
        let verdict = key.and_then(|key| self.verdicts.get(&key).cloned()).unwrap_or_else(|| {
            let mut report = Report::default();
            let chosen = self.choose(rule, value, path, &mut report);
            if self.seeks_lost_keys && !rule.exclusive && report.problem_count() == 0 {
                self.seeks_lost_keys = false;
                self.refuse_if_shadowed(rule, &chosen, path, &mut report);
                self.seeks_lost_keys = true;
            }
            let verdict = Rc::new(Verdict { _sent: value.clone(), value: chosen, report });
            if self.unions_checked - unions_before >= MIN_UNIONS_TO_KEEP {
                self.verdicts.extend(key.map(|key| (key, verdict.clone())));
            }
            verdict
        });
        report.absorb(&verdict.report);
        verdict.value.clone()
    }

    fn choose(&mut self, union: &'a Rule, value: &Json, path: &Path, report: &mut Report) -> Json {
        let mut trials = Vec::new();
        for id in &union.variants {
            let mut report = Report::default();
            let value = self.check(*id, value, path, &mut report);
            if report.is_exact() && !union.exclusive {
                return value;
            }
            trials.push(Trial { rule: &self.rules[*id], value, report });
        }
        let exact: Vec<_> = trials.iter().filter(|trial| trial.report.is_exact()).collect();
        let sound: Vec<_> =
            trials.iter().filter(|trial| trial.report.problem_count() == 0).collect();
        let agree = |a: &Trial, b: &Trial| a.value.fingerprint() == b.value.fingerprint();
        let chosen = match (&exact[..], &sound[..]) {
            ([only], _) | ([], [only]) => Some(*only),
            ([], [first, rest @ ..])
                if !union.exclusive && rest.iter().all(|t| agree(first, t)) =>
            {
                Some(*first)
            }
            ([], []) => return self.explain(union, &trials, value, path, report),
            _ => None,
        };
        let Some(chosen) = chosen else {
            let expected = || wording::expected(self.rules, union);
            report.problem(path, || {
                format!("could be read as more than one form; expected {}", expected())
            });
            return value.clone();
        };
        report.absorb(&chosen.report);
        chosen.value.clone()
    }

    /// Serde takes the first variant of an untagged enum that it can, dropping keys to do so.
    fn refuse_if_shadowed(
        &mut self,
        union: &'a Rule,
        value: &Json,
        path: &Path,
        report: &mut Report,
    ) {
        let Json::Object(fields) = value else { return };
        for id in &union.variants {
            let variant = &self.rules[*id];
            let is_kept = |(key, _): &&(Rc<str>, Json)| {
                !variant.is_closed_by_default || variant.position(key).is_some()
            };
            let (kept, mut trial) =
                (Json::Object(fields.iter().filter(is_kept).cloned().collect()), Report::default());
            self.check(*id, &kept, path, &mut trial);
            if trial.is_exact() {
                if let Some((lost, _)) = fields.iter().find(|field| !is_kept(field)) {
                    let fix = "its untagged enum needs `#[serde(deny_unknown_fields)]`";
                    report.problem(&path.key(lost), || format!("this tool would lose it; {fix}"));
                }
                return;
            }
        }
    }

    /// Reports the problems of the variant that was meant, if that can be told.
    fn explain(
        &self,
        union: &Rule,
        trials: &[Trial],
        value: &Json,
        path: &Path,
        report: &mut Report,
    ) -> Json {
        let of_this_type: Vec<_> =
            trials.iter().filter(|trial| trial.rule.types.has(trial.value.kind())).collect();
        let affinities: Vec<_> =
            of_this_type.iter().map(|trial| self.affinity(trial.rule, value)).collect();
        let best = affinities.iter().max().copied().flatten();
        let mut closest =
            of_this_type.iter().zip(&affinities).filter(|(_, affinity)| **affinity == best);
        if let (Some((only, Some(_))), None) = (closest.next(), closest.next())
            && (only.rule.values.is_none()
                || trials.iter().all(|t| !t.rule.types.has(Types::OBJECT)))
        {
            report.absorb(&only.report);
        } else if let Some((tag, values)) =
            self.tag(&of_this_type).filter(|(tag, _)| best.is_none() || !has_key(value, tag))
        {
            let values = || wording::listing(values.iter().map(ToString::to_string));
            report.problem(&path.key(tag), || format!("expected one of {}", values()));
        } else {
            self.mismatch(union, value, path, report);
        }
        value.clone()
    }

    /// How many of an object's keys a variant knows. `None` if the object has another's tag.
    fn affinity(&self, variant: &Rule, value: &Json) -> Option<usize> {
        if !variant.variants.is_empty() {
            return variant
                .variants
                .iter()
                .map(|id| self.affinity(&self.rules[*id], value))
                .max()?;
        }
        let Json::Object(fields) = value else { return Some(0) };
        let mut known = 0;
        for (key, sent) in fields.iter() {
            let Some(at) = variant.position(key) else { continue };
            if let Some([tag]) = self.rules[variant.properties[at].rule].values.as_deref() {
                let is_respelled = matches!(sent, Json::String(text) if respelled(text, tag.as_str().into_iter()).is_some());
                (sent.equals(tag) || is_respelled).then_some(())?;
            }
            known += 1;
        }
        Some(known)
    }

    /// The property that has a fixed value in each variant, and those values.
    fn tag(&self, trials: &[&Trial<'a>]) -> Option<(&'a str, Vec<&'a Value>)> {
        let fixed = |rule: &Rule, name: &str| match self.rules
            [rule.properties[rule.position(name)?].rule]
            .values
            .as_deref()
        {
            Some([value]) => Some(value),
            _ => None,
        };
        trials.first()?.rule.properties.iter().find_map(|property| {
            let values: Option<_> =
                trials.iter().map(|trial| fixed(trial.rule, &property.name)).collect();
            Some((property.name.as_str(), values?))
        })
    }
}

fn has_key(value: &Json, wanted: &str) -> bool {
    matches!(value, Json::Object(fields) if fields.iter().any(|(key, _)| **key == *wanted))
}
