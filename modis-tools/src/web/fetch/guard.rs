//! Which addresses a model's URLs may reach: public ones, and those that the host allows.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use url::{Host, Url};

use crate::web::urls::is_within;
use crate::web::{WebError, WebErrorKind};

/// The IPv4 ranges that are not the public internet, from IANA's special-purpose registry.
const SPECIAL_V4: [Range; 15] = [
    v4([0, 0, 0, 0], 8),        // this network
    v4([10, 0, 0, 0], 8),       // private
    v4([100, 64, 0, 0], 10),    // carrier-grade NAT
    v4([127, 0, 0, 0], 8),      // loopback
    v4([168, 63, 129, 16], 32), // not in the registry: Azure's host agent
    v4([169, 254, 0, 0], 16),   // link-local, with the clouds' metadata services
    v4([172, 16, 0, 0], 12),    // private
    v4([192, 0, 0, 0], 24),     // protocol assignments
    v4([192, 0, 2, 0], 24),     // documentation
    v4([192, 88, 99, 0], 24),   // 6to4 relays
    v4([192, 168, 0, 0], 16),   // private
    v4([198, 18, 0, 0], 15),    // benchmarking
    v4([198, 51, 100, 0], 24),  // documentation
    v4([203, 0, 113, 0], 24),   // documentation
    v4([224, 0, 0, 0], 3),      // multicast, reserved and broadcast
];
const GLOBAL_V6: Range = v6(0x2000, 0, 3);
const SPECIAL_V6: [Range; 4] = [
    v6(0x2001, 0, 23),     // protocol assignments, with Teredo
    v6(0x2001, 0xdb8, 32), // documentation
    v6(0x2002, 0, 16),     // 6to4, which can wrap a private address
    v6(0x3fff, 0, 20),     // documentation
];
/// A gateway passes these on to the IPv4 address in their last four bytes.
const NAT64: Range = v6(0x64, 0xff9b, 96);

/// The addresses that share their first `bits` with `start`.
#[derive(Clone, Copy, Debug)]
struct Range {
    start: IpAddr,
    bits: u32,
}

const fn v4([a, b, c, d]: [u8; 4], bits: u32) -> Range {
    Range { start: IpAddr::V4(Ipv4Addr::new(a, b, c, d)), bits }
}

const fn v6(a: u16, b: u16, bits: u32) -> Range {
    Range { start: IpAddr::V6(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0)), bits }
}

impl Range {
    fn of(start: IpAddr) -> Self {
        Self { start, bits: if start.is_ipv4() { 32 } else { 128 } }
    }

