//! Whether code imports a package, which is what makes a missing dependency rule 3.

use super::source;

/// Python packages whose module has another name.
const MODULES: [(&str, &str); 14] = [
    ("attrs", "attr"),
    ("beautifulsoup4", "bs4"),
    ("djangorestframework", "rest_framework"),
    ("gitpython", "git"),
    ("grpcio", "grpc"),
    ("mysqlclient", "MySQLdb"),
    ("pillow", "PIL"),
    ("protobuf", "google.protobuf"),
    ("pycryptodome", "Crypto"),
    ("pymupdf", "fitz"),
    ("opencv-python", "cv2"),
    ("opencv-python-headless", "cv2"),
    ("scikit-image", "skimage"),
    ("scikit-learn", "sklearn"),
];
const SCRIPTS: [&str; 12] =
    ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro", "rb"];
const PY_PREFIXED: [&str; 5] = ["pyyaml", "pyjwt", "pyserial", "pyzmq", "pyopenssl"];

/// The name under which code imports a package; a file without it cannot import the package.
pub fn module_of(package: &str) -> String {
    let lower = package.to_lowercase().replace('_', "-");
    match MODULES.iter().find(|(known, _)| *known == lower) {
        Some((_, module)) => (*module).to_owned(),
        None if PY_PREFIXED.contains(&lower.as_str()) => lower.replacen("py", "", 1),
        None => lower.trim_start_matches("python-").trim_end_matches("-binary").replace('-', "_"),
    }
}

/// Whether the file is in a language whose imports are read.
pub fn can_import(path: &str) -> bool {
    let extension = source::extension(path);
    ["py", "pyi", "rs", "go"].iter().chain(&SCRIPTS).any(|known| *known == extension)
}

/// Whether the source file at `path` imports the package. A mention in a comment does not count.
pub fn imports(package: &str, path: &str, text: &str) -> bool {
    let text = source::without_comments(path, text);
    match source::extension(path).as_str() {
        "py" | "pyi" => python(&module_of(package).to_lowercase(), &text.to_lowercase()),
        "rs" => {
            let name = package.replace('-', "_");
            let tokens = source::tokens(&text);
            tokens.windows(4).any(|window| match window {
                [before, word, after, next] if word.text == name && !before.is(":") => {
                    before.is_any(&["use", "crate"]) || after.is(":") && next.is(":")
                }
                _ => false,
            })
        }
        "go" => quoted(package, &text).any(|before| {
            let block = before.rsplit_once("import").map(|(_, block)| block);
            block.is_some_and(|block| !block.contains([')', '{', '=']))
        }),
        extension if SCRIPTS.contains(&extension) => {
            // Types follow the package that they describe.
            quoted(package.trim_start_matches("@types/"), &text).any(|before| {
                let before = before.trim_end_matches([' ', '(', '\n']);
                ["from", "import", "require"].iter().any(|keyword| before.ends_with(keyword))
            })
        }
        _ => false,
    }
}

fn python(module: &str, text: &str) -> bool {
    let names =
        |name: &str| name.strip_prefix(module).is_some_and(|r| r.is_empty() || r.starts_with(['.', ' ']));
    text.lines().map(str::trim).any(|line| match line.split_once(' ') {
        Some(("from", rest)) => names(rest.trim()) && rest.contains(" import"),
        Some(("import", rest)) => rest.split(',').map(str::trim).any(names),
        _ => false,
    })
}

/// The text before each string that is the package or a path in it.
fn quoted<'a>(package: &'a str, text: &'a str) -> impl Iterator<Item = &'a str> {
    text.match_indices(package).filter_map(move |(at, _)| {
        let (before, rest) = text.split_at(at);
        rest.strip_prefix(package)?.starts_with(['"', '\'', '/']).then(|| before.strip_suffix(['"', '\'']))?
    })
}
