//! The HTTP proxy through which the command reaches the hosts that the judge allows.

use std::io::{self, Read, Write};
use std::net::{IpAddr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::SharedJudge;

const LARGEST_HEAD: usize = 64 * 1024;
const MOST_HEADERS: usize = 256;

/// Points the command's HTTP clients at the proxy.
pub fn announce(address: SocketAddr, command: &mut Command) {
    let url = format!("http://{address}");
    let settings = [
        ("http_proxy", &*url),
        ("https_proxy", &url),
        ("all_proxy", &url),
        ("no_proxy", "localhost,127.0.0.1,::1"),
    ];
    for (name, value) in settings {
        command.env(name, value).env(name.to_uppercase(), value);
    }
    command.env("NODE_USE_ENV_PROXY", "1");
}

/// Serves in the background for as long as this process lives.
pub fn serve(listener: TcpListener, judge: SharedJudge) -> io::Result<()> {
    let accept = move || {
        for client in listener.incoming().flatten() {
            let judge = judge.clone();
            // Whatever goes wrong, the client sees its connection close.
            let _ = thread::Builder::new().spawn(move || handle(&client, &judge));
        }
    };
    thread::Builder::new().spawn(accept).map(drop)
}

fn handle(mut client: &TcpStream, judge: &SharedJudge) -> io::Result<()> {
    let (head, body) = read_head(client)?;
    let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    let parsed = request.parse(&head).is_ok_and(|status| status.is_complete());
    let (method, url) = (request.method.unwrap_or_default(), request.path.unwrap_or_default());
    let tunnel = method == "CONNECT";
    let Some(target) = Target::parse(url, tunnel).filter(|_| parsed) else {
        return refuse(client, "400 Bad Request", "this proxy takes CONNECT and http:// requests");
    };
    let allowed = judge.lock().connection(&target.host, target.port);
    if let Err(reason) = allowed {
        return refuse(client, "403 Forbidden", &reason);
    }
    let upstream = Upstream::for_target(&target, tunnel);
    let next = upstream.as_ref().map_or(&target, |upstream| &upstream.target);
    let mut server = match TcpStream::connect((next.host.as_str(), next.port)) {
        Ok(server) => server,
        Err(error) => {
            return refuse(client, "502 Bad Gateway", &format!("cannot reach {}: {error}", next.host));
        }
    };
    if tunnel && upstream.is_none() {
        client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")?;
    } else {
        server.write_all(&forwarded_head(&request, &target, upstream.as_ref()))?;
    }
    server.write_all(&body)?;
    relay(client, &server)
}

/// The request as it goes on: for the host that was judged, and the last on its connection.
fn forwarded_head(request: &httparse::Request, target: &Target, upstream: Option<&Upstream>) -> Vec<u8> {
    let method = request.method.unwrap_or_default();
    let Target { authority, path, .. } = target;
    let (url, close) = match (method, upstream) {
        ("CONNECT", _) => (authority.clone(), ""),
        (_, Some(_)) => (format!("http://{authority}{path}"), "Connection: close\r\n"),
        (_, None) => (path.clone(), "Connection: close\r\n"),
    };
    let version = request.version.unwrap_or(1);
    let mut head = format!("{method} {url} HTTP/1.{version}\r\nHost: {authority}\r\n{close}").into_bytes();
    if let Some(credentials) = upstream.and_then(|upstream| upstream.credentials.as_ref()) {
        head.extend(
            format!("Proxy-Authorization: Basic {}\r\n", BASE64_STANDARD.encode(credentials)).bytes(),
        );
    }
    let ours = ["host", "connection", "proxy-connection", "proxy-authorization"];
    for header in
        request.headers.iter().filter(|h| !ours.iter().any(|name| h.name.eq_ignore_ascii_case(name)))
    {
        head.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
    }
    head.extend(b"\r\n");
    head
}

/// The head of a request, and what was read beyond it.
fn read_head(mut client: &TcpStream) -> io::Result<(Vec<u8>, Vec<u8>)> {
    let (mut head, mut block) = (Vec::new(), [0; 4096]);
    loop {
        let read = client.read(&mut block)?;
        head.extend(&block[..read]);
        let end = head.windows(4).position(|window| window == b"\r\n\r\n").map(|at| at + 4);
        if end.is_some() || read == 0 || head.len() > LARGEST_HEAD {
            let body = head.split_off(end.unwrap_or(head.len()));
            return Ok((head, body));
        }
    }
}

fn refuse(mut client: &TcpStream, status: &str, reason: &str) -> io::Result<()> {
    let body = format!("rulekeep: {reason}\n");
    let headers = format!("Content-Type: text/plain\r\nContent-Length: {}\r\nConnection: close", body.len());
    client.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").as_bytes())?;
    client.shutdown(Shutdown::Write)?;
    // Closing with a request's body unread would reset the connection before the reason is seen.
    io::copy(&mut client, &mut io::sink()).map(drop)
}

fn relay(client: &TcpStream, server: &TcpStream) -> io::Result<()> {
    let pour = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = to.set_nodelay(true);
        let _ = io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Write);
    };
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || pour(client, server))?;
        pour(server, client);
        Ok(())
    })
}

