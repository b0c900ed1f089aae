//! Compiles what a schema says of an object's keys.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::compile::Compiler;
use super::conjunction::{Conjunction, Schema, allows_anything, list};
use super::pattern::Pattern;
use super::rules::{Literal, Property, Rule, RuleId};

/// Keywords that may bring in keys which the rules know nothing of.
const OPENERS: &[&str] =
    &["$dynamicRef", "$recursiveRef", "if", "dependentSchemas", "dependencies"];

/// Keywords that account for keys, in the eyes of `unevaluatedProperties`.
const EVALUATORS: &[&str] =
    &["properties", "patternProperties", "additionalProperties", "unevaluatedProperties"];

/// Each combination of an object's `patternProperties` gets a rule.
const MAX_KEY_PATTERNS: usize = 6;

impl<'a> Compiler<'a> {
    pub(super) fn add_keys(
        &mut self,
        rule: &mut Rule,
        all: &Conjunction<'a>,
    ) -> Result<(), String> {
        let listed = all.each("properties").filter_map(Value::as_object).flat_map(Schema::keys);
        let listed: Vec<&str> = listed.map(String::as_str).collect();
        let required = all.schemas.iter().flat_map(|schema| list(schema, "required"));
        let required: BTreeSet<&str> = required.filter_map(Value::as_str).collect();
        let patterns = self.key_patterns(all);
        let is_opened = OPENERS.iter().any(|keyword| all.each(keyword).next().is_some());
        let unevaluated = self.unevaluated(all, is_opened || patterns.is_none())?;

        // The schemas for a key, which is `name` or unlisted, and has the patterns that `has` says.
        let applying = |name: Option<&str>, has: &dyn Fn(usize) -> bool| {
            let mut found = Vec::new();
            for schema in &all.schemas {
                let before = found.len();
                found.extend(name.and_then(|name| schema.get("properties")?.get(name)));
                let own = schema.get("patternProperties");
                let sources = patterns.iter().flatten().enumerate().filter(|(at, _)| has(*at));
                found.extend(sources.filter_map(|(_, (source, _))| own?.get(source)));
                // Without the patterns, any key may be one of theirs.
                if found.len() == before && (own.is_none() || patterns.is_some()) {
                    found.extend(schema.get("additionalProperties"));
                }
            }
            if found.is_empty() { unevaluated.clone() } else { found }
        };

        let mut seen = BTreeSet::new();
        for &name in listed.iter().chain(&required).filter(|name| seen.insert(**name)) {
            let has = |at: usize| patterns.as_ref().is_some_and(|all| all[at].1.is_in(name));
            let property = self.rule_for(applying(Some(name), &has));
            let property = property.map_err(|reason| format!("property `{name}`: {reason}"))?;
            // Draft 3 says it on the property.
            let says_so = |all: &Value| all[name]["required"] == true;
            let required = required.contains(name) || all.each("properties").any(says_so);
            if required && rule.properties.len() < 64 {
                rule.required_bits |= 1 << rule.properties.len();
            }
            let (literal, name) = (Literal::new(name), name.to_owned());
            rule.properties.push(Property { name, rule: property, required, literal });
        }

        rule.may_lose_keys = self.is_typed && rule.properties.iter().any(|it| !it.required);

        let says_more = EVALUATORS[1..].iter().any(|keyword| all.each(keyword).next().is_some());
        rule.is_closed_by_default = !says_more && !is_opened && !listed.is_empty();
        rule.other_keys = match rule.is_closed_by_default {
            true => RuleId::NEVER,
            false => self.rule_for(applying(None, &|_| false))?,
        };
        for combination in 1..1_usize << patterns.as_ref().map_or(0, Vec::len) {
            let schemas = applying(None, &|at| combination >> at & 1 == 1);
            rule.matching_keys.push(self.rule_for(schemas)?);
        }
        rule.key_patterns = patterns.into_iter().flatten().map(|(_, pattern)| pattern).collect();
        Ok(())
    }

    /// The patterns of `patternProperties`, unless the rules cannot hold them.
    fn key_patterns(&mut self, all: &Conjunction<'a>) -> Option<Vec<(&'a str, Arc<Pattern>)>> {
        let maps = all.each("patternProperties").filter_map(Value::as_object);
        let sources: BTreeSet<&str> = maps.flat_map(Schema::keys).map(String::as_str).collect();
        if sources.len() > MAX_KEY_PATTERNS {
            self.uncommon.insert("patternProperties");
            return None;
        }
        let compiled = |source| Some((source, self.pattern("patternProperties", source)?));
        sources.into_iter().map(compiled).collect()
    }

    /// The schemas of `unevaluatedProperties` that simply apply to every key that nothing else does.
    /// The others depend on which parts of the schema a value fits, and are left to `external`.
    fn unevaluated(
        &mut self,
        all: &Conjunction<'a>,
        is_opened: bool,
    ) -> Result<Vec<&'a Value>, String> {
        const KEYWORD: &str = "unevaluatedProperties";
        let stated: Vec<_> = all.each(KEYWORD).collect();
        if stated.iter().all(|schema| allows_anything(schema)) {
            return Ok(Vec::new());
        }
        // schemars writes it where it means just that.
        let mut is_simple = self.is_typed && !is_opened;
        if !is_simple && !is_opened && stated.len() == 1 {
            let holder = all.schemas.iter().find(|schema| schema.contains_key(KEYWORD));
            let mut seen = Conjunction::default();
            holder.into_iter().try_for_each(|holder| seen.add_object(holder, self.root))?;
            let evaluates = |schema: &Schema| EVALUATORS.iter().any(|it| schema.contains_key(*it));
            is_simple = seen.open_union().is_none()
                && all.schemas.iter().all(|schema| seen.has(schema) || !evaluates(schema));
        }
        if !is_simple {
            self.uncommon.insert(KEYWORD);
        }
        Ok(if is_simple { stated } else { Vec::new() })
    }
}
