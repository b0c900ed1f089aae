//! Reads the keys of `#[tool(...)]`, `#[tool_group(...)]` and `#[arg(...)]`.

use std::time::Duration;

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, Ident, LitStr, Meta, Path, Result, Token, parse_quote};

const CRATE_EXAMPLE: &str = "crate = my_tools";

#[derive(Default)]
pub(crate) struct ToolOptions {
    pub(crate) name: Option<LitStr>,
    pub(crate) description: Option<Expr>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) runtime: Option<Path>,
    /// The keys without a value that were given, and where.
    pub(crate) flags: Vec<(&'static str, Span)>,
}

impl ToolOptions {
    const KEYS: &[&str] = &[
        "name",
        "description",
        "read_only",
        "destructive",
        "idempotent",
        "timeout",
        "requires_approval",
        "strict",
        "crate",
    ];

    /// Fills `self` as far as it can, so that `crate` is known even after an error.
    pub(crate) fn read(&mut self, tokens: TokenStream) -> Result<()> {
        read_keys(tokens, Self::KEYS, &mut Vec::new(), |key, meta| {
            match key {
                "name" => self.name = Some(text(meta, r#"name = "orders.lookup""#)?),
                "description" => self.description = Some(value(meta, r#"description = "...""#)?),
                "timeout" => self.timeout = Some(duration(&text(meta, r#"timeout = "30s""#)?)?),
                "crate" => self.runtime = Some(word(meta, CRATE_EXAMPLE)?),
                _ => self.flags.push((key, flag(key, meta)?)),
            }
            Ok(())
        })
    }
}

#[derive(Default)]
pub(crate) struct GroupOptions {
    pub(crate) prefix: Option<LitStr>,
    /// The method that gives the tools, for a type that has several groups.
    pub(crate) name: Option<Ident>,
    pub(crate) runtime: Option<Path>,
}

impl GroupOptions {
    pub(crate) fn read(&mut self, tokens: TokenStream) -> Result<()> {
        read_keys(tokens, &["prefix", "name", "crate"], &mut Vec::new(), |key, meta| {
            match key {
                "prefix" => self.prefix = Some(text(meta, r#"prefix = "billing""#)?),
                "name" => {
                    // Even with a faulty name, this is not the type's own group.
                    self.name = Some(Ident::new("__misnamed_tools", Span::call_site()));
                    self.name = Some(word(meta, "name = admin_tools")?);
                }
                _ => self.runtime = Some(word(meta, CRATE_EXAMPLE)?),
            }
            Ok(())
        })
    }
}

/// The path of the `modis_tools` crate.
pub(crate) fn runtime_path(renamed: Option<&Path>) -> Path {
    renamed.cloned().unwrap_or_else(|| parse_quote!(::modis_tools))
}

#[derive(Default)]
pub(crate) struct ArgOptions {
    pub(crate) default: Option<DefaultValue>,
    pub(crate) min: Option<Expr>,
    pub(crate) max: Option<Expr>,
    pub(crate) min_len: Option<Expr>,
    pub(crate) max_len: Option<Expr>,
    pub(crate) pattern: Option<Expr>,
    pub(crate) example: Option<Expr>,
    pub(crate) rename: Option<LitStr>,
    pub(crate) flatten: bool,
    pub(crate) from_session: bool,
    /// Every key that was given, and where.
    pub(crate) keys: Vec<(&'static str, Span)>,
}

pub(crate) enum DefaultValue {
    /// `default`: the type's `Default`.
    OfType,
    /// `default = expr`.
    Given(Box<Expr>),
}

impl ArgOptions {
    const KEYS: &[&str] = &[
        "default",
        "min",
        "max",
        "min_len",
        "max_len",
        "pattern",
        "example",
        "rename",
        "flatten",
        "from_session",
    ];

    pub(crate) fn read(attrs: &[Attribute]) -> Result<Self> {
        let (mut options, mut keys) = (Self::default(), Vec::new());
        for attr in attrs.iter().filter(|attr| attr.path().is_ident("arg")) {
            read_keys(keys_of(attr)?, Self::KEYS, &mut keys, |key, meta| options.set(key, meta))?;
        }
        Ok(Self { keys, ..options })
    }

    fn set(&mut self, key: &str, meta: &ParseNestedMeta) -> Result<()> {
        match key {
            "default" if at_end(meta) => self.default = Some(DefaultValue::OfType),
            "default" => {
                self.default = Some(DefaultValue::Given(Box::new(value(meta, "default = 10")?)));
            }
            "min" => self.min = Some(value(meta, "min = 1")?),
            "max" => self.max = Some(value(meta, "max = 100")?),
            "min_len" => self.min_len = Some(value(meta, "min_len = 1")?),
            "max_len" => self.max_len = Some(value(meta, "max_len = 100")?),
            "pattern" => self.pattern = Some(value(meta, r#"pattern = r"^A-\d+$""#)?),
            "example" => self.example = Some(value(meta, r#"example = "A-17""#)?),
            "from_session" => self.from_session = flag(key, meta).map(|_| true)?,
            "rename" => self.rename = Some(text(meta, r#"rename = "from""#)?),
            _ => self.flatten = flag(key, meta).map(|_| true)?,
        }
        Ok(())
    }
}

/// The tokens between an attribute's parentheses.
pub(crate) fn keys_of(attr: &Attribute) -> Result<TokenStream> {
    match &attr.meta {
        Meta::Path(_) => Ok(TokenStream::new()),
        Meta::List(list) => Ok(list.tokens.clone()),
        Meta::NameValue(pair) => {
            Err(Error::new(pair.eq_token.span, "put the keys in parentheses: `(key = value)`"))
        }
    }
}

/// Hands each known key to `set`, and refuses unknown and repeated ones.
fn read_keys(
    tokens: TokenStream,
    known: &[&'static str],
    seen: &mut Vec<(&'static str, Span)>,
    mut set: impl FnMut(&'static str, &ParseNestedMeta) -> Result<()>,
) -> Result<()> {
    let parser = syn::meta::parser(|meta| {
        let Some(&key) = known.iter().find(|key| meta.path.is_ident(key)) else {
            let given = meta.path.to_token_stream().to_string();
            let message = format!("unknown key `{given}`; {}", advice(&given, known));
            return Err(Error::new_spanned(&meta.path, message));
        };
        if seen.iter().any(|(earlier, _)| *earlier == key) {
            let message = format!("`{key}` is given twice; remove one");
            return Err(Error::new_spanned(&meta.path, message));
        }
        seen.push((key, meta.path.span()));
        set(key, &meta)
    });
    parser.parse2(tokens)
}

/// Names the choice that `given` is a slip for, or else all of them.
pub(crate) fn advice(given: &str, choices: &[&str]) -> String {
    // Letters that only one of the two words has: a swap costs nothing, a typo two.
    let distance = |choice: &str| {
        let mut rest: Vec<char> = choice.chars().collect();
        let take = |letter: &char| rest.iter().position(|c| c == letter).map(|at| rest.remove(at));
        let shared = given.chars().collect::<Vec<_>>().iter().filter_map(take).count();
        given.chars().count() + choice.chars().count() - 2 * shared
    };
    match choices.iter().min_by_key(|choice| distance(choice)) {
        Some(choice) if distance(choice) <= 2 => format!("did you mean `{choice}`?"),
        Some(_) => format!("expected one of `{}`", choices.join("`, `")),
        None => "remove it".to_owned(),
    }
}

fn at_end(meta: &ParseNestedMeta) -> bool {
    meta.input.is_empty() || meta.input.peek(Token![,])
}

fn flag(key: &str, meta: &ParseNestedMeta) -> Result<Span> {
    if !at_end(meta) {
        let message = format!("`{key}` takes no value; write `{key}` alone, or leave it out");
        return Err(meta.input.error(message));
    }
    Ok(meta.path.span())
}

fn value(meta: &ParseNestedMeta, example: &str) -> Result<Expr> {
    if !meta.input.peek(Token![=]) {
        let message = format!("this key needs a value, as in `{example}`");
        return Err(Error::new_spanned(&meta.path, message));
    }
    meta.value()?.parse()
}

fn text(meta: &ParseNestedMeta, example: &str) -> Result<LitStr> {
    let value = value(meta, example)?;
    syn::parse2(value.to_token_stream())
        .map_err(|_| Error::new_spanned(value, format!("expected a string, as in `{example}`")))
}

/// A name or a path, with or without quotes.
fn word<T: Parse>(meta: &ParseNestedMeta, example: &str) -> Result<T> {
    let tokens = value(meta, example)?.into_token_stream();
    let word = match syn::parse2::<LitStr>(tokens.clone()) {
        Ok(quoted) => quoted.parse(),
        Err(_) => syn::parse2(tokens.clone()),
    };
    word.map_err(|_| Error::new_spanned(tokens, format!("expected a name, as in `{example}`")))
}

fn duration(literal: &LitStr) -> Result<Duration> {
    let text = literal.value();
    [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)]
        .into_iter()
        .find_map(|(unit, seconds)| {
            let count: f64 = text.strip_suffix(unit)?.trim().parse().ok()?;
            Duration::try_from_secs_f64(count * seconds).ok().filter(|time| !time.is_zero())
        })
        .ok_or_else(|| {
            let message = r#"expected a time above zero, such as "500ms", "30s", "5m" or "1h""#;
            Error::new(literal.span(), message)
        })
}
