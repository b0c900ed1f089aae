//! Compiles a JSON Schema into [`Rules`].
//!
//! Everything that applies to one value is merged into one rule, so an object can tell which keys
//! none of its parts knows. Keywords beside a union are merged into each of its branches.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use super::conjunction::{Conjunction, Schema, list};
use super::external::{self, External};
use super::rules::{Literal, Property, Rule, RuleId, Rules};
use super::types::Types;

/// Unions multiply, so both their nesting and the outcome are limited.
const MAX_NESTED_UNIONS: usize = 16;
const MAX_RULES: usize = 50_000;

/// Keywords that may bring in keys which `properties` does not list.
const OPENERS: &[&str] = &["patternProperties", "if", "dependentSchemas", "dependencies"];

impl Rules {
    /// Compiles a tool's parameters. The error says what is wrong with the schema.
    pub(crate) fn compile(schema: &Value) -> Result<Self, String> {
        let (object, mut compiler) = (json!({ "type": "object" }), Compiler::new(schema));
        let root = compiler.rule_for([schema, &object])?;
        while let Some((id, conjunction)) = compiler.waiting.pop() {
            compiler.rules[id.0] = compiler.build(&conjunction)?;
        }
        if !compiler.rules[root.0].types.has(Types::OBJECT) {
            return Err("the arguments of a tool must be an object".to_owned());
        }
        let external = External::new(schema, compiler.uncommon.into_iter().collect())?;
        Ok(Self { all: compiler.rules, root, external, is_typed: false })
    }

    /// Rules that allow anything.
    pub(crate) fn permissive() -> Self {
        let all = Compiler::new(&Value::Null).rules;
        Self { all, root: RuleId::ANY, external: External::default(), is_typed: false }
    }
}

struct Compiler<'a> {
    root: &'a Value,
    rules: Vec<Rule>,
    known: HashMap<Vec<usize>, RuleId>,
    /// Rules that have an id but no content yet. A list, so that depth costs no stack.
    waiting: Vec<(RuleId, Conjunction<'a>)>,
    uncommon: BTreeSet<&'static str>,
    /// Those of unions so far, with the ones that were merged or dropped and so became no rule.
    branches: usize,
}

impl<'a> Compiler<'a> {
    fn new(root: &'a Value) -> Self {
        let rules = vec![Rule::default(), Rule { types: Types::NONE, ..Rule::default() }];
        Self {
            root,
            rules,
            known: HashMap::new(),
            waiting: Vec::new(),
            uncommon: BTreeSet::new(),
            branches: 0,
        }
    }

    /// The rule for a value that must satisfy all of `schemas`.
    fn rule_for(&mut self, schemas: impl IntoIterator<Item = &'a Value>) -> Result<RuleId, String> {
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
            range: conjunction.range()?,
            length: conjunction.count("minLength", "maxLength")?,
            item_count: conjunction.count("minItems", "maxItems")?,
            key_count: conjunction.count("minProperties", "maxProperties")?,
            unique: conjunction.each("uniqueItems").any(|unique| unique == true),
            ..Rule::default()
        };
        match &rule.values {
            Some(values) => {
                rule.types =
                    rule.types & values.iter().map(Types::of).fold(Types::NONE, |a, b| a | b)
            }
            None => rule.plain_numbers = rule.range.as_floats(),
        }
        self.add_items(&mut rule, conjunction)?;
        self.add_properties(&mut rule, conjunction)?;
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
            // Variants may differ only in what is not checked here, and would then both fit.
            exclusive &=
                !conjunction.schemas[all.schemas.len()..].iter().any(|s| external::is_inside(s));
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

    fn add_properties(&mut self, rule: &mut Rule, all: &Conjunction<'a>) -> Result<(), String> {
        let listed = all.each("properties").filter_map(Value::as_object).flat_map(Schema::keys);
        let listed: Vec<&str> = listed.map(String::as_str).collect();
        let required = all.schemas.iter().flat_map(|schema| list(schema, "required"));
        let required: BTreeSet<&str> = required.filter_map(Value::as_str).collect();

        let mut seen = BTreeSet::new();
        for &name in listed.iter().chain(&required).filter(|name| seen.insert(**name)) {
            let applying = |schema: &&'a Schema| {
                schema.get("properties").and_then(|all| all.get(name)).or(other_keys(schema))
            };
            let property = self.rule_for(all.schemas.iter().filter_map(applying));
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

        let mut stated: Vec<_> =
            all.schemas.iter().filter_map(|schema| other_keys(schema)).collect();
        let is_opened = OPENERS.iter().any(|keyword| all.each(keyword).next().is_some());
        if stated.is_empty() && !is_opened {
            stated.extend(all.each("unevaluatedProperties"));
        }
        rule.is_closed_by_default = stated.is_empty() && !is_opened && !listed.is_empty();
        rule.other_keys =
            if rule.is_closed_by_default { RuleId::NEVER } else { self.rule_for(stated)? };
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

/// The schema of keys that `properties` does not list.
fn other_keys(schema: &Schema) -> Option<&Value> {
    let rest = schema.get("additionalProperties");
    let Some(patterns) = schema.get("patternProperties").and_then(Value::as_object) else {
        return rest;
    };
    // Patterns are not matched here. But if there is just one, and nothing else is allowed (a map
    // with integer keys), every value must fit its schema.
    let is_sole = patterns.len() == 1 && rest.is_some_and(|rest| rest == false);
    patterns.values().next().filter(|_| is_sole)
}

/// Joins the variants that are lists of strings, as an enum with documented variants has.
fn merge_choices(variants: Vec<Rule>) -> Vec<Rule> {
    let mut merged: Vec<Rule> = Vec::new();
    let is_choice = |rule: &Rule| rule.types == Types::STRING && rule.values.is_some();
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
