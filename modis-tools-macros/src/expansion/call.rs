//! `Tool::call`: read the arguments, run the function, convert what it returns.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{PatType, ReturnType};

use super::{Site, codec_name, default_name, local};
use crate::model::{Input, Parameter};
use crate::syntax;
use crate::types::{HostValue, Passing};

/// The code that one parameter adds to each step of a call.
#[derive(Default)]
struct Steps {
    declare: TokenStream,
    /// Arguments are read again after a repair, which starts from empty slots.
    reset: TokenStream,
    match_key: TokenStream,
    settle: TokenStream,
    pass: TokenStream,
}

impl Site<'_> {
    pub(super) fn call(&self) -> TokenStream {
        let runtime = self.runtime;
        let [arguments, context, fields, key, rest] =
            ["arguments", "context", "fields", "key", "rest"].map(local);
        let mut steps = Steps::default();
        let mut index = 0;
        for (at, input) in self.tool.inputs.iter().enumerate() {
            match input {
                Input::Context(typed) => {
                    let conditions = syntax::conditions(&typed.attrs);
                    steps.pass.extend(quote!(#(#conditions)* #context,));
                }
                Input::FromSession(typed, value) => self.inject(&mut steps, at, typed, value),
                Input::Parameter(parameter) => {
                    self.add(&mut steps, index, parameter);
                    index += 1;
                }
            }
        }
        let other_keys = if self.tool.parameters().any(|parameter| parameter.options.flatten) {
            steps.declare.extend(quote!(let mut #rest = __modis::Rest::default();));
            steps.reset.extend(quote!(#rest = __modis::Rest::default();));
            quote!(#rest.insert(&#key, #fields.read()?))
        } else {
            quote!(#fields.skip()?)
        };
        let Steps { declare, reset, match_key, settle, pass } = steps;
        let run = self.run(pass);
        let body = quote! {
            #declare
            __modis::read_fields(&#arguments, |#fields| {
                #reset
                while let ::core::option::Option::Some(#key) = #fields.next_key()? {
                    match &*#key {
                        #match_key
                        _ => #other_keys,
                    }
                }
                ::core::result::Result::Ok(())
            })?;
            #settle
            if __modis::is_rehearsal(&#arguments) {
                return ::core::result::Result::Ok(::core::default::Default::default());
            }
            #run
        };
        // Not an `async fn`, which would keep a second copy of the arguments in its future.
        // The span makes the error for a future that is not `Send` point at the function's name.
        quote_spanned! {self.tool.function.sig.ident.span()=>
            fn check(
                &self,
                #arguments: #runtime::Arguments<'_>,
                #context: &#runtime::ToolContext,
            ) -> ::core::result::Result<(), #runtime::ToolError> {
                #runtime::__private::rehearse(self, #arguments, #context)
            }

            #[allow(clippy::manual_async_fn)]
            fn call(
                &self,
                #arguments: #runtime::Arguments<'_>,
                #context: &#runtime::ToolContext,
            ) -> impl ::core::future::Future<Output = #runtime::__private::Outcome> + ::core::marker::Send {
                async move { #body }
            }
        }
    }

    fn inject(&self, steps: &mut Steps, at: usize, typed: &PatType, value: &HostValue) {
        let (context, slot) = (local("context"), local(&format!("host_{at}")));
        let (conditions, ty) = (syntax::conditions(&typed.attrs), self.detached(&value.ty));
        let found = quote!(#context.value::<#ty>());
        let (found, passed) = match value.is_optional {
            true => (found, quote!(#slot.as_deref())),
            false => (quote!(__modis::required(#found)?), quote!(&*#slot)),
        };
        steps.declare.extend(quote!(#(#conditions)* let #slot = #found;));
        steps.pass.extend(quote!(#(#conditions)* #passed,));
    }

    fn add(&self, steps: &mut Steps, index: usize, parameter: &Parameter) {
        let Parameter { key, holding, options, .. } = parameter;
        let [context, fields, rest, value] = ["context", "fields", "rest", "value"].map(local);
        let (slot, codec) = (local(&format!("slot_{index}")), codec_name(index));
        let conditions = syntax::conditions(&parameter.syntax.attrs);
        let when = quote!(#(#conditions)*);

        // A plain function runs on another thread, where it cannot borrow the call's text.
        let in_place = holding.borrows_text && self.tool.function.sig.asyncness.is_some();
        let codec = match (&holding.passing, in_place) {
            (Passing::Borrowed, true) => quote!(__modis::InPlace::<__modis::Text<'_>>::NEW),
            (_, true) => quote!(__modis::InPlace::<::core::option::Option<__modis::Text<'_>>>::NEW),
            (_, false) => codec.into_token_stream(),
        };
        if options.flatten {
            steps.settle.extend(quote!(#when let #slot = #codec.take(&mut #rest)?;));
        } else {
            steps.declare.extend(quote!(#when let mut #slot = ::core::option::Option::None;));
            steps.reset.extend(quote!(#when { #slot = ::core::option::Option::None; }));
            steps.match_key.extend(quote! {
                #when #key => #slot = ::core::option::Option::Some(#codec.read(#fields)?),
            });
            if options.default.is_none() {
                steps
                    .settle
                    .extend(quote!(#when let #slot = #codec.settle(#slot, #key, #context)?;));
            }
        }

        let (borrow, passed) = match &holding.passing {
            Passing::Owned => (None, quote!(#value)),
            Passing::Borrowed => (Some(quote!(&)), quote!(#value)),
            Passing::OptionalBorrow(target) => {
                let target = self.detached(target);
                (Some(quote!(&)), quote!(#value.as_ref().map(|#value| -> &#target { #value })))
            }
        };
        let arms = if options.default.is_some() {
            let default = default_name(index);
            quote! {
                ::core::option::Option::Some(#value) => #passed,
                ::core::option::Option::None => #default(&()),
            }
        } else {
            quote!(#value => #passed)
        };
        steps.pass.extend(quote!(#when match #borrow #slot { #arms },));
    }

    /// Calls the function: in place if it is `async`, otherwise on the blocking pool.
    fn run(&self, passed: TokenStream) -> TokenStream {
        let sig = &self.tool.function.sig;
        let [context, group, returned, value] =
            ["context", "group", "returned", "value"].map(local);
        let name = &sig.ident;
        // With the span of the `self` that `call` declares.
        let this = quote_spanned!(name.span()=> self);
        let receiver = sig.receiver().map(|_| quote!(&#group,));
        let call = match self.home.map(|home| &home.qualified) {
            Some(qualified) => quote!(#qualified::#name(#receiver #passed)),
            None => quote!(#name(#passed)),
        };
        // Errors about what a tool may return point at the return type.
        let span = match &sig.output {
            ReturnType::Type(_, ty) => ty.span(),
            ReturnType::Default => name.span(),
        };
        let [mut returned, mut value] = [returned, value];
        returned.set_span(span);
        value.set_span(span);
        let convert = quote_spanned! {span=>
            match __modis::Probe::of(&#returned).split(#returned) {
                ::core::result::Result::Ok(#value) => __modis::Probe::of(&#value).output(#value),
                ::core::result::Result::Err(#value) => __modis::Probe::of(&#value).error(#value),
            }
        };
        if sig.asyncness.is_some() {
            let group = receiver.map(|_| quote!(let #group = &#this.0;));
            return quote!(#group let #returned = #call.await; #convert);
        }
        let group = receiver.map(|_| quote!(let #group = ::std::sync::Arc::clone(&#this.0);));
        quote! {
            #group
            __modis::run_plain(#context, move |#context| { let #returned = #call; #convert }).await
        }
    }
}
