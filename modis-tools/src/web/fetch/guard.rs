//! Which addresses a model's URLs may reach: public ones, and those that the host allows.

use std::net::{IpAddr, SocketAddr};

use url::{Host, Url};

use super::addresses::is_public;
use crate::web::urls::is_within;
use crate::web::{WebError, WebErrorKind};

#[derive(Clone, Debug)]
enum Hosts {
    Name(String),
    Under(String),
    Addresses(ipnet::IpNet),
}

/// Hosts that are allowed, on one port or on all.
#[derive(Clone, Debug)]
struct Rule(Hosts, Option<u16>);

impl Rule {
    fn parse(text: &str) -> Option<Self> {
        if text.contains('/') {
            return Some(Self(Hosts::Addresses(text.parse().ok()?), None));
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
            (Target::Address(address), None) => Hosts::Addresses(address.into()),
            (Target::Address(_), Some(_)) => return None,
        };
        Some(Self(hosts, port))
    }

    fn covers(&self, target: &Target, port: u16) -> bool {
        let covers_host = match (&self.0, target) {
            (Hosts::Name(allowed), Target::Name(name)) => allowed == name,
            (Hosts::Under(domain), Target::Name(name)) => is_within(name, domain),
            (Hosts::Addresses(range), Target::Address(address)) => range.contains(address),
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

    fn permits(&self, address: SocketAddr) -> bool {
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

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    fn permits(guard: &AddressGuard, address: &str, port: u16) -> bool {
        guard.permits(SocketAddr::new(address.parse().unwrap(), port))
    }

    #[test]
    fn only_public_addresses_are_permitted() {
        let refused = "0.0.0.0 0.1.2.3 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 127.9.9.9 \
            169.254.0.1 172.16.0.0 172.31.255.255 192.0.0.8 192.0.2.1 192.168.1.1 198.19.0.1 203.0.113.5 224.0.0.1 \
            240.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 fc00::1 \
            fd12::1 fe80::1 fec0::1 ff02::1 2001::1 2001:db8::1 2002:a00:1::1";
        let public = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 192.169.0.0 \
            223.255.255.255 ::ffff:11.0.0.0 64:ff9b::11.0.0.0 2001:200::1 2a00::1";
        for address in refused.split_whitespace() {
            assert!(!permits(&AddressGuard::default(), address, 80), "{address}");
        }
        for address in public.split_whitespace() {
            assert!(permits(&AddressGuard::default(), address, 80), "{address}");
        }
    }

    #[test]
    fn an_address_is_judged_alike_in_both_families() {
        let guard = AddressGuard::default();
        for address in (0..=u32::MAX).step_by(65_521).map(Ipv4Addr::from_bits) {
            let verdict = guard.permits((address, 80).into());
            assert_eq!(verdict, guard.permits((address.to_ipv6_mapped(), 80).into()), "{address}");
            let is_special = address.is_private()
                || address.is_loopback()
                || address.is_link_local()
                || address.is_multicast();
            assert!(!(verdict && is_special), "{address}");
        }
    }

    #[test]
    fn an_allowance_covers_what_it_names_and_no_more() {
        let mut guard = AddressGuard::default();
        for host in ["10.1.0.0/16", "192.168.0.7:8080", "fd00::7", "[fd00::8]:81"] {
            guard.allow(host).unwrap();
        }
        for (address, port, expected) in [
            ("10.1.255.255", 1, true),
            ("10.2.0.0", 1, false),
            ("192.168.0.7", 8080, true),
            ("192.168.0.7", 8081, false),
            ("fd00::7", 5, true),
            ("fd00::8", 81, true),
            ("fd00::8", 82, false),
        ] {
            assert_eq!(permits(&guard, address, port), expected, "{address} {port}");
        }
    }
}
