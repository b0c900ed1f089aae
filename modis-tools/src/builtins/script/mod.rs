//! `script.run`.

#[allow(dead_code)]
mod declarations;

#[allow(unused_imports)]
pub(crate) use self::declarations::declaration;
