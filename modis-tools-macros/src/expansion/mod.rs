//! Writes the code. `function` and `group` frame a tool; `definition` and `call` fill in the
//! methods of its `Tool` impl, which lean on the runtime's hidden module `__private`.

mod call;
mod definition;
mod function;
mod group;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Lit, Path};

pub(crate) use self::{function::function, group::group};
use crate::model::{Input, Parameter, Tool};
use crate::options::DefaultValue;
use crate::{syntax, types};

/// What a group turns a method's `#[tool]` into. The attribute stays, so its import is used.
const HANDLED: &str = "__handled_by_tool_group";

/// A tool, and where its code is written.
struct Site<'a> {
    tool: &'a Tool<'a>,
    runtime: &'a Path,
    /// The group's block, for a method.
    home: Option<&'a types::Home>,
}

impl Site<'_> {
    /// The items of one tool, ending in `#header { the trait's methods }`.
    fn items(&self, header: TokenStream) -> TokenStream {
        let runtime = self.runtime;
        let support = self.tool.parameters().enumerate().map(|(n, p)| self.support(n, p));
        let (uses_session, definition, call) =
            (self.uses_session(), self.definition(), self.call());
        quote! {
            use #runtime::__private as __modis;
            use __modis::Fallback as _;
            #(#support)*
            #[automatically_derived]
            #header { #uses_session #definition #call }
        }
    }

    /// A plain function needs its session to be cancelled; an async one, only to take something from it.
    fn uses_session(&self) -> Option<TokenStream> {
        let takes_context =
            self.tool.inputs.iter().any(|input| !matches!(input, Input::Parameter(_)));
        self.tool.function.sig.asyncness.filter(|_| !takes_context)?;
        let aliases = self.tool.parameters().enumerate().map(|(index, parameter)| {
            let (conditions, codec) =
                (syntax::conditions(&parameter.syntax.attrs), codec_name(index));
            quote!(#(#conditions)* #codec.is_context)
        });
        Some(quote!(const USES_SESSION: bool = __modis::any(&[#(#aliases),*]);))
    }

    /// A parameter's codec and default. Each is written once, so each mistake is reported once.
    fn support(&self, index: usize, parameter: &Parameter) -> TokenStream {
        let conditions = syntax::conditions(&parameter.syntax.attrs);
        let (codec, owned) = (codec_name(index), self.detached(&parameter.holding.owned));
        let default = parameter.options.default.as_ref().map(|default| {
            let (name, ty) = (default_name(index), self.detached(&parameter.syntax.ty));
            let value = match default {
                DefaultValue::OfType => {
                    quote_spanned!(ty.span()=> ::core::default::Default::default())
                }
                DefaultValue::Given(value) => match &**value {
                    Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => {
                        quote_spanned!(text.span()=> __modis::from_text(#text))
                    }
                    value => self.detached(value),
                },
            };
            // The parameter gives elided lifetimes in the type something to refer to.
            quote!(#(#conditions)* #[allow(mismatched_lifetime_syntaxes)] fn #name(_: &()) -> #ty { #value })
        });
        quote! {
            #(#conditions)*
            const #codec: __modis::Codec<#owned> = __modis::codec::<#owned>();
            #default
        }
    }

    fn detached(&self, tokens: impl ToTokens) -> TokenStream {
        types::detached(tokens.into_token_stream(), self.home)
    }
}

fn codec_name(index: usize) -> Ident {
    format_ident!("__CODEC_{index}")
}

fn default_name(index: usize) -> Ident {
    format_ident!("__default_{index}")
}

/// A variable that cannot collide with the user's names.
fn local(name: &str) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}