    fn contains(&self, address: IpAddr) -> bool {
        let shared = match (self.start, address) {
            (IpAddr::V4(a), IpAddr::V4(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
            (IpAddr::V6(a), IpAddr::V6(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros(),
            _ => return false,
        };
        shared >= self.bits
    }
}

fn is_public(address: IpAddr) -> bool {
    let is_in = |ranges: &[Range]| ranges.iter().any(|range| range.contains(address));
    match address {
        IpAddr::V4(_) => !is_in(&SPECIAL_V4),
        IpAddr::V6(v6) if NAT64.contains(address) => {
            is_public(Ipv4Addr::from_bits(v6.to_bits() as u32).into())
        }
        IpAddr::V6(_) => GLOBAL_V6.contains(address) && !is_in(&SPECIAL_V6),
    }
}

#[derive(Clone, Debug)]
enum Hosts {
    Name(String),
    Under(String),
    Addresses(Range),
}

/// Hosts that are allowed, on one port or on all.
#[derive(Clone, Debug)]
struct Rule(Hosts, Option<u16>);

impl Rule {
    fn parse(text: &str) -> Option<Self> {
        if let Some((start, bits)) = text.split_once('/') {
            let (range, bits) = (Range::of(start.parse().ok()?), bits.parse().ok()?);
            let hosts = Hosts::Addresses(Range { bits, ..range });
            return (bits <= range.bits).then_some(Self(hosts, None));
        }
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if parse_host(text).is_none() => (host, Some(port.parse().ok()?)),
            _ => (text, None),
        };
        let under = host.strip_prefix("*.");
        let hosts = match (parse_host(under.unwrap_or(host))?, under) {
            (Target::Name(name), _) if name.contains(['*', ',']) => return None,
            (Target::Name(name), Some(_)) => Hosts::Under(name),
            (Target::Name(name), None) => Hosts::Name(name),
            (Target::Address(address), None) => Hosts::Addresses(Range::of(address)),
            (Target::Address(_), Some(_)) => return None,
        };
        Some(Self(hosts, port))
    }

    fn covers(&self, target: &Target, port: u16) -> bool {
        let covers_host = match (&self.0, target) {
            (Hosts::Name(allowed), Target::Name(name)) => allowed == name,
            (Hosts::Under(domain), Target::Name(name)) => is_within(name, domain),
            (Hosts::Addresses(range), Target::Address(address)) => range.contains(*address),
            _ => false,
        };
        covers_host && self.1.is_none_or(|allowed| allowed == port)
    }
}

enum Target {
    Name(String),
    Address(IpAddr),
}

/// Reads a host as a URL's is read, so `0x7f.1` and `::ffff:7f00:1` are both 127.0.0.1.
fn parse_host(host: &str) -> Option<Target> {
    let bare_v6 = host.parse().map(Host::Ipv6);
    Some(match bare_v6.or_else(|_| Host::parse(host)).ok()? {
        Host::Domain(name) => Target::Name(name.trim_end_matches('.').to_owned()),
        Host::Ipv4(address) => Target::Address(address.into()),
        Host::Ipv6(address) => Target::Address(address.to_canonical()),
    })
}

/// Resolves hosts, and keeps back the addresses that may not be reached.
#[derive(Clone, Debug, Default)]
pub(crate) struct AddressGuard {
    allowed: Vec<Rule>,
}

impl AddressGuard {
    pub(super) fn allow(&mut self, host: &str) -> Result<(), WebError> {
        let rule = Rule::parse(host.trim()).ok_or_else(|| {
            WebErrorKind::InvalidUrl.because(format!(
                "`{host}` is not a host. Write a name, `*.name`, an address, one of those with \
                 `:port`, or a range such as `10.0.0.0/8`."
            ))
        })?;
        self.allowed.push(rule);
        Ok(())
    }

    fn is_allowed(&self, target: &Target, port: u16) -> bool {
        self.allowed.iter().any(|rule| rule.covers(target, port))
    }

    pub(super) fn permits(&self, address: SocketAddr) -> bool {
        let ip = address.ip().to_canonical();
        is_public(ip) || self.is_allowed(&Target::Address(ip), address.port())
    }

    /// Whether `url` is plainly not on the public internet, so no outside service should see it.
    pub(crate) fn is_internal(&self, url: &Url) -> bool {
        let (host, port) = host_and_port(url);
        parse_host(host).is_none_or(|target| {
            let is_local = match &target {
                Target::Address(address) => !is_public(*address),
                Target::Name(name) => {
                    let local_domains = ["localhost", "local", "internal"];
                    !name.contains('.')
                        || local_domains.iter().any(|domain| is_within(name, domain))
                }
            };
            is_local || self.is_allowed(&target, port)
        })
    }

    pub(crate) async fn resolve_url(&self, url: &Url) -> Result<Vec<SocketAddr>, WebError> {
        let (host, port) = host_and_port(url);
        self.resolve(host, port).await
    }

    /// The addresses of `host` that may be reached: at least one.
    ///
    /// Connect to exactly these. Resolving the name again could give another answer.
    pub(crate) async fn resolve(&self, host: &str, port: u16) -> Result<Vec<SocketAddr>, WebError> {
        let not_a_host = || WebErrorKind::InvalidUrl.because(format!("`{host}` is not a host."));
        let target = parse_host(host).ok_or_else(not_a_host)?;
        let mut addresses = match &target {
            Target::Address(address) => vec![SocketAddr::new(*address, port)],
            Target::Name(name) => look_up(name, port).await?,
        };
        if !self.is_allowed(&target, port) {
            addresses.retain(|&address| self.permits(address));
        }
        if addresses.is_empty() {
            return Err(WebErrorKind::UnsafeUrl.because(format!(
                "{host} (port {port}) is a loopback, private or reserved address, which the host \
                 application has not allowed."
            )));
        }
        Ok(addresses)
    }
}

fn host_and_port(url: &Url) -> (&str, u16) {
    (url.host_str().unwrap_or(""), url.port_or_known_default().unwrap_or(0))
}

async fn look_up(name: &str, port: u16) -> Result<Vec<SocketAddr>, WebError> {
    let unknown = |error| WebErrorKind::Network.because(format!("Cannot resolve {name}: {error}"));
    Ok(tokio::net::lookup_host((name, port)).await.map_err(unknown)?.collect())
}
