//! Programs that reach other machines.

use super::{Call, Exit, unknown_program};
use crate::eval::Reader;
use crate::holes::HOLE;
use crate::view::{base_name, join};

const CURL: &str = "o|output= O|remote-name remote-name-all output-dir= J|remote-header-name K|config= T|upload-file= \
    d|data-ascii|data-binary|data-urlencode|json|data= data-raw= F|form= H|header= X|request= u|user= A|user-agent= \
    e|referer= b|cookie= c|cookie-jar= D|dump-header= trace|trace-ascii|stderr|etag-save|log= x|proxy= m|max-time= \
    w|write-out= r|range= E|cert= C|continue-at= url= connect-timeout= retry= retry-delay= retry-max-time= resolve= \
    connect-to= cacert= key= max-redirs= proto= unix-socket= noproxy= limit-rate= oauth2-bearer= form-string= \
    url-query= I|head interface= y= Y= z= U= P= Q= t=";

const WGET: &str = "O|output-document= P|directory-prefix= o|a|append-output|output-file= i|input-file= spider \
    r|m|p|x|mirror|recursive content-disposition post-file= body-file= post-data= header= U|user-agent= t|tries= \
    T|timeout= waitretry= user= password= method= e|execute= l|level= A= R= w=";

/// The last part of a URL's path.
fn remote_name(url: &str) -> Option<&str> {
    let path = url.split(['?', '#']).next()?.rsplit("://").next()?.split_once('/')?.1;
    (!path.is_empty() && !path.ends_with('/')).then(|| base_name(path))
}

fn reach(reader: &mut Reader, url: &str) {
    match url.strip_prefix("file://") {
        Some(file) => reader.read_file(file),
        None => reader.network(Some(url)),
    }
}

pub fn curl(reader: &mut Reader, call: &Call) -> Exit {
    let (options, mut urls) = call.parse(CURL);
    urls.extend(options.values("url"));
    // The value of an option that we do not know is not a host.
    let has_scheme = urls.iter().any(|url| url.contains("://"));
    urls.retain(|url| {
        !has_scheme
            || url.contains("://")
            || options.flags.iter().all(|flag| flag.listed || flag.name.len() == 1)
    });
    urls.iter().copied().chain(options.values("proxy")).for_each(|url| reach(reader, url));
    let sent =
        options.values("data").chain(options.values("header")).filter_map(|value| value.strip_prefix('@'));
    let attached = options
        .values("form")
        .filter_map(|field| field.split_once('=')?.1.strip_prefix(['@', '<'])?.split(';').next());
    sent.chain(attached).chain(options.values("upload-file")).for_each(|file| reader.read_file(file));
    let folder = options.value("output-dir").unwrap_or("");
    let named = urls.iter().filter(|_| options.has("remote-name remote-name-all")).map(|url| {
        match options.has("remote-header-name") {
            true => HOLE,
            false => remote_name(url).unwrap_or(HOLE),
        }
    });
    for file in options.values("output").chain(named).filter(|file| *file != "-") {
        reader.write_unknown(&join(folder, file));
    }
    let logs = ["cookie-jar", "dump-header", "log"].into_iter().flat_map(|name| options.values(name));
    logs.filter(|file| *file != "-").for_each(|file| reader.write_unknown(file));
    if options.has("config") || call.has_open_argument() {
        // The value of an option names no host.
        if options.has("config")
            || options.operands.iter().any(|at| call.args[*at].starts_with(crate::holes::is_hole))
        {
            reader.network(None);
        }
        reader.recheck("not all arguments of `curl` are known");
    }
    Exit::unsure()
}

pub fn wget(reader: &mut Reader, call: &Call) -> Exit {
    let (options, urls) = call.parse(WGET);
    urls.iter().for_each(|url| reach(reader, url));
    options.values("post-file").chain(options.values("body-file")).for_each(|file| reader.read_file(file));
    if options.has("input-file") {
        reader.network(None);
    }
    let folder = options.value("directory-prefix").unwrap_or("");
    let files: Vec<_> = match options.value("output-document") {
        _ if options.has("spider") => Vec::new(),
        Some(file) => vec![file.to_owned()],
        None if options.has("recursive input-file content-disposition") => vec![join(folder, HOLE)],
        None => urls.iter().map(|url| join(folder, remote_name(url).unwrap_or("index.html"))).collect(),
    };
    for file in
        files.iter().map(String::as_str).chain(options.values("output-file")).filter(|file| *file != "-")
    {
        // Without `-O`, wget picks another name rather than overwrite.
        let is_taken = !options.has("output-document") && reader.kind(file, false).is_some();
        reader.write_unknown(&if is_taken { format!("{file}.{HOLE}") } else { file.to_owned() });
    }
    Exit::unsure()
}

pub fn connect(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse(match call.name {
        "ssh" | "sftp" => "+ p= P= i= l= o= F= J= L= R= D= b= c= E= S= W=",
        "ping" => "c= W= w= i= s= t= I=",
        "nc" | "ncat" | "netcat" => "w= p= s= q= x= l|listen",
        _ => "t= p=",
    });
    if !options.has("listen") && (!operands.is_empty() || call.has_open_argument()) {
        reader.network(operands.into_iter().find(|operand| !operand.starts_with(['+', '@'])));
    }
    if matches!(call.name, "sftp" | "ftp") { unknown_program(reader, call.name) } else { Exit::unsure() }
}

/// Clients of a service, whose host is mostly in their settings.
pub fn client(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse("R|repo= n|namespace= context= profile= region=");
    let words = (operands.first().copied().unwrap_or(""), operands.get(1).copied().unwrap_or(""));
    match call.name {
        "http" | "https" => {
            reader.network(operands.iter().copied().find(|word| !word.chars().all(char::is_uppercase)))
        }
        "docker" if !matches!(words.0, "pull" | "push" | "login" | "search") => {}
        _ if options.has("help client version") || matches!(words.0, "config" | "configure" | "help") => {}
        _ => reader.network(None),
    }
    let writes_nothing = match (call.name, words) {
        ("gh", ("api" | "search" | "status", _)) => true,
        ("gh", ("pr" | "issue" | "run" | "repo" | "release" | "auth" | "workflow", action)) => {
            matches!(
                action,
                "list" | "view" | "status" | "diff" | "checks" | "comment" | "edit" | "review" | "watch"
            )
        }
        ("kubectl", (action, _)) => matches!(action, "get" | "describe" | "logs" | "top" | "version"),
        ("docker", (action, _)) => {
            matches!(action, "ps" | "images" | "logs" | "inspect" | "version" | "info" | "pull" | "push")
        }
        _ => false,
    };
    if writes_nothing { Exit::unsure() } else { unknown_program(reader, call.name) }
}
