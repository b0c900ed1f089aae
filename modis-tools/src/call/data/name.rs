//! The portable form of a tool's name, which every provider accepts.

const MAX_PORTABLE: usize = 64;

/// `name` as `[a-zA-Z_][a-zA-Z0-9_-]{0,63}`.
///
/// A name that is too long, or not ASCII, ends in a hash of the whole, so that two of them differ.
/// Conversations that hosts have stored hold these names: the mapping must never change.
pub(crate) fn portable(name: &str) -> String {
    let lead = if name.starts_with(|c: char| c.is_ascii_digit() || c == '-') { "_" } else { "" };
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    if lead.is_empty() && name.len() <= MAX_PORTABLE && name.bytes().all(is_plain) {
        return name.to_owned();
    }
    let plain = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    let mut portable: String = lead.chars().chain(plain).collect();
    if portable.len() > MAX_PORTABLE || !name.is_ascii() {
        let fnv = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        portable.truncate(MAX_PORTABLE - 9);
        portable += &format!("_{:08x}", name.bytes().fold(0x811c_9dc5, fnv));
    }
    portable
}
