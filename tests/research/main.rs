//! Tests of research.
