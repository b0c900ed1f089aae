//! `anyOf` and `oneOf`: a variant that fits as it is wins; a repair must leave no choice.

use std::rc::Rc;

use super::checker::{Checker, Verdict};
use super::json::Json;
use super::report::{Path, Report};
use super::{misfits, wording};
use crate::call::schema::{Rule, RuleId, Types};

/// A verdict that took fewer unions than this is worked out again instead of kept. Keeping one for
/// each item of a long list would take a thousand times the size of its text.
const MIN_UNIONS_TO_KEEP: usize = 16;

/// What came of checking a value against one variant.
pub(super) struct Trial<'a> {
    pub(super) rule: &'a Rule,
    pub(super) value: Json,
    pub(super) report: Report,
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
        // A number that is out of one variant's range was not meant as another's string or list.
        let takes_it = |trial: &Trial| trial.rule.types.has(value.kind());
        if matches!(value, Json::Number(_)) && trials.iter().any(takes_it) {
            trials.retain(takes_it);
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
            ([], []) => {
                // A value may fit several variants of an `anyOf` at once, each of which knows only
                // some of its keys. Serde would keep the keys of just one.
                let fitting: Vec<_> =
                    trials.iter().filter(|t| t.report.has_only_strays()).collect();
                match fitting.len() > 1 && !union.exclusive && !self.rules.is_typed {
                    true => report.absorb(&misfits::shared(&fitting)),
                    false => self.explain(union, &trials, value, path, report),
                }
                return value.clone();
            }
            _ => None,
        };
        let Some(chosen) = chosen else {
            let expected = || wording::expected(self.rules, union);
            report.problem(path, || match exact.is_empty() {
                true => format!("could be read as more than one form; expected {}", expected()),
                false => format!("fits more than one form; it must be only one of {}", expected()),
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
}
