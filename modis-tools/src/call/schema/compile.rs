//! Compiles a JSON Schema into [`Rules`].
//!
//! Everything that applies to one value is merged into one rule, so an object can tell which keys
//! none of its parts knows. Keywords beside a union are merged into each of its branches.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::{Value, json};

use super::conjunction::{Conjunction, Schema, list};
use super::external::{self, External};
use super::number::Number;
use super::pattern::Pattern;
use super::references::with_plain_references;
use super::rules::{Rule, RuleId, Rules};
use super::types::Types;
use crate::io::text::shortened;

/// Unions multiply, so both their nesting and the outcome are limited.
const MAX_NESTED_UNIONS: usize = 16;
const MAX_RULES: usize = 50_000;

impl Rules {
    /// Compiles a tool's parameters, and leaves their references as pointers, which is how all other
    /// readers of a schema take them. The error says what is wrong with the schema.
    pub(crate) fn compile(schema: &mut Value, is_typed: bool) -> Result<Self, String> {
        let original = with_plain_references(schema).map(|plain| std::mem::replace(schema, plain));
        let schema = &*schema;
        let object = json!({ "type": "object" });
        let mut compiler = Compiler::new(schema, is_typed);
        let root = compiler.rule_for([schema, &object])?;
        while let Some((id, conjunction)) = compiler.waiting.pop() {
            compiler.rules[id.0] = compiler.build(&conjunction)?;
        }
        let Compiler { rules: mut all, uncommon, unreadable, .. } = compiler;
        if !all[root.0].types.has(Types::OBJECT) {
            return Err("the arguments of a tool must be an object".to_owned());
        }
        if !uncommon.is_empty() || unreadable.is_some() {
            // Variants may differ only in what the rules do not check, and would then both fit.
            all.iter_mut().for_each(|rule| rule.exclusive = false);
        }
        let external = External::new(original.as_ref().unwrap_or(schema), uncommon, unreadable);
        Ok(Self { all, root, external, is_typed })
    }
}

/// Rules that allow anything.
impl Default for Rules {
    fn default() -> Self {
        let all = Compiler::new(&Value::Null, false).rules;
        Self { all, root: RuleId::ANY, external: External::default(), is_typed: false }
    }
}

