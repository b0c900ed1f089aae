//! The little that must be read from a type's spelling: whether a parameter borrows.
//!
//! Everything else about a type is left to traits, so aliases behave like the originals.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, GenericArgument, PathArguments, Result, Type};

/// How an argument is kept while the function runs, and how it is handed over.
pub(crate) struct Holding {
    /// The owned type that the argument is read into.
    pub(crate) owned: TokenStream,
    pub(crate) passing: Passing,
    /// Whether the function takes a `&str`, which can point into the call's own text.
    pub(crate) borrows_text: bool,
}

pub(crate) enum Passing {
    Owned,
    /// `&T`.
    Borrowed,
    /// `Option<&T>`, with its `T`.
    OptionalBorrow(TokenStream),
}

impl Holding {
    pub(crate) fn of(ty: &Type) -> Result<Self> {
        let (reference, optional) = match (bare(ty), option_of(ty).map(bare)) {
            (Type::Reference(reference), _) => (reference, false),
            (_, Some(Type::Reference(reference))) => (reference, true),
            _ => {
                return Ok(Self {
                    owned: owned(ty)?,
                    passing: Passing::Owned,
                    borrows_text: false,
                });
            }
        };
        if let Some(mutable) = reference.mutability {
            let message = "a tool cannot borrow an argument mutably; take it by value";
            return Err(Error::new(mutable.span, message));
        }
        let (target, span) = (bare(&reference.elem), reference.elem.span());
        let held = match (target, last_name(target).as_deref()) {
            (Type::Slice(slice), _) => {
                let item = owned(&slice.elem)?;
                quote_spanned!(span=> ::std::vec::Vec<#item>)
            }
            (_, Some("str")) => quote_spanned!(span=> ::std::string::String),
            (_, Some("Path")) => quote_spanned!(span=> ::std::path::PathBuf),
            _ => owned(target)?,
        };
        let borrows_text = last_name(target).as_deref() == Some("str");
        if !optional {
            return Ok(Self { owned: held, passing: Passing::Borrowed, borrows_text });
        }
        let owned = quote_spanned!(span=> ::core::option::Option<#held>);
        Ok(Self { owned, passing: Passing::OptionalBorrow(target.to_token_stream()), borrows_text })
    }
}

/// What an `#[arg(from_session)]` parameter borrows.
pub(crate) struct HostValue {
    pub(crate) ty: TokenStream,
    pub(crate) is_optional: bool,
}

impl HostValue {
    pub(crate) fn of(ty: &Type) -> Result<Self> {
        let message = match bare(option_of(ty).unwrap_or(ty)) {
            Type::Reference(reference) if reference.mutability.is_none() => {
                let target = bare(&reference.elem);
                if !matches!(target, Type::Slice(_) | Type::TraitObject(_))
                    && !matches!(last_name(target).as_deref(), Some("str" | "Path"))
                {
                    let is_optional = option_of(ty).is_some();
                    return Ok(Self { ty: target.to_token_stream(), is_optional });
                }
                "a session finds a value by the type that was inserted; wrap this in a struct of your own"
            }
            _ => "calls share their session's values; take this one as `&T` or `Option<&T>`",
        };
        Err(Error::new_spanned(ty, message))
    }
}

fn owned(ty: &Type) -> Result<TokenStream> {
    let is_borrow = |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == '&');
    match find(ty.to_token_stream(), &is_borrow) {
        Some(span) => Err(Error::new(
            span,
            "only the parameter as a whole can be borrowed; use an owned type here, such as `String`",
        )),
        None => Ok(ty.to_token_stream()),
    }
}

pub(crate) fn is_context(ty: &Type) -> bool {
    matches!(bare(ty), Type::Reference(reference)
        if reference.mutability.is_none()
            && last_name(&reference.elem).as_deref() == Some("ToolContext"))
}

/// The name of the type under any `&` and `Option`, such as `str` for `Option<&str>`.
pub(crate) fn innermost_name(ty: &Type) -> Option<String> {
    match (bare(ty), option_of(ty)) {
        (Type::Reference(reference), _) => innermost_name(&reference.elem),
        (_, Some(inner)) => innermost_name(inner),
        _ => last_name(ty),
    }
}

/// Where `impl Trait` stands in a type.
pub(crate) fn find_impl(ty: &Type) -> Option<Span> {
    find(ty.to_token_stream(), &|token| matches!(token, TokenTree::Ident(word) if word == "impl"))
}

/// The `impl` block that a method stands in.
pub(crate) struct Home {
    pub(crate) self_type: TokenStream,
    /// `<Type>` or `<Type as Trait>`.
    pub(crate) qualified: TokenStream,
    /// The block's associated types, which only the qualified path can name.
    pub(crate) types: Vec<Ident>,
}

/// A type as it can be written away from its function: lifetimes `'static`, and `Self` spelled out.
pub(crate) fn detached(ty: TokenStream, home: Option<&Home>) -> TokenStream {
    let tokens: Vec<_> = ty.into_iter().collect();
    let is_tick = |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == '\'');
    let detach = |(at, token): (usize, &TokenTree)| match (token, home) {
        (TokenTree::Ident(name), _) if tokens[..at].last().is_some_and(is_tick) => {
            Ident::new("static", name.span()).into_token_stream()
        }
        (TokenTree::Ident(name), Some(home)) if name == "Self" => match tokens.get(at + 3) {
            Some(TokenTree::Ident(member)) if home.types.contains(member) => home.qualified.clone(),
            _ => home.self_type.clone(),
        },
        (TokenTree::Group(group), _) => {
            let mut copy = Group::new(group.delimiter(), detached(group.stream(), home));
            copy.set_span(group.span());
            copy.into_token_stream()
        }
        (other, _) => other.to_token_stream(),
    };
    tokens.iter().enumerate().map(detach).collect()
}

fn find(tokens: TokenStream, wanted: &dyn Fn(&TokenTree) -> bool) -> Option<Span> {
    tokens.into_iter().find_map(|token| match token {
        TokenTree::Group(group) => find(group.stream(), wanted),
        token => wanted(&token).then(|| token.span()),
    })
}

/// The type without parentheses, or the invisible ones that `macro_rules!` adds.
fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        other => other,
    }
}

fn last_name(ty: &Type) -> Option<String> {
    let Type::Path(path) = bare(ty) else { return None };
    Some(path.path.segments.last()?.ident.to_string())
}

fn option_of(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = bare(ty) else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "Option")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    match arguments.args.first()? {
        GenericArgument::Type(inner) => Some(inner),
        _ => None,
    }
}
