//! Refuses what cannot be a tool, pointing at the token and naming the fix.

use proc_macro2::Span;
use syn::{Error, Expr, ExprLit, FnArg, GenericParam, Lit, ReceiverKind, Result, Safety};
use syn::{Signature, UnOp};

use crate::model::{Parameter, Tool};
use crate::options::DefaultValue;
use crate::{syntax, types};

const NUMBERS: &[&str] = &[
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize", "f32",
    "f64",
];

pub(crate) fn tool(tool: &Tool) -> Result<()> {
    signature(&tool.function.sig)?;
    name(&tool.name, tool.name_span)?;
    description(tool)?;
    let flag = |wanted| tool.options.flags.iter().find(|(key, _)| *key == wanted);
    if let (Some(_), Some((_, span))) = (flag("read_only"), flag("destructive")) {
        return Err(Error::new(*span, "a `read_only` tool is not `destructive`; remove one"));
    }
    let mut keys = Vec::new();
    for parameter in tool.parameters() {
        flatten(parameter)?;
        bounds(parameter)?;
        pattern(parameter)?;
        // Of two parameters under `#[cfg]`, only one may exist.
        if parameter.options.flatten || !syntax::conditions(&parameter.syntax.attrs).is_empty() {
            continue;
        }
        if keys.contains(&&parameter.key) {
            let message = format!("two parameters are called `{}`; rename one", parameter.key);
            return Err(Error::new(parameter.key_span(), message));
        }
        keys.push(&parameter.key);
    }
    Ok(())
}

pub(crate) fn name(name: &str, span: Span) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    if (1..=128).contains(&name.len()) && name.chars().all(is_allowed) {
        return Ok(());
    }
    let rule = "use 1 to 128 ASCII letters, digits, `_`, `-` and `.`";
    Err(Error::new(span, format!("{name:?} cannot name a tool; {rule}")))
}

fn description(tool: &Tool) -> Result<()> {
    if let Some(given @ Expr::Lit(ExprLit { lit: Lit::Str(text), .. })) = &tool.options.description
        && text.value().trim().is_empty()
    {
        return Err(Error::new_spanned(given, "the description is empty; say what the tool does"));
    }
    if tool.description.is_none() {
        let message = r#"the model needs a description of this tool; add a doc comment, or `description = "..."`"#;
        return Err(Error::new(tool.function.sig.ident.span(), message));
    }
    Ok(())
}

fn signature(sig: &Signature) -> Result<()> {
    const GENERIC: &str = "a tool has one schema, so it cannot be generic; use a concrete type";
    if let Safety::Unsafe(token) = &sig.safety {
        let message = "a tool cannot be `unsafe`; check the arguments in a safe function";
        return Err(Error::new(token.span, message));
    }
    let mut generics = sig.generics.params.iter();
    if let Some(generic) = generics.find(|generic| !matches!(generic, GenericParam::Lifetime(_))) {
        return Err(Error::new_spanned(generic, GENERIC));
    }
    sig.inputs.iter().try_for_each(|input| match input {
        FnArg::Receiver(receiver) => match receiver.kind {
            ReceiverKind::Reference(_, _, None) => Ok(()),
            _ => Err(Error::new_spanned(
                receiver,
                "calls share their group, so a tool takes `&self`; keep what changes in a `Mutex`",
            )),
        },
        FnArg::Typed(typed) => {
            types::find_impl(&typed.ty).map_or(Ok(()), |span| Err(Error::new(span, GENERIC)))
        }
    })
}

fn flatten(parameter: &Parameter) -> Result<()> {
    let options = &parameter.options;
    match options.keys.iter().find(|(key, _)| *key != "flatten") {
        Some((key, span)) if options.flatten => Err(Error::new(
            *span,
            format!("`{key}` does not go with `flatten`; set it on the struct's own fields"),
        )),
        _ => Ok(()),
    }
}

/// Checks what literals and well-known types show. Registration checks the rest.
fn bounds(parameter: &Parameter) -> Result<()> {
    let options = &parameter.options;
    let type_name = types::innermost_name(&parameter.syntax.ty).unwrap_or_default();
    for (key, span) in &options.keys {
        let message = match (*key, type_name.as_str()) {
            ("min" | "max", "str" | "String" | "Vec") => {
                format!("`{key}` limits a number; to limit a length, use `{key}_len`")
            }
            ("min_len" | "max_len", name) if NUMBERS.contains(&name) => {
                format!("`{key}` limits a length; to limit a number, use `{}`", &key[..3])
            }
            ("pattern", name) if NUMBERS.contains(&name) || matches!(name, "bool" | "Vec") => {
                "`pattern` is for a string; remove it, or put it on a string type of your own"
                    .to_owned()
            }
            _ => continue,
        };
        return Err(Error::new(*span, message));
    }
    let default = match &options.default {
        Some(DefaultValue::Given(value)) => Some(&**value),
        _ => None,
    };
    let (min, max) = (options.min.as_ref(), options.max.as_ref());
    in_order(("min", min), ("max", max))?;
    in_order(("min_len", options.min_len.as_ref()), ("max_len", options.max_len.as_ref()))?;
    in_order(("min", min), ("default", default))?;
    in_order(("default", default), ("max", max))?;
    in_order(("min", min), ("example", options.example.as_ref()))?;
    in_order(("example", options.example.as_ref()), ("max", max))
}

/// Checks a literal pattern, and a literal example against it. Registration checks any other.
fn pattern(parameter: &Parameter) -> Result<()> {
    let literal = |expr: &Option<Expr>| match expr {
        Some(Expr::Lit(ExprLit { lit: Lit::Str(text), .. })) => Some(text.clone()),
        _ => None,
    };
    let Some(pattern) = literal(&parameter.options.pattern) else { return Ok(()) };
    match (regex_lite::Regex::new(&pattern.value()), literal(&parameter.options.example)) {
        // Well formed, and enforced if the build has the feature that registration names.
        (Err(error), _) if error.to_string().contains("not supported") => Ok(()),
        (Err(error), _) => {
            let fix = "correct it, or put `\\` before a character that is meant as itself";
            Err(Error::new(pattern.span(), format!("malformed pattern: {error}; {fix}")))
        }
        // Beyond ASCII, the schema's dialect reads some classes differently.
        (Ok(regex), Some(example))
            if example.value().is_ascii() && !regex.is_match(&example.value()) =>
        {
            Err(Error::new(example.span(), "this example does not match the pattern; change one"))
        }
        _ => Ok(()),
    }
}

fn in_order(low: (&str, Option<&Expr>), high: (&str, Option<&Expr>)) -> Result<()> {
    match (low.1.and_then(number), high.1.and_then(number)) {
        (Some(a), Some(b)) if a > b => {
            let (low_key, high_key) = (low.0, high.0);
            let message = format!("`{low_key}` ({a}) is above `{high_key}` ({b}); change one");
            Err(Error::new_spanned(low.1, message))
        }
        _ => Ok(()),
    }
}

fn number(expr: &Expr) -> Option<f64> {
    match expr {
        Expr::Lit(ExprLit { lit: Lit::Int(int), .. }) => int.base10_parse().ok(),
        Expr::Lit(ExprLit { lit: Lit::Float(float), .. }) => float.base10_parse().ok(),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => Some(-number(&unary.expr)?),
        _ => None,
    }
}
