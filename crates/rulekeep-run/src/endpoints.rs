//! Hosts that the command may reach whatever the contract says, such as its model's.

use std::fmt;
use std::net::IpAddr;

use rulekeep_core::host_name;

/// A host or a pattern of hosts, on one port or on all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    host: String,
    port: Option<u16>,
}

impl Endpoint {
    /// Reads `host`, `host:port` or a URL. A URL has a port even where it spells none.
    pub fn parse(entry: &str) -> Self {
        let (scheme, rest) = entry.trim().split_once("://").unwrap_or(("", entry.trim()));
        let authority = rest.split('/').next().unwrap_or_default();
        let spelled = authority.rsplit_once(':').filter(|_| authority.parse::<IpAddr>().is_err());
        let implied = [("http", 80), ("https", 443)].into_iter().find(|(known, _)| *known == scheme);
        let port = spelled.and_then(|(_, port)| port.parse().ok()).or(implied.map(|(_, port)| port));
        Self { host: host_name::of_entry(entry), port }
    }

    pub fn covers(&self, host: &str, port: u16) -> bool {
        self.port.is_none_or(|own| own == port)
            && host_name::is_listed(std::slice::from_ref(&self.host), host)
    }

    pub fn is_address(&self) -> bool {
        is_address(&self.host)
    }
}

/// Whether programs reach the host without a proxy.
pub fn is_address(entry: &str) -> bool {
    host_name::is_loopback(entry) || host_name::of_entry(entry).parse::<IpAddr>().is_ok()
}

impl fmt::Display for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.port {
            None | Some(443) => write!(out, "{}", self.host),
            Some(port) if self.host.contains(':') => write!(out, "[{}]:{port}", self.host),
            Some(port) => write!(out, "{}:{port}", self.host),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Endpoint;

    #[test]
    fn a_port_narrows_an_endpoint() {
        let covers = |entry, host, port| Endpoint::parse(entry).covers(host, port);
        assert!(covers("*.a.test", "x.a.test", 1) && covers("::1", "::1", 9) && covers("[::1]:9", "::1", 9));
        assert!(covers("https://u:p@A.test/v1", "a.test", 443) && !covers("https://a.test/v1", "a.test", 22));
        assert!(
            covers("http://localhost:81/v1", "127.0.0.1", 81) && !covers("localhost:81", "127.0.0.1", 82)
        );
    }
}
