//! The attributes of [modis-tools](https://docs.rs/modis-tools). Depend on that crate, which
//! exports and documents them.
//!
//! A function goes through one stage after another: `syntax` takes it apart, `options` and `docs`
//! read its attributes, `model` describes the tool, `checks` refuses nonsense, and `expansion`
//! writes the code. When a stage fails, the function and its struct are still written, so that
//! one mistake gives one error.

mod checks;
mod docs;
mod expansion;
mod model;
mod options;
mod syntax;
mod types;

use proc_macro::TokenStream;

#[proc_macro_attribute]
pub fn tool(options: TokenStream, item: TokenStream) -> TokenStream {
    expansion::function(options.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn tool_group(options: TokenStream, item: TokenStream) -> TokenStream {
    expansion::group(options.into(), item.into()).into()
}
