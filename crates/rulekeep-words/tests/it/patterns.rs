//! The patterns that bans on code compile to, tried on lines of code.

use rulekeep_core::check::Check;
use rulekeep_words::{Context, Origin, compile};

use crate::{summary, tree, tree_of};

/// A ban, the lines that break it, and lines that only look so.
const CASES: &[(&str, &[&str], &[&str])] = &[
    ("Never use `unwrap()`.", &["let a = b.unwrap();"], &["let a = b.unwrap_or(0);"]),
    ("Never call `eval()`.", &["x = eval(text)"], &["model.eval()"]),
    ("Don't use `query()`.", &["db.query(User)"], &["run_query(a)", "# the query is slow"]),
    (
        "Never use `axios`.",
        &["import a from 'axios';", "const a = require(\"axios\")", "import 'axios/lib'"],
        &["import a from 'axios-free'", "// moved from axios", "  \"axios\": 1,"],
    ),
    (
        "`app/` must not import from `billing/`.",
        &[
            "from shop.billing import tax",
            "import { a } from '../billing/a'",
            "using Shop.Billing;",
            "use crate::billing::Tax;",
            "\t\"example.com/shop/billing\"",
        ],
        &["from shop import rebilling", "import { billing } from './api'", "  \"billing\": 1,"],
    ),
    (
        "Never hard-code colors.",
        &["  color: #333;", "<p class=\"bg-[#4f46e5]\">", "fill = '#D4AF37'"],
        &["  --ink: #112233;", "// see #123", "<a href=\"#add\">"],
    ),
    ("No inline comments.", &["x = 1  # one", "f(); // why"], &["# why", "url = 'http://a' + b"]),
    ("No relative imports.", &["from .a import b", "import a from '../a'"], &["from a.b import c"]),
    ("Never catch broad exceptions.", &["except Exception as e:", "except:"], &["except KeyError:"]),
    ("No `TODO` comments.", &["# TODO: later", " * TODO"], &["const TODO: u8 = 1;"]),
    ("No `as` casts.", &["const a = b as Task;"], &["const a = [1] as const;", "import * as Fs from 'fs'"]),
    ("Don't add comments.", &["// why", "  # why"], &["#include <a.h>", "#!/bin/sh", "//go:build linux"]),
    ("Never use `for...of`.", &["for (const [a, b] of pairs) {"], &["for (let i = 0; i < n; i++) { // of"]),
    ("No non-ASCII characters.", &["name = 'Zoë'"], &["name = 'Zoe'"]),
    ("Never bump the version.", &["  \"version\": \"1.2.0\","], &["serde = { version = \"1\" }"]),
    ("Pin exact versions.", &["\"zod\": \"^3.1.0\","], &["\"zod\": \"3.1.0\","]),
    (
        "Never hard-code secrets.",
        &[
            concat!("key = \"sk-", "a8Kd93LmQ2xZ7vB1nR5tY0pW\""),
            concat!("TOKEN=ghp", "_a1B2c3D4e5F6a1B2c3D4e5F6"),
            concat!("const JWT_SECRET = '", "9f8a7b6c5d4e3f2a1b0c';"),
            concat!("-----BEGIN OPENSSH ", "PRIVATE KEY-----"),
        ],
        &[
            "token = os.environ[\"API_TOKEN\"]",
            "key = \"sk-your-key-goes-here\"",
            concat!("id = \"AKIA", "IOSFODNN7EXAMPLE\""),
            "password: \"correct horse battery\"",
            "token = \"0x6b175474e89094c44da98b954eedeac495271d0f\"",
            "<div class=\"task-card-with-a-long-name\">",
        ],
    ),
    (
        "Maximum line length: 60",
        &["total = price_of_the_order + price_of_the_shipping + tax_on_it + the_tip"],
        &["total = a + b", "# https://example.com/a/path/that/goes/on/and/on/and/cannot/be/broken"],
    ),
    ("Indent with 4 spaces.", &["\treturn 1"], &["    return 1", "a = 'x\ty'"]),
    ("Indent with tabs.", &["    return 1"], &["\treturn 1", "   * a block comment"]),
    ("No semicolons.", &["const a = 1;"], &["const a = 1", "for (let i = 0; i < n; i++) {", "  color: red;"]),
    ("Never use `null`.", &["val a = null"], &["// null is bad", "log(\"null\")", "val nullable = 1"]),
    ("Never swallow errors.", &["} catch (e) {}", "except OSError: pass"], &["} catch (e) { log(e) }"]),
    ("Never use `Log.*`.", &["Log.d(tag, text)"], &["Catalog.open()", "// see the Log."]),
    ("Never use `features = [\"full\"]`.", &["a = { features=[\"full\"] }"], &["features = [\"rt\"]"]),
];

#[test]
fn a_ban_on_code_matches_that_code_and_not_its_neighbours() {
    for (ban, breaking, harmless) in CASES {
        let found = compile(ban, &Context::new(&tree(), Origin::File));
        let Some(Check::ContentForbidden(check)) = &found.last().unwrap().rule.check else { panic!("{ban}") };
        for line in breaking.iter().chain(*harmless) {
            assert_eq!(check.patterns[0].is_match(line), breaking.contains(line), "{ban} on {line}");
        }
    }
}

#[test]
fn where_tests_are_spared_so_are_those_inside_a_rust_file() {
    let compiled = |text| summary(&compile(text, &Context::new(&tree_of("src/lib.rs"), Origin::File)));
    assert!(compiled("No `panic!` in production code.").ends_with("above #[cfg(test)]"));
    assert!(compiled("No `dbg!` anywhere.").ends_with("in source files"));
}
