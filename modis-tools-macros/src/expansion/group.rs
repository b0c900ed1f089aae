//! `#[tool_group]` on an impl block: the block, and a `ToolGroup` impl with a tool per method.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Attribute, Error, ImplItem, Path, Result, parse_quote};

use super::{HANDLED, Site, local};
use crate::checks;
use crate::model::Tool;
use crate::options::{self, GroupOptions, ToolOptions};
use crate::syntax::{self, Function, ImplBlock, Member};
use crate::types::Home;

pub(crate) fn group(keys: TokenStream, item: TokenStream) -> TokenStream {
    let mut block = match syn::parse2::<ImplBlock>(item.clone()) {
        Ok(block) => block,
        Err(error) => {
            let error = error.into_compile_error();
            return quote!(#error #item);
        }
    };
    let members = std::mem::take(&mut block.members);
    let mut options = GroupOptions::default();
    let sound = options.read(keys).and_then(|()| check(&block, &options, &members));
    let mut group = Group {
        block: &block,
        home: home(&block, &members),
        prefix: options.prefix.filter(|_| sound.is_ok()).map(|prefix| prefix.value()),
        runtime: options::runtime_path(options.runtime.as_ref()),
        names: Vec::new(),
    };

    let (mut written, mut tools) = (TokenStream::new(), TokenStream::new());
    for member in members {
        match member {
            Member::Other(item) => item.to_tokens(&mut written),
            Member::Function(mut method) => {
                let Some(attr) = method.attrs.iter_mut().find(|attr| is_tool(attr)) else {
                    method.to_tokens(&mut written);
                    continue;
                };
                let (path, handled) = (attr.path(), Ident::new(HANDLED, Span::call_site()));
                let attr = std::mem::replace(attr, parse_quote!(#[#path(#handled)]));
                written.extend(method.cleaned());
                if sound.is_ok() {
                    let tool = group.method(&method, &attr);
                    tools.extend(tool.unwrap_or_else(Error::into_compile_error));
                }
            }
        }
    }

    let error = sound.err().map(Error::into_compile_error);
    let ImplBlock { attrs, generics, implemented, self_type, inner_attrs, .. } = &block;
    let (implemented, bounds) = (implemented.iter(), &generics.where_clause);
    let impls = group.impls(options.name.as_ref(), tools);
    quote! {
        #error
        #(#attrs)* impl #generics #(#implemented for)* #self_type #bounds { #(#inner_attrs)* #written }
        #impls
    }
}

fn home(block: &ImplBlock, members: &[Member]) -> Home {
    let (self_type, implemented) = (&block.self_type, block.implemented.iter());
    let types = members.iter().filter_map(|member| match member {
        Member::Other(item) if let ImplItem::Type(alias) = &**item => Some(alias.ident.clone()),
        _ => None,
    });
    Home {
        self_type: self_type.to_token_stream(),
        qualified: quote!(<#self_type #(as #implemented)*>),
        types: types.collect(),
    }
}

fn is_tool(attr: &Attribute) -> bool {
    attr.path().segments.last().is_some_and(|last| last.ident == "tool")
}

fn check(block: &ImplBlock, options: &GroupOptions, members: &[Member]) -> Result<()> {
    let has_tool =
        |member: &Member| matches!(member, Member::Function(f) if f.attrs.iter().any(is_tool));
    if !members.iter().any(has_tool) {
        let message = "this group has no tools; put `#[tool]` on the methods that a model may call";
        return Err(Error::new_spanned(&block.self_type, message));
    }
    options.prefix.iter().try_for_each(|prefix| checks::name(&prefix.value(), prefix.span()))
}

struct Group<'a> {
    block: &'a ImplBlock,
    home: Home,
    prefix: Option<String>,
    runtime: Path,
    /// The tools so far, but for those under `#[cfg]`.
    names: Vec<String>,
}

impl Group<'_> {
    /// A block that adds this method's tool to the list.
    fn method(&mut self, method: &Function, attr: &Attribute) -> Result<TokenStream> {
        let mut options = ToolOptions::default();
        options.read(options::keys_of(attr)?)?;
        let tool = Tool::new(method, &options, self.prefix.as_deref())?;
        checks::tool(&tool)?;
        let conditions = syntax::conditions(&method.attrs);
        if conditions.is_empty() {
            if self.names.contains(&tool.name) {
                let message = format!("two tools are called `{}`; rename one", tool.name);
                return Err(Error::new(tool.name_span, message));
            }
            self.names.push(tool.name.clone());
        }

        let (runtime, self_type) = (&self.runtime, &self.block.self_type);
        let (generics, _, bounds) = self.block.generics.split_for_impl();
        let header = quote!(impl #generics #runtime::Tool for __Method<#self_type> #bounds);
        let items = Site { tool: &tool, runtime, home: Some(&self.home) }.items(header);
        let [tools, shared] = ["tools", "shared"].map(local);
        Ok(quote! {
            #(#conditions)*
            {
                struct __Method<G>(::std::sync::Arc<G>);
                #items
                #tools.push(#runtime::AnyTool::new(__Method(::std::sync::Arc::clone(#shared))));
            }
        })
    }

    /// The type's own group or, with a name, a method that gives these tools.
    fn impls(&self, name: Option<&Ident>, blocks: TokenStream) -> TokenStream {
        let (runtime, self_type) = (&self.runtime, &self.block.self_type);
        let [tools, shared] = ["tools", "shared"].map(local);
        let (generics, _, bounds) = self.block.generics.split_for_impl();
        let conditions = syntax::conditions(&self.block.attrs);
        let (implemented, method) = match name {
            Some(name) => {
                let method = quote! {
                    /// The tools of one of this type's groups, which share this value.
                    #[allow(unreachable_pub)]
                    pub fn #name(self: &::std::sync::Arc<Self>)
                };
                (None, method)
            }
            None => (
                Some(quote!(#runtime::__private::GiveEachFurtherToolGroupAName for)),
                quote!(fn shared_tools(self: ::std::sync::Arc<Self>)),
            ),
        };
        quote! {
            #(#conditions)*
            #[allow(deprecated)]
            impl #generics #implemented #self_type #bounds {
                #method -> ::std::vec::Vec<#runtime::AnyTool> {
                    let #shared: &::std::sync::Arc<Self> = &self;
                    let mut #tools = ::std::vec::Vec::new();
                    #blocks
                    #tools
                }
            }
        }
    }
}
