//! The webfetch tools.
