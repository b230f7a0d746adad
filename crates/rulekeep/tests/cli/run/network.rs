use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixListener;

use super::{BOTH_WAYS, User};

/// `direct HOST PORT` and `proxied URL` each print the reply to one request.
const CLIENT: &str = r#"
    ask() { (exec 5<>/dev/tcp/$1/$2 && printf "$3" >&5 && cat <&5) 2>&1; }
    direct() { ask $1 $2 'GET /direct HTTP/1.0\r\n\r\n'; }
    proxied() { ask 127.0.0.1 ${http_proxy##*:} "GET $1 HTTP/1.1\r\nHost: other.test\r\n\r\n"; }
    tunnel() { ask 127.0.0.1 ${https_proxy##*:} "CONNECT $1 HTTP/1.1\r\n\r\nGET /tunnel HTTP/1.0\r\n\r\n"; }
"#;

/// A loopback server that answers with the head of the request.
fn echo_server() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let _ = writeln!(stream, "HTTP/1.0 200 OK\r\n\r\nserved {}", head.join(" | "));
        }
    });
    port
}

#[test]
fn only_listed_hosts_are_reached() {
    let user = User::taskboard("contract: {network_egress: [listed.test]}");
    needs!(user, "network");
    let (port, upstream) = (echo_server(), echo_server());
    // The test's server stands in for the proxy of a company, so no name is ever looked up.
    let script = format!(
        "{CLIENT} proxied http://listed.test/a; proxied http://unlisted.test/b; tunnel unlisted.test:443
        direct 127.0.0.1 {port}; proxied http://localhost:{port}/c; echo > /dev/udp/127.0.0.1/{port}; true"
    );
    for flags in BOTH_WAYS {
        let mut command = user.confined(flags, &script);
        command.envs(
            ["http_proxy", "https_proxy"].map(|name| (name, format!("http://a:b@127.0.0.1:{upstream}"))),
        );
        let ran = crate::support::Ran::of(&mut command, b"").exits(0);
        ran.says("served GET http://listed.test/a HTTP/1.1 | Host: listed.test | Connection: close | Proxy-Authorization: Basic YTpi");
        ran.says("403 Forbidden").says("allows only these hosts").says("refused: reaches unlisted.test");
        assert_eq!(ran.stdout.matches("served").count(), 1, "{}", ran.stdout);
    }
}

#[test]
fn the_models_endpoint_is_open_and_named() {
    let user = User::taskboard("contract: {network_egress: []}");
    needs!(user, "network");
    let (model, other) = (echo_server(), echo_server());
    let script = format!(
        "{CLIENT} direct localhost {model}; tunnel localhost:{model}; direct 127.0.0.1 {other}; true"
    );
    let mut command = user.confined("--agent claude", &script);
    let ran =
        crate::support::Ran::of(command.env("ANTHROPIC_BASE_URL", format!("http://127.0.0.1:{model}")), b"")
            .exits(0);
    ran.says(&format!("network (also open: 127.0.0.1:{model})"))
        .says("served GET /tunnel")
        .says("refused: reaches 127.0.0.1");
    assert_eq!(ran.stdout.matches("served").count(), 2, "{}", ran.stdout);
}

#[test]
fn a_ban_on_some_hosts_leaves_the_network_open_and_says_so() {
    let user = User::taskboard(
        "rules: [{id: ban, text: Not there, check: {network_forbidden: {hosts: [localhost]}}}]",
    );
    needs!(user, "files");
    let port = echo_server();
    let ran =
        user.run(&format!("{CLIENT} proxied http://localhost:{port}/; direct 127.0.0.1 {port}")).exits(0);
    ran.says("403 Forbidden")
        .says("Not there")
        .says("served GET /direct")
        .says("only programs that use the proxy");
}

#[test]
fn a_services_socket_is_closed_unless_it_is_named() {
    let user = User::taskboard("version: 1");
    needs!(user, "services");
    let socket = user.repo.home.join("service");
    let listener = UnixListener::bind(&socket).unwrap();
    listener.set_nonblocking(true).unwrap();
    user.repo.sh("chmod 777 ~/service").exits(0);
    // Of git and bash, only this command talks to a unix socket. It waits for the other end to close.
    let knock = "git credential-cache --socket ~/service exit";
    for flags in ["", "--offline", "--offline --no-namespaces"] {
        user.run_with(flags, knock).says("Permission denied");
        assert!(listener.accept().is_err());
    }
    listener.set_nonblocking(false).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| std::io::read_to_string(listener.accept().unwrap().0));
        user.run_with("--write ~/service", knock).exits(0);
    });
}
