//! The file_search tools.
