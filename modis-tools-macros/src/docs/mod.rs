//! Turns doc comments into what a model should read.
//!
//! This file gathers the lines, `sections` sorts them into the description and the parameters'
//! entries, and `prose` removes what only rustdoc understands.

mod prose;
mod sections;

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, ExprLit, Lit, LitStr, Meta};

/// Brackets the index of a `#[doc = macro!()]`, whose text only the compiler knows.
const PLACEHOLDER: char = '\0';

#[derive(Clone)]
struct Line {
    text: String,
    span: Span,
}

pub(crate) struct Docs {
    /// An expression for the description, if there is one.
    pub(crate) description: Option<TokenStream>,
    pub(crate) entries: Vec<Entry>,
}

/// A parameter's entry in a `# Arguments` list or an `Args:` block.
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) description: Option<TokenStream>,
    pub(crate) span: Span,
}

impl Docs {
    pub(crate) fn read(attrs: &[Attribute]) -> Self {
        let (lines, macros) = lines(attrs);
        let labels = prose::link_labels(&lines);
        let render = |lines: &[Line]| expression(&prose::plain(lines, &labels), &macros);
        let sections = sections::split(&lines);
        let entries = sections.entries.into_iter().map(|(name, lines)| Entry {
            name,
            description: render(&lines),
            span: lines[0].span,
        });
        Self { description: render(&sections.description), entries: entries.collect() }
    }
}

/// A parameter's doc comment as the text of a Markdown list item.
pub(crate) fn list_entry(attrs: &[Attribute]) -> Option<String> {
    let (lines, _) = lines(attrs);
    let texts = lines.iter().map(|line| line.text.as_str());
    let entry = texts.filter(|text| !text.contains(PLACEHOLDER)).collect::<Vec<_>>().join("\n   ");
    (!entry.trim().is_empty()).then_some(entry)
}

fn lines(attrs: &[Attribute]) -> (Vec<Line>, Vec<&Expr>) {
    let (mut lines, mut macros) = (Vec::new(), Vec::new());
    for attr in attrs.iter().filter(|attr| attr.path().is_ident("doc")) {
        let Meta::NameValue(doc) = &attr.meta else { continue };
        let text = match &doc.value {
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => without_stars(text.value()),
            other => included_file(other).unwrap_or_else(|| {
                macros.push(other);
                format!(" {PLACEHOLDER}{}{PLACEHOLDER}", macros.len() - 1)
            }),
        };
        let line = |text: &str| Line { text: text.trim_end().to_owned(), span: attr.span() };
        lines.extend(text.split('\n').map(line));
    }
    let filled = lines.iter().filter(|line| !line.text.is_empty());
    let margin = filled.map(|line| indent(&line.text)).min().unwrap_or(0);
    for line in lines.iter_mut().filter(|line| !line.text.is_empty()) {
        line.text.drain(..margin);
    }
    (lines, macros)
}

/// Removes the column of stars from a `/** ... */` comment.
fn without_stars(text: String) -> String {
    let Some((first, rest)) = text.trim_end().split_once('\n') else { return text };
    let rest: Option<Vec<_>> =
        rest.lines().map(|line| line.strip_prefix(' ')?.trim_start().strip_prefix('*')).collect();
    rest.map_or(text.clone(), |rest| format!("{first}\n{}", rest.join("\n")))
}

/// The text of `include_str!("...")`, so that its sections are sorted like any others.
fn included_file(value: &Expr) -> Option<String> {
    let Expr::Macro(call) = value else { return None };
    call.mac.path.is_ident("include_str").then_some(())?;
    let path: LitStr = call.mac.parse_body().ok()?;
    let source = path.span().unwrap().local_file()?;
    let text = std::fs::read_to_string(source.parent()?.join(path.value())).ok()?;
    // The margin that `///` lines have.
    Some(text.trim_start_matches('\u{feff}').lines().map(|line| format!(" {line}\n")).collect())
}

fn indent(text: &str) -> usize {
    text.len() - text.trim_start_matches([' ', '\t']).len()
}

fn is_fence(text: &str) -> bool {
    text.trim_start().starts_with("```") || text.trim_start().starts_with("~~~")
}

fn expression(text: &str, macros: &[&Expr]) -> Option<TokenStream> {
    let pieces = text.split(PLACEHOLDER).enumerate().map(|(position, piece)| {
        let call = piece.parse().ok().and_then(|index: usize| macros.get(index));
        match call {
            Some(call) if position % 2 == 1 => quote!(#call),
            _ => quote!(#piece),
        }
    });
    (!text.is_empty()).then(|| quote!(::core::concat!(#(#pieces),*)))
}
