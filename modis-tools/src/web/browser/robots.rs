//! A site's robots.txt (RFC 9309), with the common `Crawl-delay`.

use std::time::Duration;

use url::{Position, Url};

use crate::io::names;
use crate::web::{Fetcher, WebError, WebErrorKind};

/// What a site calls this crawler in its `User-agent` lines.
const PRODUCT: &str = "modis-tools";
/// How much of the file counts: the least that the RFC allows.
const MAX_BYTES: usize = 500 << 10;

#[derive(Default)]
pub(super) struct Robots {
    /// Each pattern, and whether it allows.
    rules: Vec<(String, bool)>,
    pub(super) delay: Duration,
}

impl Robots {
    /// The rules of the site that `url` is on. A missing file allows all; one that cannot be had
    /// for another reason is an error, since it may forbid all.
    pub(super) async fn fetch(fetcher: &Fetcher, url: &Url) -> Result<Self, WebError> {
        match fetcher.fetch(&format!("{}/robots.txt", url.origin().ascii_serialization())).await {
            Ok(file) => Ok(Self::parse(&file.body[..file.body.len().min(MAX_BYTES)])),
            Err(error) if error.kind() == WebErrorKind::PageHttp && error.status() < Some(500) => {
                Ok(Self::default())
            }
            Err(error) => Err(error
                .kind()
                .because(format!("The site is not crawled without its robots.txt. {error}"))),
        }
    }

    /// The groups that name this crawler or, if none does, those for `*`.
    fn parse(bytes: &[u8]) -> Self {
        let (mut ours, mut anyones) = (None::<Self>, Self::default());
        let (mut is_ours, mut is_anyones, mut has_rules) = (false, false, false);
        for line in encoding_rs::UTF_8.decode(bytes).0.split(['\n', '\r']) {
            let Some((key, value)) = line.split('#').next().and_then(|line| line.split_once(':'))
            else {
                continue;
            };
            let (key, value) = (key.trim().to_ascii_lowercase(), value.trim());
            if key == "user-agent" {
                if std::mem::take(&mut has_rules) {
                    (is_ours, is_anyones) = (false, false);
                }
                is_ours |= value
                    .split(['/', ' '])
                    .next()
                    .is_some_and(|name| name.eq_ignore_ascii_case(PRODUCT));
                is_anyones |= value == "*";
            } else {
                has_rules |= matches!(key.as_str(), "allow" | "disallow" | "crawl-delay");
            }
            if is_ours {
                ours.get_or_insert_default().add(&key, value);
            } else if is_anyones {
                anyones.add(&key, value);
            }
        }
        ours.unwrap_or(anyones)
    }

    fn add(&mut self, key: &str, value: &str) {
        match key {
            "allow" | "disallow" if !value.is_empty() => {
                self.rules.push((normalized(value), key == "allow"))
            }
            "crawl-delay" => {
                let delay = crate::io::net::seconds(value);
                self.delay = self.delay.max(delay.unwrap_or_default());
            }
            _ => {}
        }
    }

    /// The longest pattern that matches decides, and of two such the one that allows.
    pub(super) fn allows(&self, url: &Url) -> bool {
        let path = normalized(&url[Position::BeforePath..Position::AfterQuery]);
        let matching = self.rules.iter().filter(|(pattern, _)| matches(pattern, &path));
        matching
            .max_by_key(|(pattern, allows)| (pattern.len(), *allows))
            .is_none_or(|(_, allows)| *allows)
    }
}

/// `*` stands for any text, and a `$` at the end for the path's end.
fn matches(pattern: &str, path: &str) -> bool {
    match pattern.strip_suffix('$') {
        Some(whole) => names::matches(whole, path),
        None => names::matches(&format!("{pattern}*"), path),
    }
}

/// One spelling for comparing: unreserved characters plain, and escapes in capitals.
fn normalized(text: &str) -> String {
    let (mut result, mut at) = (String::new(), 0);
    while let Some(&plain) = text.as_bytes().get(at) {
        let digits = text.get(at + 1..at + 3).filter(|_| plain == b'%');
        let escaped = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        let byte = escaped.unwrap_or(plain);
        if byte.is_ascii_alphanumeric()
            || b"-._~".contains(&byte)
            || (escaped.is_none() && byte.is_ascii_graphic())
        {
            result.push(byte.into());
        } else {
            result += &format!("%{byte:02X}");
        }
        at += if escaped.is_some() { 3 } else { 1 };
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(robots: &str, path: &str) -> bool {
        Robots::parse(robots.as_bytes())
            .allows(&Url::parse(&format!("https://example.com{path}")).unwrap())
    }

    #[test]
    fn patterns_match_as_the_rfc_says() {
        let robots = "\u{feff}User-agent: *\r\nDisallow: /a # why\nAllow: /a/open\nDisallow: /*.pdf$\n\
                      Disallow: /tie\nAllow: /tie\nDisallow: /*?*sid=\nDisallow: /é\nDisallow: /%7Ex\nDisallow:";
        for path in ["/", "/a/open/1", "/b.pdf.html", "/tie", "/p?id=1", "/A"] {
            assert!(allows(robots, path), "{path}");
        }
        for path in ["/a", "/abc", "/%61", "/b/c.pdf", "/p?x=1&sid=2", "/%c3%a9", "/~x"] {
            assert!(!allows(robots, path), "{path}");
        }
    }

    #[test]
    fn a_file_in_utf_16_is_obeyed() {
        let units = "\u{feff}User-agent: *\r\nDisallow: /".encode_utf16();
        let robots = Robots::parse(&units.flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        assert!(!robots.allows(&Url::parse("https://example.com/a").unwrap()));
    }

    #[test]
    fn our_own_groups_replace_the_general_one() {
        let robots = "User-agent: *\nDisallow: /\n\nUser-agent: other\nUser-agent: MODIS-Tools/1\nDisallow: /x\n\
                      User-agent: third\nDisallow: /y\nUser-agent: modis-tools\nDisallow: /z\nCrawl-delay: 1.5";
        assert_eq!(["/x", "/y", "/z"].map(|path| allows(robots, path)), [false, true, false]);
        assert_eq!(Robots::parse(robots.as_bytes()).delay, Duration::from_millis(1500));
        assert!(allows("User-agent: *\nDisallow: /\nUser-agent: modis-tools\nDisallow:", "/"));
    }
}
