//! Characters that a server cuts in two.
//!
//! JSON escapes an emoji as two surrogates. A server that counts in UTF-16 can end one event with the
//! first and start the next with the second, and neither is then valid JSON.

/// The first half of a character, until its second comes.
#[derive(Default)]
pub(super) struct Halves(Option<Vec<u8>>);

impl Halves {
    /// The JSON with a lone first half held back, and put before the lone second half that follows.
    pub(super) fn mend(&mut self, mut json: &[u8]) -> Vec<u8> {
        let mut mended = Vec::with_capacity(json.len() + 6);
        while let Some(byte) = json.first() {
            let length = match (unit(json), json.get(6..).and_then(unit)) {
                (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => 12,
                (Some(half @ 0xD800..0xE000), _) => {
                    let (escape, rest) = json.split_at(6);
                    if half < 0xDC00 && rest.starts_with(b"\"") {
                        self.0 = Some(escape.to_vec());
                    } else if let Some(first) = self.0.take().filter(|_| half >= 0xDC00) {
                        mended.extend([&first[..], escape].concat());
                    } else {
                        mended.extend(br"\ufffd");
                    }
                    json = rest;
                    continue;
                }
                _ if *byte == b'\\' => json.len().min(2),
                _ => 1,
            };
            mended.extend(&json[..length]);
            json = &json[length..];
        }
        mended
    }
}

/// The UTF-16 unit whose escape `json` starts with.
fn unit(json: &[u8]) -> Option<u16> {
    let digits = std::str::from_utf8(json.strip_prefix(br"\u")?.get(..4)?).ok()?;
    u16::from_str_radix(digits, 16).ok()
}
