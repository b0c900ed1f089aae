//! A tool as the later stages see it: names settled, docs matched to parameters.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, FnArg, Pat, PatType, Result};

use crate::docs::{Docs, Entry};
use crate::options::{self, ArgOptions, ToolOptions};
use crate::syntax::Function;
use crate::types::{self, Holding, HostValue};

pub(crate) struct Tool<'a> {
    pub(crate) function: &'a Function,
    pub(crate) options: &'a ToolOptions,
    /// The name, with the group's prefix.
    pub(crate) name: String,
    pub(crate) name_span: Span,
    pub(crate) description: Option<TokenStream>,
    /// Every input but `self`, in order.
    pub(crate) inputs: Vec<Input<'a>>,
}

pub(crate) enum Input<'a> {
    Context(&'a PatType),
    FromSession(&'a PatType, HostValue),
    Parameter(Box<Parameter<'a>>),
}

pub(crate) struct Parameter<'a> {
    pub(crate) syntax: &'a PatType,
    pub(crate) options: ArgOptions,
    /// The key that the model sends.
    pub(crate) key: String,
    pub(crate) description: Option<TokenStream>,
    pub(crate) holding: Holding,
}

impl<'a> Tool<'a> {
    pub(crate) fn new(
        function: &'a Function,
        options: &'a ToolOptions,
        prefix: Option<&str>,
    ) -> Result<Self> {
        let (own_name, name_span) = match &options.name {
            Some(name) => (name.value(), name.span()),
            None => (function.sig.ident.unraw().to_string(), function.sig.ident.span()),
        };
        let docs = Docs::read(&function.attrs);
        let typed = function.sig.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(typed) => Some(typed),
            FnArg::Receiver(_) => None,
        });
        let mut tool = Self {
            function,
            options,
            name: prefix.map_or(own_name.clone(), |prefix| format!("{prefix}.{own_name}")),
            name_span,
            description: (options.description.as_ref().map(ToTokens::to_token_stream))
                .or(docs.description),
            inputs: typed.map(Input::new).collect::<Result<_>>()?,
        };
        docs.entries.into_iter().try_for_each(|entry| tool.describe(entry))?;
        Ok(tool)
    }

    pub(crate) fn parameters(&self) -> impl Iterator<Item = &Parameter<'a>> {
        self.inputs.iter().filter_map(|input| match input {
            Input::Parameter(parameter) => Some(&**parameter),
            _ => None,
        })
    }

    /// Gives an entry of the function's docs to its parameter.
    fn describe(&mut self, entry: Entry) -> Result<()> {
        let name = entry.name.as_str();
        match self.inputs.iter_mut().find(|input| input.is_called(name)) {
            Some(Input::Parameter(parameter)) if parameter.description.is_some() => {
                let message = format!("`{name}` is documented twice; keep one of the two");
                return Err(Error::new(entry.span, message));
            }
            Some(Input::Parameter(parameter)) => parameter.description = entry.description,
            Some(_) => {}
            None if name.trim_start_matches('&') == "self" => {}
            None => {
                let keys: Vec<_> = self.parameters().map(|parameter| &*parameter.key).collect();
                let advice = options::advice(name, &keys);
                let message =
                    format!("the docs describe `{name}`, which is no parameter; {advice}");
                return Err(Error::new(entry.span, message));
            }
        }
        Ok(())
    }
}

impl<'a> Input<'a> {
    fn new(syntax: &'a PatType) -> Result<Self> {
        let options = ArgOptions::read(&syntax.attrs)?;
        if types::is_context(&syntax.ty) {
            return match options.keys.first() {
                Some((_, span)) => {
                    Err(Error::new(*span, "the model never sees the context; remove this `#[arg]`"))
                }
                None => Ok(Self::Context(syntax)),
            };
        }
        if options.from_session {
            if let Some((key, span)) = options.keys.iter().find(|(key, _)| *key != "from_session") {
                let message =
                    format!("the model never sees a `from_session` value; remove `{key}`");
                return Err(Error::new(*span, message));
            }
            return Ok(Self::FromSession(syntax, HostValue::of(&syntax.ty)?));
        }
        let key = match (&options.rename, identifier(&syntax.pat)) {
            (Some(rename), _) => rename.value(),
            // A leading underscore speaks to the compiler, not to the model.
            (None, Some(name)) => name.strip_prefix('_').unwrap_or(&name).to_owned(),
            (None, None) if options.flatten => "flattened".to_owned(),
            (None, None) => {
                let message = r#"the model needs a name for this parameter; use a plain name, `#[arg(rename = "...")]` or `#[arg(flatten)]`"#;
                return Err(Error::new_spanned(&syntax.pat, message));
            }
        };
        let description = Docs::read(&syntax.attrs).description;
        let holding = Holding::of(&syntax.ty)?;
        Ok(Self::Parameter(Box::new(Parameter { syntax, options, key, description, holding })))
    }

    fn is_called(&self, name: &str) -> bool {
        let (syntax, key) = match self {
            Self::Context(syntax) | Self::FromSession(syntax, _) => (*syntax, None),
            Self::Parameter(parameter) => (parameter.syntax, Some(&*parameter.key)),
        };
        key == Some(name) || identifier(&syntax.pat).as_deref() == Some(name)
    }
}

impl Parameter<'_> {
    pub(crate) fn key_span(&self) -> Span {
        self.options.rename.as_ref().map_or(self.syntax.pat.span(), |rename| rename.span())
    }
}

/// The name that a pattern binds, if it is a plain one.
pub(crate) fn identifier(pattern: &Pat) -> Option<String> {
    let Pat::Ident(pattern) = pattern else { return None };
    Some(pattern.ident.unraw().to_string())
}
