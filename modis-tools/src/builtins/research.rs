//! The research tools.
