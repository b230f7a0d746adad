use super::*;

fn listed(path: &str, text: &str) -> Vec<String> {
    let clean = dependencies(path, text).unwrap();
    let as_windows_saves_it = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(dependencies(path, &as_windows_saves_it).unwrap(), clean);
    clean.into_iter().map(|(name, requirement)| format!("{name} {requirement}").trim().to_owned()).collect()
}

#[test]
fn cargo_has_every_table_and_real_names() {
    let text = r#"
        [package]
        name = "app"
        # rand = "0.8"
        [dependencies]
        serde_json = { version = "1", features = ["std"] }
        json = { package = "simd-json", version = "0.13" }
        own = { path = "../own", version = "0.1" }
        shared.workspace = true
        [dev-dependencies.tempfile]
        version = "3"
        [target.'cfg(unix)'.build-dependencies]
        cc = { git = "https://example.com/cc", rev = "abc" }
        [workspace.dependencies]
        shared = "2"
    "#;
    assert_eq!(
        listed("a/Cargo.toml", text),
        ["cc https://example.com/cc abc", "serde-json 1", "shared 2", "simd-json 0.13", "tempfile 3"]
    );
}

#[test]
fn npm_has_aliases_and_no_scripts_or_workspace_members() {
    let text = r#"{"scripts": {"zod": "x"}, "dependencies": {"a": "npm:@s/b@^2", "own": "workspace:*"},
        "devDependencies": {"react": "18"}, "peerDependencies": {"react": ">=17"}}"#;
    assert_eq!(listed("package.json", text), ["@s/b ^2", "react 18 | >=17"]);
}

#[test]
fn pyproject_has_standard_poetry_and_uv_tables() {
    let text = r#"
        [project]
        name = "My_App"
        dependencies = ["Flask_Login >= 0.6", "lib", "requests[socks]; python_version < '3.12'"]
        optional-dependencies.all = ["my-app[cli]"]
        [dependency-groups]
        dev = ["pytest", { include-group = "x" }]
        [tool.uv.sources]
        lib = { workspace = true }
        [tool.poetry.group.docs.dependencies]
        python = "^3.9"
        mkdocs = [{ version = "1.4" }, { version = "1.6" }]
    "#;
    let expected =
        ["flask-login >=0.6", "mkdocs 1.4 | 1.6", "pytest", "requests [socks];python_version<\"3.12\""];
    assert_eq!(listed("pyproject.toml", text), expected);
    assert_eq!(
        listed("Pipfile", "[packages]\nredis = \"*\"\n[requires]\npython_version = \"3\"\n"),
        ["redis *"]
    );
}

#[test]
fn requirements_have_no_options_hashes_or_local_folders() {
    let text = "# c\n-r base.txt\n--index-url https://example.com\n-e .\nlibs/own\nredis==5 \\\n  --hash=sha256:aa # via x\n\
                -e git+https://example.com/x.git#egg=Tool\n";
    assert_eq!(
        listed("requirements/dev.txt", text),
        ["redis ==5", "tool git+https://example.com/x.git#egg=Tool"]
    );
    let utf16: Vec<u8> = "\u{feff}redis==5\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(dependencies("requirements.txt", &String::from_utf8_lossy(&utf16)).unwrap()["redis"], "==5");
}

#[test]
fn setup_files_have_their_literal_lists() {
    let cfg = "[options]\npackages = find:\ninstall_requires =\n  a>=1\n  b\n[options.extras_require]\ndev = c\n[flake8]\nx = d\n";
    assert_eq!(listed("setup.cfg", cfg), ["a >=1", "b", "c"]);
    let py = "setup(name='x', # it's\n install_requires=['a>=1', # 'z'\n \"b\"], extras_require={'dev': ['c']},\n\
              tests_require=read('d.txt'), packages=['e'])";
    assert_eq!(listed("setup.py", py), ["a >=1", "b", "c"]);
}

#[test]
fn go_has_direct_modules_and_their_replacements() {
    let text = "module m\nrequire a.io/x v1.0.0\nrequire (\n\tb.io/Y v2.0.0\n\tc.io/z v1.0.0 // indirect\n\n\tm/own v0.0.0\n)\n\
                replace a.io/x => d.io/x v1.1.0\nreplace m/own => ./own\n";
    assert_eq!(listed("go.mod", text), ["a.io/x v1.0.0 => d.io/x v1.1.0", "b.io/Y v2.0.0"]);
}

#[test]
fn a_broken_manifest_says_where_and_an_empty_one_declares_nothing() {
    for (path, text) in
        [("Cargo.toml", "[a]\nb = "), ("package.json", "{\n,"), ("go.mod", "module m\nrequire a")]
    {
        assert!(dependencies(path, text).unwrap_err().to_string().contains("line 2"), "{path}");
        assert!(dependencies(path, "").unwrap().is_empty());
    }
}

#[test]
fn files_are_known_by_name() {
    assert_eq!(ecosystem("api/dev-requirements.in"), Some("python"));
    assert_eq!(ecosystem("docs/requirements.md"), None);
    assert_eq!(ecosystem("node_modules/a/package.json"), None);
    assert_eq!(manifests_of("web/pnpm-lock.yaml"), ["web/package.json"]);
    assert!(manifests_of("my-package-lock.json").is_empty());
}
