//! The Rust samples and the examples of the last release, compiled against today's library.

include!(concat!(env!("OUT_DIR"), "/samples.rs"));