/// Where a request goes.
#[derive(Debug, PartialEq)]
struct Target {
    /// Lower case, without brackets or a final dot.
    host: String,
    port: u16,
    authority: String,
    path: String,
}

impl Target {
    fn parse(url: &str, tunnel: bool) -> Option<Self> {
        let rest = if tunnel { url } else { url.strip_prefix("http://")? };
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let (host, port) = match authority.rsplit_once(':') {
            Some((host, port)) if !port.ends_with(']') => (host, port.parse().ok()?),
            _ => (authority, if tunnel { 443 } else { 80 }),
        };
        let host = match host.strip_prefix('[') {
            Some(address) => address.strip_suffix(']')?.parse::<IpAddr>().ok()?.to_string(),
            None if host.is_empty()
                || !host.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._".contains(&b)) =>
            {
                return None;
            }
            None => host.trim_end_matches('.').to_ascii_lowercase(),
        };
        let path = if path.starts_with('/') { path.to_owned() } else { format!("/{path}") };
        Some(Self { host, port, authority: authority.to_owned(), path })
    }
}

/// The proxy that this machine itself must use.
struct Upstream {
    target: Target,
    credentials: Option<Vec<u8>>,
}

impl Upstream {
    fn for_target(target: &Target, tunnel: bool) -> Option<Self> {
        let setting = |name: &str| std::env::var(name).or_else(|_| std::env::var(name.to_uppercase())).ok();
        let host = &target.host;
        let exempt = |entry: &str| {
            let domain = entry.trim().trim_start_matches(['*', '.']);
            entry.trim() == "*"
                || (!domain.is_empty() && (host == domain || host.ends_with(&format!(".{domain}"))))
        };
        let local = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
        if local || setting("no_proxy").is_some_and(|list| list.split(',').any(exempt)) {
            return None;
        }
        let url = setting(if tunnel { "https_proxy" } else { "http_proxy" })?;
        let url = url.strip_prefix("http://").unwrap_or(&url);
        let (credentials, address) =
            url.rsplit_once('@').map_or((None, url), |(user, rest)| (Some(user), rest));
        let credentials = credentials.map(|text| percent_encoding::percent_decode_str(text).collect());
        Some(Self { target: Target::parse(&format!("http://{address}"), false)?, credentials })
    }
}

#[cfg(test)]
mod tests {
    use super::Target;

    fn place(url: &str, tunnel: bool) -> Option<String> {
        Target::parse(url, tunnel).map(|target| format!("{} {} {}", target.host, target.port, target.path))
    }

    #[test]
    fn the_host_that_is_judged_is_the_one_that_is_reached() {
        assert_eq!(place("Example.TEST.:8443", true).unwrap(), "example.test 8443 /");
        assert_eq!(place("http://a.test?x=b.test:1/", false).unwrap(), "a.test 80 /?x=b.test:1/");
        assert_eq!(place("http://[::1]/x", false).unwrap(), "::1 80 /x");
        for unclear in
            ["http://a.test@b.test/", "http://b.test#.a.test/", "http://b.test\\.a.test", "/x", "http://:1"]
        {
            assert_eq!(place(unclear, false), None, "{unclear}");
        }
    }
}
