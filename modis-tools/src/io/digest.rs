//! Digests, for ids and the names of files.

use sha2::{Digest, Sha256};

/// The SHA-256 of `bytes`, as 64 hex digits.
pub(crate) fn sha256_hex(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
