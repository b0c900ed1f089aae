//! Takes functions and impl blocks apart. Bodies stay unparsed, so a half-typed one still expands.

use proc_macro2::{Delimiter, Group, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, FnArg, Generics, ImplItem, Result, Signature, Token, Type};
use syn::{Visibility, braced, parse_quote};

use crate::docs;

pub(crate) struct Function {
    pub(crate) attrs: Vec<Attribute>,
    pub(crate) vis: Visibility,
    pub(crate) sig: Signature,
    body: Group,
}

impl Parse for Function {
    fn parse(input: ParseStream) -> Result<Self> {
        let attrs = input.call(Attribute::parse_outer)?;
        let (vis, sig) = (input.parse()?, input.parse()?);
        let body: Group = input.parse()?;
        if !matches!(body.delimiter(), Delimiter::Brace | Delimiter::None) {
            return Err(Error::new(body.span(), "expected the function's body"));
        }
        Ok(Self { attrs, vis, sig, body })
    }
}

impl Function {
    /// The function as rustc accepts it: no `#[arg]`, and its parameters' docs moved into its own.
    pub(crate) fn cleaned(&self) -> TokenStream {
        let Self { attrs, vis, body, .. } = self;
        let mut sig = self.sig.clone();
        let mut listed: Vec<Attribute> = Vec::new();
        for input in &mut sig.inputs {
            let (attrs, name) = match input {
                FnArg::Typed(typed) => (&mut typed.attrs, crate::model::identifier(&typed.pat)),
                FnArg::Receiver(receiver) => (&mut receiver.attrs, None),
            };
            if let (Some(name), Some(entry)) = (name, docs::list_entry(attrs)) {
                let line = format!(" * `{name}` - {entry}");
                listed.push(parse_quote!(#[doc = #line]));
            }
            attrs.retain(|attr| !attr.path().is_ident("doc") && !attr.path().is_ident("arg"));
        }
        let heading = (!listed.is_empty()).then(|| quote!(#[doc = ""] #[doc = " # Arguments"]));
        quote!(#(#attrs)* #heading #(#listed)* #vis #sig #body)
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { attrs, vis, sig, body } = self;
        tokens.extend(quote!(#(#attrs)* #vis #sig #body));
    }
}

pub(crate) struct ImplBlock {
    pub(crate) attrs: Vec<Attribute>,
    pub(crate) generics: Generics,
    /// The trait, if the block implements one.
    pub(crate) implemented: Option<Type>,
    pub(crate) self_type: Type,
    pub(crate) inner_attrs: Vec<Attribute>,
    pub(crate) members: Vec<Member>,
}

pub(crate) enum Member {
    Function(Box<Function>),
    Other(Box<ImplItem>),
}

impl Parse for ImplBlock {
    fn parse(input: ParseStream) -> Result<Self> {
        let attrs = input.call(Attribute::parse_outer)?;
        if input.parse::<Option<Token![impl]>>()?.is_none() {
            return Err(input.error(
                "`#[tool_group]` goes on an `impl` block; for a single function, use `#[tool]`",
            ));
        }
        let mut generics: Generics = input.parse()?;
        let mut self_type = input.parse()?;
        let mut implemented = None;
        if input.parse::<Option<Token![for]>>()?.is_some() {
            implemented = Some(std::mem::replace(&mut self_type, input.parse()?));
        }
        generics.where_clause = input.parse()?;

        let content;
        braced!(content in input);
        let inner_attrs = content.call(Attribute::parse_inner)?;
        let mut members = Vec::new();
        while !content.is_empty() {
            members.push(match content.fork().parse::<Function>() {
                Ok(_) => Member::Function(content.parse()?),
                Err(_) => Member::Other(content.parse()?),
            });
        }
        Ok(Self { attrs, generics, implemented, self_type, inner_attrs, members })
    }
}

/// The `#[cfg]` attributes, which generated code must repeat.
pub(crate) fn conditions(attrs: &[Attribute]) -> Vec<&Attribute> {
    attrs.iter().filter(|attr| attr.path().is_ident("cfg")).collect()
}
