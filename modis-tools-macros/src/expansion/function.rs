//! `#[tool]` on a free function: the function, and a struct that implements `Tool`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Error, Item};

use super::{HANDLED, Site};
use crate::checks;
use crate::model::Tool;
use crate::options::{self, ToolOptions};
use crate::syntax::{self, Function};

pub(crate) fn function(keys: TokenStream, item: TokenStream) -> TokenStream {
    if keys.to_string() == HANDLED {
        return item;
    }
    let function = match syn::parse2::<Function>(item.clone()) {
        Ok(function) => function,
        Err(error) => return not_a_function(item, error),
    };
    let cleaned = function.cleaned();
    if let Some(receiver) = function.sig.receiver() {
        // This is an impl block, where no struct can stand.
        let message =
            "a tool with `self` belongs to a group; put `#[tool_group]` on this `impl` block";
        let error = Error::new(receiver.self_token.span, message).into_compile_error();
        return quote!(#error #cleaned);
    }

    let mut options = ToolOptions::default();
    let tool = options.read(keys).and_then(|()| Tool::new(&function, &options, None));
    let runtime = &options::runtime_path(options.runtime.as_ref());
    let name = struct_name(&function.sig.ident);
    let header = quote!(impl #runtime::Tool for #name);
    let items = match tool.and_then(|tool| checks::tool(&tool).map(|()| tool)) {
        Ok(tool) => Site { tool: &tool, runtime, home: None }.items(header),
        Err(error) => {
            let error = error.into_compile_error();
            quote!(#error #runtime::__stand_in!(#name);)
        }
    };

    let (vis, conditions) = (&function.vis, syntax::conditions(&function.attrs));
    let doc =
        format!("The function [`{}()`] as a tool, ready to register.", function.sig.ident.unraw());
    quote! {
        #cleaned

        #(#conditions)*
        #[doc = #doc]
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::default::Default)]
        #[allow(dead_code)]
        #vis struct #name;

        #(#conditions)*
        #[allow(deprecated)]
        const _: () = { #items };
    }
}

fn not_a_function(item: TokenStream, syntax_error: Error) -> TokenStream {
    let advice = |text| Error::new(Span::call_site(), text);
    let error = match syn::parse2::<Item>(item.clone()) {
        Ok(Item::Impl(_)) => {
            advice("`#[tool]` goes on a function; on an `impl` block, use `#[tool_group]`")
        }
        Ok(_) => advice("`#[tool]` goes on a function with a body"),
        Err(_) => syntax_error,
    };
    let error = error.into_compile_error();
    quote!(#error #item)
}

fn struct_name(function: &Ident) -> Ident {
    let mut name = String::new();
    for word in function.unraw().to_string().split('_') {
        let mut letters = word.chars();
        name.extend(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters));
    }
    // `_2fa` would give a name that starts with a digit.
    let lead = if name.starts_with(char::is_numeric) { "_" } else { "" };
    Ident::new(&format!("{lead}{name}Tool"), function.span())
}
