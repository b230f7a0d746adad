//! Host names in `network_egress` and `network_forbidden`.

use crate::document::Problem;

use crate::glob::wildcard_matches;

/// The host of an entry as people write it: `https://PyPI.org:443/simple` is `pypi.org`.
pub fn of_entry(entry: &str) -> String {
    let rest = entry.trim().split_once("://").map_or(entry.trim(), |(_, rest)| rest);
    let authority = rest.split('/').next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    let host = match host.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next().unwrap_or_default(),
        None if host.matches(':').count() == 1 => host.split(':').next().unwrap_or_default(),
        None => host,
    };
    host.trim_end_matches('.').to_ascii_lowercase()
}

/// Whether a list permits the host. `example.com` is that host alone, `*.example.com` its
/// subdomains, and `.example.com` both.
pub fn is_listed(entries: &[String], host: &str) -> bool {
    let host = of_entry(host);
    let is_localhost = |name: &str| matches!(name, "localhost" | "127.0.0.1" | "::1");
    entries.iter().map(|entry| of_entry(entry)).any(|entry| match entry.strip_prefix('.') {
        _ if is_localhost(&entry) => is_localhost(&host),
        Some(domain) => host == domain || host.ends_with(&entry),
        None => wildcard_matches(&entry, &host, false),
    })
}

/// Whether the host is this machine, which no rule about the network concerns.
pub fn is_loopback(host: &str) -> bool {
    let host = of_entry(host);
    host == "localhost"
        || host.ends_with(".localhost")
        || host
            .parse::<std::net::IpAddr>()
            .is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}

/// Refuses an entry that could match no host.
pub(crate) fn validate<'a>(entries: impl IntoIterator<Item = &'a String>) -> Result<(), Problem> {
    let is_wrong = |entry: &&String| entry.trim().contains([' ', ',']) || of_entry(entry).is_empty();
    entries.into_iter().find(is_wrong).map_or(Ok(()), |entry| {
        let help = "List one host in each item, as in `[pypi.org, \"*.github.com\"]`.";
        Err(Problem::new(format!("`{entry}` is not a host name"), help).near(entry))
    })
}