pub(super) struct Compiler<'a> {
    pub(super) root: &'a Value,
    pub(super) is_typed: bool,
    rules: Vec<Rule>,
    known: HashMap<Vec<usize>, RuleId>,
    /// Rules that have an id but no content yet. A list, so that depth costs no stack.
    waiting: Vec<(RuleId, Conjunction<'a>)>,
    pub(super) uncommon: BTreeSet<&'static str>,
    patterns: HashMap<&'a str, Option<Arc<Pattern>>>,
    /// The keyword of a pattern that did not compile, and what is wrong with it.
    unreadable: Option<(&'static str, String)>,
    /// Those of unions so far, with the ones that were merged or dropped and so became no rule.
    branches: usize,
}

impl<'a> Compiler<'a> {
    fn new(root: &'a Value, is_typed: bool) -> Self {
        let rules = vec![Rule::default(), Rule { types: Types::NONE, ..Rule::default() }];
        let (known, waiting, uncommon, patterns, unreadable, branches) = Default::default();
        Self { root, is_typed, rules, known, waiting, uncommon, patterns, unreadable, branches }
    }

    /// The rule for a value that must satisfy all of `schemas`.
    pub(super) fn rule_for(
        &mut self,
        schemas: impl IntoIterator<Item = &'a Value>,
    ) -> Result<RuleId, String> {
        let mut conjunction = Conjunction::default();
        schemas.into_iter().try_for_each(|schema| conjunction.add(schema, self.root))?;
        if conjunction.impossible {
            return Ok(RuleId::NEVER);
        }
        if conjunction.schemas.is_empty() {
            return Ok(RuleId::ANY);
        }
        let identity = conjunction.identity();
        if let Some(id) = self.known.get(&identity) {
            return Ok(*id);
        }
        let id = self.push(Rule::default())?;
        self.known.insert(identity, id);
        self.waiting.push((id, conjunction));
        Ok(id)
    }

    pub(super) fn pattern(
        &mut self,
        keyword: &'static str,
        source: &'a str,
    ) -> Option<Arc<Pattern>> {
        let compile = || {
            let note = |why| {
                let source = shortened(source, 100);
                self.unreadable =
                    Some((keyword, format!("cannot read the pattern `{source}`: {why}")));
            };
            Pattern::new(source).map(Arc::new).map_err(note).ok()
        };
        self.patterns.entry(source).or_insert_with(compile).clone()
    }

    fn push(&mut self, rule: Rule) -> Result<RuleId, String> {
        check_parts(self.rules.len() + 1)?;
        self.rules.push(rule);
        Ok(RuleId(self.rules.len() - 1))
    }

    fn build(&mut self, conjunction: &Conjunction<'a>) -> Result<Rule, String> {
        if let Some((union, exclusive)) = conjunction.open_union() {
            return self.union(conjunction, union, exclusive);
        }
        self.uncommon.extend(conjunction.schemas.iter().flat_map(|s| external::keywords_in(s)));
        let mut rule = Rule {
            types: conjunction.types()?,
            values: conjunction.values(),
            excluded: conjunction.excluded(),
            range: conjunction.range()?,
            length: conjunction.count("minLength", "maxLength")?,
            item_count: conjunction.count("minItems", "maxItems")?,
            key_count: conjunction.count("minProperties", "maxProperties")?,
            unique: conjunction.each("uniqueItems").any(|unique| unique == true),
            ..Rule::default()
        };
        let format = conjunction.each("format").find_map(Value::as_str);
        rule.format = format.filter(|_| self.is_typed).map(Box::from);
        let sources = conjunction.each("pattern").filter_map(Value::as_str);
        rule.patterns = sources.filter_map(|source| self.pattern("pattern", source)).collect();
        match &mut rule.values {
            Some(values) => {
                for excluded in std::mem::take(&mut rule.excluded) {
                    let number = Number::of(&excluded);
                    values.retain(|it| {
                        *it != excluded && (number.is_none() || Number::of(it) != number)
                    });
                }
                rule.types =
                    rule.types & values.iter().map(Types::of).fold(Types::NONE, |a, b| a | b)
            }
            None if rule.excluded.is_empty() => rule.plain_numbers = rule.range.as_floats(),
            None => {}
        }
        rule.limits_text = rule.values.is_some()
            || !(rule.excluded.is_empty() && rule.patterns.is_empty())
            || rule.length != Default::default();
        self.add_items(&mut rule, conjunction)?;
        self.add_keys(&mut rule, conjunction)?;
        Ok(rule)
    }

    fn union(
        &mut self,
        all: &Conjunction<'a>,
        union: &'a Value,
        exclusive: bool,
    ) -> Result<Rule, String> {
        if all.decided.len() == MAX_NESTED_UNIONS {
            return Err(format!("over {MAX_NESTED_UNIONS} unions apply to one value"));
        }
        let branches = union.as_array().ok_or("`anyOf` and `oneOf` take a list of schemas")?;
        self.branches += branches.len();
        check_parts(self.branches)?;
        let (mut variants, mut exclusive) = (Vec::new(), exclusive);
        for branch in branches {
            let mut conjunction = all.clone();
            conjunction.decided.push(union);
            conjunction.add(branch, self.root)?;
            // Variants may differ only in a format, and would then both fit.
            exclusive &=
                !conjunction.schemas[all.schemas.len()..].iter().any(|s| external::has_format(s));
            if !conjunction.impossible {
                variants.push(self.build(&conjunction)?);
            }
        }
        variants.retain(|variant| variant.types != Types::NONE);
        let types = variants.iter().fold(Types::NONE, |types, variant| types | variant.types);
        let mut variants = merge_choices(variants);
        if variants.len() == 1 {
            return Ok(variants.remove(0));
        }
        let variants =
            variants.into_iter().map(|rule| self.push(rule)).collect::<Result<_, _>>()?;
        Ok(Rule { types, variants, exclusive, ..Rule::default() })
    }

    fn add_items(&mut self, rule: &mut Rule, all: &Conjunction<'a>) -> Result<(), String> {
        let shapes: Vec<_> = all.schemas.iter().map(|schema| list_shape(schema)).collect();
        for index in 0..shapes.iter().map(|(prefix, _)| prefix.len()).max().unwrap_or(0) {
            let schemas = shapes.iter().filter_map(|(prefix, rest)| prefix.get(index).or(*rest));
            rule.prefix.push(self.rule_for(schemas)?);
        }
        rule.items = self.rule_for(shapes.iter().filter_map(|(_, rest)| *rest))?;
        Ok(())
    }
}

fn check_parts(count: usize) -> Result<(), String> {
    match count {
        ..=MAX_RULES => Ok(()),
        _ => Err(format!("it has over {MAX_RULES} parts once its unions are multiplied out")),
    }
}

/// A tuple's schemas, and the schema of the items after them, in the words of any draft.
fn list_shape(schema: &Schema) -> (&[Value], Option<&Value>) {
    match schema.get("items") {
        Some(Value::Array(prefix)) => (prefix, schema.get("additionalItems")),
        rest => (list(schema, "prefixItems"), rest),
    }
}

/// Joins the variants that are lists of strings, as an enum with documented variants has.
fn merge_choices(variants: Vec<Rule>) -> Vec<Rule> {
    let mut merged: Vec<Rule> = Vec::new();
    let is_choice = |rule: &Rule| {
        rule.types == Types::STRING && rule.values.is_some() && rule.patterns.is_empty()
    };
    for variant in variants {
        let earlier =
            merged.iter_mut().find(|rule| is_choice(rule) && rule.length == variant.length);
        match earlier.and_then(|rule| rule.values.as_mut()).filter(|_| is_choice(&variant)) {
            Some(values) => values.extend(variant.values.into_iter().flatten()),
            None => merged.push(variant),
        }
    }
    merged
}
