//! What to say of a value that fits no variant of a union.

use serde_json::Value;

use super::checker::Checker;
use super::json::Json;
use super::report::{Path, Report};
use super::scalars::respelled;
use super::unions::Trial;
use super::wording;
use crate::call::schema::{Rule, Types};

/// The most variants whose problems one message spells out.
const MAX_ALTERNATIVES: usize = 5;

impl<'a> Checker<'a> {
    /// Reports the problems of the variant that was meant, or of those that may have been.
    pub(super) fn explain(
        &self,
        union: &Rule,
        trials: &[Trial<'a>],
        value: &Json,
        path: &Path,
        report: &mut Report,
    ) {
        let of_this_type: Vec<_> =
            trials.iter().filter(|trial| trial.rule.types.has(trial.value.kind())).collect();
        let affinities: Vec<_> =
            of_this_type.iter().map(|trial| self.affinity(trial.rule, value)).collect();
        let best = affinities.iter().max().copied().flatten();
        let closest = of_this_type.iter().zip(&affinities).filter(|(_, it)| **it == best);
        let closest: Vec<_> = closest.map(|(trial, _)| *trial).collect();
        let lists_values = closest.iter().any(|trial| trial.rule.values.is_some());

        if let ([only], Some(_)) = (&closest[..], best)
            && (!lists_values || trials.iter().all(|t| !t.rule.types.has(Types::OBJECT)))
        {
            report.absorb(&only.report);
        } else if let Some((tag, values)) =
            self.tag(&of_this_type).filter(|(tag, _)| best.is_none() || !has_key(value, tag))
        {
            let values = || wording::listing(values.iter().map(ToString::to_string));
            report.problem(&path.key(tag), || format!("expected one of {}", values()));
        } else if closest.is_empty() || lists_values {
            self.mismatch(union, value, path, report);
        } else if best == Some(0)
            && matches!(value, Json::Object(fields) if !fields.is_empty())
            && closest.iter().all(|trial| !trial.rule.properties.is_empty())
        {
            // No variant knows any of its keys.
            self.mismatch(union, value, path, report);
            report.absorb(&shared(&closest));
        } else {
            alternatives(&closest, path, report);
        }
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
        let fixed = |rule: &Rule, name: &str| {
            let values =
                self.rules[rule.properties[rule.position(name)?].rule].values.as_deref()?;
            values.first().filter(|_| values.len() == 1)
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

/// Reports what is wrong whichever variant was meant, or else what each of the nearest wants.
fn alternatives(trials: &[&Trial], path: &Path, report: &mut Report) {
    let fewest = trials.iter().map(|trial| trial.report.problem_count()).min();
    let nearest = trials.iter().filter(|trial| Some(trial.report.problem_count()) == fewest);
    let nearest: Vec<_> = nearest.copied().collect();
    match (&nearest[..], shared(&nearest)) {
        ([only], _) => report.absorb(&only.report),
        (_, shared) if shared.problem_count() > 0 => report.absorb(&shared),
        _ => report.problem(path, || {
            let each = nearest.iter().take(MAX_ALTERNATIVES).map(|it| it.report.summary(path));
            format!("fits none of its forms. Either {}", each.collect::<Vec<_>>().join(". Or "))
        }),
    }
}

/// The problems that the value has under every one of these variants.
pub(super) fn shared(trials: &[&Trial]) -> Report {
    let reports: Vec<_> = trials.iter().map(|trial| &trial.report).collect();
    let mut shared = Report::default();
    reports.iter().for_each(|report| shared.absorb_shared(report, &reports));
    shared
}
