//! `Tool::definition`: built on first use, then cached.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ReturnType;
use syn::spanned::Spanned;

use super::{Site, codec_name, default_name, local};
use crate::model::Parameter;
use crate::{syntax, types};

impl Site<'_> {
    pub(super) fn definition(&self) -> TokenStream {
        let Self { tool, runtime, .. } = self;
        let (name, description, options) = (&tool.name, &tool.description, tool.options);
        let builder = local("builder");
        let parameters = tool.parameters().enumerate().map(|(n, p)| self.declaration(n, p));
        let output = self.output_schema();

        let setter = |key: &str| format_ident!("with_{}", key.trim_start_matches("requires_"));
        let setters = options.flags.iter().map(|(key, _)| setter(key));
        let timeout = options.timeout.map(|timeout| {
            let (seconds, nanoseconds) = (timeout.as_secs(), timeout.subsec_nanos());
            quote!(.with_timeout(::core::time::Duration::new(#seconds, #nanoseconds)))
        });
        quote! {
            fn definition(&self) -> &#runtime::ToolDefinition {
                static __DEFINITION: ::std::sync::OnceLock<#runtime::ToolDefinition> =
                    ::std::sync::OnceLock::new();
                __DEFINITION.get_or_init(|| {
                    let #builder = &mut __modis::Signature::default();
                    #(#parameters)*
                    #builder.define(#name, #description, #output) #(.#setters(true))* #timeout
                })
            }
        }
    }

    fn output_schema(&self) -> TokenStream {
        match &self.tool.function.sig.output {
            ReturnType::Type(_, ty)
                if types::find_impl(ty).is_none() && !matches!(**ty, syn::Type::Never(_)) =>
            {
                let ty = self.detached(ty);
                quote!(__modis::Probe::<#ty>::NEW.success().output_schema())
            }
            _ => quote!(::core::option::Option::None),
        }
    }

    fn declaration(&self, index: usize, parameter: &Parameter) -> TokenStream {
        let Parameter { syntax, options, key, description, .. } = parameter;
        let (builder, codec) = (local("builder"), codec_name(index));
        let conditions = syntax::conditions(&syntax.attrs);
        if options.flatten {
            return quote!(#(#conditions)* #builder.flatten(#key, #codec););
        }
        let description = description.iter();
        let default = options.default.as_ref().map(|_| {
        let (default, value) = (default_name(index), local("value"));
        quote!(.optional({ let #value = #default(&()); __modis::Probe::of(&#value).shown(#value) }))
    });
        let bounds = [
            (&options.min, quote!(min)),
            (&options.max, quote!(max)),
            (&options.min_len, quote!(min_len)),
            (&options.max_len, quote!(max_len)),
            (&options.pattern, quote!(pattern)),
            (&options.example, quote!(example)),
        ];
        let bounds = bounds.into_iter().filter_map(|(value, setter)| {
            let value = self.detached(value.as_ref()?);
            Some(quote_spanned!(value.span()=> .#setter(#value)))
        });
        quote! {
            #(#conditions)*
            #builder.parameter(#key, #codec) #(.describe(#description))* #default #(#bounds)*;
        }
    }
}
