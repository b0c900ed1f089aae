//! The python tools.
