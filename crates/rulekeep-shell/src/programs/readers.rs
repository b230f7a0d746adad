//! Programs that change no file, or only the one that an option names.

use rulekeep_core::intent::Tree;

use super::{Call, Exit};
use crate::eval::Reader;

/// Programs that neither write files nor show what is in them.
pub fn is_inert(name: &str) -> bool {
    matches!(
        name,
        "which"
            | "whereis"
            | "type"
            | "whoami"
            | "id"
            | "groups"
            | "hostname"
            | "uname"
            | "arch"
            | "nproc"
            | "date"
            | "cal"
            | "uptime"
            | "printenv"
            | "locale"
            | "tty"
            | "tput"
            | "stty"
            | "stat"
            | "du"
            | "df"
            | "free"
            | "ps"
            | "pgrep"
            | "pidof"
            | "lsof"
            | "ss"
            | "netstat"
            | "top"
            | "jobs"
            | "kill"
            | "pkill"
            | "killall"
            | "expr"
            | "bc"
            | "yes"
            | "getconf"
            | "getent"
            | "lscpu"
            | "lsblk"
            | "lsattr"
            | "getfacl"
            | "ulimit"
            | "umask"
            | "alias"
            | "dirs"
            | "help"
            | "man"
            | "eza"
            | "exa"
            | "uuidgen"
            | "numfmt"
            | "factor"
            | "envsubst"
            | "pbcopy"
            | "pbpaste"
            | "sw_vers"
            | "lsb_release"
            | "nvidia-smi"
            | "file"
            | "times"
            | "compgen"
            | "tokei"
    )
}

/// The options of a program that reads its operands, and how many operands come before the files.
/// The option `output` names a file that it writes.
pub fn layout(name: &str) -> Option<(&'static str, usize)> {
    Some(match name {
        "less" | "more" | "strings" | "cmp" | "comm" | "zcat" | "bzcat" | "xzcat" | "zless" | "cksum"
        | "md5" => ("", 0),
        "md5sum" | "sha1sum" | "sha224sum" | "sha256sum" | "sha384sum" | "sha512sum" | "b2sum" | "sum" => {
            ("", 0)
        }
        "shasum" => ("a|algorithm=", 0),
        "nl" => ("b= n= s= w= v= i=", 0),
        "od" | "hexdump" | "hd" => ("A= t= j= N= n= s= e=", 0),
        "xxd" => ("- c= g= l= s=", 0),
        "base32" => ("w|wrap=", 0),
        "fold" | "fmt" | "expand" | "unexpand" | "pr" => ("w|width=", 0),
        "paste" => ("d|delimiters=", 0),
        "join" => ("t= 1= 2= j= a= v= e= o=", 0),
        "column" => ("s= o= c= N=", 0),
        "bat" | "batcat" => ("l|language= r|line-range= style= theme=", 0),
        "diff" | "colordiff" => ("r|recursive U= C= W= x|exclude= I= L|label=", 0),
        "iconv" => ("f|from-code= t|to-code= o|output=", 0),
        "shuf" => ("n= i= o|output=", 0),
        "tree" => ("L= I= P= o|output=", usize::MAX),
        "zgrep" => ("A= B= C= m=", 1),
        "jq" => ("arg= argjson= slurpfile= rawfile= indent= f|from-file", 1),
        "shellcheck" => ("e|exclude= f|format= s|shell= S|severity=", 0),
        _ => return None,
    })
}

pub fn read(reader: &mut Reader, call: &Call) -> Exit {
    let (spec, skipped) = layout(call.name).unwrap_or(("", 0));
    let (options, operands) = call.parse(spec);
    // jq's `--arg name value` takes two words.
    let is_second_value =
        |at: usize| options.flags.iter().any(|flag| flag.at + 1 == at && flag.name.starts_with("arg"));
    let files = operands
        .iter()
        .zip(&options.operands)
        .filter(|(_, at)| !is_second_value(**at))
        .map(|(file, _)| *file);
    let mut files: Vec<_> = files.skip(skipped).collect();
    let target = if call.name == "xxd" && files.len() == 2 { files.pop() } else { options.value("output") };
    for file in files {
        let exclude = options.values("exclude").map(str::to_owned).collect();
        let tree = (call.name.ends_with("diff") && reader.is_folder(file))
            .then(|| Tree { exclude, ..Tree::default() });
        reader.read_tree(file, tree);
    }
    if let Some(target) = target {
        reader.write_unknown(target);
    }
    Exit::unsure()
}
