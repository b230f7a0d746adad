//! Pieces of code that have a name in English, or are one common word. One line each.

use super::file_sets::SPACED_FILES;
use crate::text::phrase::{Phrase, p};

/// The files in which a pattern means what its name says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Habitat {
    Code,
    /// Code and documents.
    Writing,
    /// Code and settings.
    Assigned,
    /// Code, but for the files that define a theme.
    Styled,
    /// Code, but for the files that read the settings.
    Configured,
    /// Rust, but for tests, where failing loudly is the point.
    ShippedRust,
    Only(&'static str),
}

use Habitat::{Code, Configured, Only, ShippedRust, Styled, Writing};

const TYPESCRIPT: Habitat = Only("*.{ts,tsx}");
const SCRIPTS: Habitat = Only("*.{js,jsx,mjs,cjs,ts,tsx,vue,svelte}");
const PRINTING: Habitat = Only("*.{py,swift,dart}");
const PYTHON: Habitat = Only("*.py");

const ABSOLUTE_PATH: &str = r#"["']/(Users|home)/\w"#;
const BROAD_EXCEPT: &str = r"\bexcept\s*(Exception\b[^,(]*)?:";
const CLASS_COMPONENT: &str = r"\bextends\s+(React\.)?(Pure)?Component\b";
const COMMENT: &str = r"^\s*((//|/\*)(\s|$)|#\s)";
const CONSOLE: &str = r"\bconsole\.\w+\(";
const EMPTY_CATCH: &str = r"\bcatch\s*(\([^)]*\))?\s*\{\s*\}|\bexcept\b.*:\s*pass\b";
const NON_ASCII: &str = r"[^\x00-\x7F]";
const RELATIVE_IMPORT: &str = r#"^\s*from\s+\.+[\w.]*\s+import\b|\bfrom\s+["']\.\./"#;
const SEMICOLON: &str = r"^\s*(const|let|var|import|export|return)\b.*;\s*$";
const ANY: &str = r"(:\s*|\bas\s+|<)any\s*([,;)=>\[|{]|$)";
const COLOR: &str = r"^\s*[^-$@\s].*#[0-9a-fA-F]{6}\b|^\s*\w.*[:\[]\s*.?#[0-9a-fA-F]{3}\b";
const ENUM: &str = r"^\s*(export\s+)?(declare\s+)?(const\s+)?enum\s+\w";
const EXPORT_DEFAULT: &str = r"\bexport\s+default\b";
const PANIC: &str = r"\bpanic!?\(";
const PRINT: &str = r"(^|[^\w.])print\(";
const TODO: &str = r"(#|//|/\*|--|^\s*\*).*\bTODO\b";
const UNSAFE: &str = r"\bunsafe\s*(\{|fn\b|impl\b)";
const UNWRAP: &str = r"\.unwrap\(";
pub const TYPE_SUPPRESSIONS: &str = r"@ts-(ignore|nocheck|expect-error)\b|\btype: ignore\b";
pub const LINT_SUPPRESSIONS: &str = r"\b(eslint-disable|biome-ignore|noqa|nolint|(rubocop|swiftlint):disable|(pylint:|shellcheck) disable)\b|#!?\[allow\(";

/// Constructs that have a name in English.
pub static CONSTRUCTS: &[(&Phrase, (&str, Habitat))] = &[
    (p!("todo* [comment*]"), (TODO, Code)),
    (p!("fixme* [comment*]"), (r"\bFIXME\b", Code)),
    (p!("emoji*"), (r"[\x{1F300}-\x{1FAFF}\x{2705}\x{2728}\x{274C}]", Writing)),
    (p!("non_ascii [character*|text]"), (NON_ASCII, Code)),
    (p!("em_dash*"), (r"\x{2014}", Writing)),
    (p!("en_dash*"), (r"\x{2013}", Writing)),
    (p!("(em/en|em (or|and) en) dash*"), (r"[\x{2013}\x{2014}]", Writing)),
    (p!("(curly|smart) quote*"), (r"[\x{2018}\x{2019}\x{201C}\x{201D}]", Writing)),
    (
        p!("trailing (white_space*|spaces)|(white_space*|spaces) at the end of [a] line*"),
        (r"\S[ \t]+$", Code),
    ),
    (p!("[hard] tabs [for indentation]"), (r"^ *\t", Only(SPACED_FILES))),
    (p!("[code] regions"), (r"#(pragma\s+)?region\b", Code)),
    (p!("(inline|trailing|line_tail|end_of_line) comments"), (r"[\w)\];,]\s+(#|//) ", Code)),
    (p!("docstrings"), (r#"^\s*""""#, PYTHON)),
    (p!("console.log*|console log*"), (r"\bconsole\.log\b", Code)),
    (p!("console (statement*|call*)"), (CONSOLE, SCRIPTS)),
    (p!("@ts-ignore"), (r"@ts-ignore\b", Code)),
    (p!("eslint_disable"), (r"\beslint-disable\b", Code)),
    (p!("type : ignore|type_ignore*"), (r"\btype: ignore\b", PYTHON)),
    (p!("pylint disable"), (r"\bpylint: disable\b", PYTHON)),
    (p!("noqa"), (r"\bnoqa\b", PYTHON)),
    (p!("lint_disable|(lint|linter) (suppression*|ignore*)"), (LINT_SUPPRESSIONS, Code)),
    (p!("unsafe [code|block*|rust]"), (UNSAFE, Code)),
    (p!("panic*"), (PANIC, Code)),
    (p!("unwrap/panic|unwrap/expect|unwrap*"), (UNWRAP, ShippedRust)),
    (p!("print statement*"), (PRINT, PRINTING)),
    (p!("bare except* [clause*|block*]"), (r"\bexcept\s*:", PYTHON)),
    (p!("(broad|generic|blanket) (exception*|except*)"), (BROAD_EXCEPT, PYTHON)),
    (p!("default export*|export default"), (EXPORT_DEFAULT, SCRIPTS)),
    (p!("(star|wildcard|glob) import*"), (r"\bimport\s+(type\s+)?\*|^\s*import\s.*\.\*|^use\s.*::\*", Code)),
    (p!("relative import*"), (RELATIVE_IMPORT, Code)),
    (p!("deep relative import*"), (r#"\bfrom\s+["']\.\./\.\./"#, SCRIPTS)),
    (p!("[trailing] semicolons [at the end of (statements|lines)]"), (SEMICOLON, SCRIPTS)),
    (
        p!("[code|explanatory] comments (in|within|inside) [the|generated] code|code comments"),
        (COMMENT, Code),
    ),
    (p!("empty catch [block*|clause*]"), (EMPTY_CATCH, Code)),
    (p!("jsdoc"), (r"^\s*/\*\*", SCRIPTS)),
    (p!("force_unwrap*~ [« ! »]"), (r"[\w)\]]!($|[\s.,)])", Only("*.swift"))),
    (p!("goroutines"), (r"^\s*go\s+(func\b|[\w.]+\()", Only("*.go"))),
    (p!("include guards"), (r"^#ifndef\s+\w+_(H|HPP)_?\s*$", Only("*.{h,hpp}"))),
    (
        p!("f_strings in (log|logger|logging) (calls|statements|messages)"),
        (r#"\b(?i:log\w*)\.\w+\(f["']"#, PYTHON),
    ),
    (p!("inline (scripts|js|javascript)"), (r"<script>", Only("*.html"))),
    (p!("field injection"), (r"@Autowired\s+private\b", Only("*.java"))),
    (p!("dynamic import*"), (r"\bimport\(", SCRIPTS)),
    (p!("commonjs"), (r"\bmodule\.exports\b|(^|[^\w.])require\(", SCRIPTS)),
    (p!("(class|class_based) component*"), (CLASS_COMPONENT, SCRIPTS)),
    (p!("ng_module*"), (r"@NgModule\b", TYPESCRIPT)),
    (p!("inline (style*|css [styles])"), (r#"\sstyle=("|\{\{)"#, Code)),
    (p!("inline event handler*"), (r#"\son[a-z]+=""#, Only("*.{html,erb,php}"))),
    (
        p!("(hard_coded|raw|hex) [hex] (color*|colour*) [value*|code*|literal*]
                 |[hard_coded|raw] hex (value*|code*)"),
        (COLOR, Styled),
    ),
    (p!("(typescript|ts) enum*|enums"), (ENUM, TYPESCRIPT)),
    (p!("snapshot (tests|testing)"), (r"\.toMatch(Inline)?Snapshot\(", SCRIPTS)),
    (p!("any type*|type any"), (ANY, TYPESCRIPT)),
    (p!("non_null assertion*"), (r"[\w)\]]![.,;)\[]", TYPESCRIPT)),
    (
        p!("(hard_coded|absolute) [user_specific|local] [absolute] (user|home|local) path*
                 |hard_coded [absolute] paths"),
        (ABSOLUTE_PATH, Code),
    ),
];

/// Orders whose verb belongs to the name.
pub static WRITINGS: &[(&Phrase, (&str, Habitat))] = &[
    (p!("(add~|write~|leave~) [any] [code] comments [(to|in) [the] code]"), (COMMENT, Code)),
    (p!("(swallow~|silently (swallow~|ignore~)) (errors|exceptions) [silently]"), (EMPTY_CATCH, Code)),
    (p!("catch~ (all exceptions|exception [directly])"), (BROAD_EXCEPT, PYTHON)),
    (
        p!("bump~ <the> [internal] [package|project] version [number]
                 |(change~|update~|increment~) the version number"),
        (
            r#"^\s*("version":|version =|<Version>)"#,
            Only("{package.json,Cargo.toml,pyproject.toml,*.csproj}"),
        ),
    ),
];

/// What "hard-code" can be said of.
pub static HARD_CODED: &[(&Phrase, (&str, Habitat))] = &[
    (p!("[raw|hex] (color*|colour*) [value*|code*]|hex [value*|code*]"), (COLOR, Styled)),
    (p!("[absolute|local|file] paths"), (ABSOLUTE_PATH, Code)),
];

/// Orders to write code in one way, and the other way.
pub static PREFERENCES: &[(&Phrase, (&str, Habitat))] = &[
    (
        p!("use [only] (functional|function) [react] components [only] [with [react] hooks]
             |functional components only"),
        (CLASS_COMPONENT, SCRIPTS),
    ),
    (
        p!("use [only] absolute [« full-path »] imports [only|consistently]
         |absolute imports only"),
        (RELATIVE_IMPORT, Code),
    ),
    (
        p!("named exports only|(use only|only use) named exports
         |use named exports (only|exclusively)"),
        (EXPORT_DEFAULT, SCRIPTS),
    ),
    (
        p!("keep (edits|code|files|source [files]|changes) [plain] (ascii|ascii_only)
             |[use] ascii [characters] only|ascii_only
             |(use only|only use|default to|stick to) ascii [characters]"),
        (NON_ASCII, Code),
    ),
    (p!("(catch|use) [only] specific exception* [types]"), (r"\bexcept\s*:", PYTHON)),
];

/// Words that are too common to look for as they stand, even in a code span.
pub static KEYWORDS: &[(&str, &str, Habitat)] = &[
    ("any", ANY, TYPESCRIPT),
    ("enum", ENUM, TYPESCRIPT),
    ("interface", r"^\s*(export\s+)?interface\s+\w", TYPESCRIPT),
    ("namespace", r"^\s*(export\s+)?namespace\s+\w", TYPESCRIPT),
    ("var", r"(^|[\s(;])var\s+[\w\[{]", SCRIPTS),
    ("function", r"^\s*(export\s+)?(default\s+)?(async\s+)?function\s+\w", SCRIPTS),
    ("debugger", r"^\s*debugger\b", SCRIPTS),
    ("require", r"(^|[^\w.])require\(", SCRIPTS),
    ("export default", EXPORT_DEFAULT, SCRIPTS),
    ("*", r"\bimport\s+(type\s+)?\*", Code),
    ("for...in", r"\bfor\s*\(\s*(const|let|var)\s+\w+\s+in\b", SCRIPTS),
    ("for...of", r"\bfor\s*\(\s*(const|let|var)\s+[^;]+\sof\b", SCRIPTS),
    ("Any", r"(:|->|\[|,)\s*Any\b", PYTHON),
    ("print", PRINT, PRINTING),
    ("console", CONSOLE, SCRIPTS),
    ("except:", r"\bexcept\s*:", PYTHON),
    ("unwrap", UNWRAP, ShippedRust),
    ("expect", r"\.expect\(", ShippedRust),
    (".unwrap", UNWRAP, ShippedRust),
    (".expect", r"\.expect\(", ShippedRust),
    ("process.env", r"\bprocess\.env\b", Configured),
    ("os.environ", r"\bos\.environ\b", Configured),
    ("os.getenv", r"\bos\.getenv\(", Configured),
    ("as", r"[\w)\]] as [A-Z]\w*(<.*>|\[\])?[;,.)]", TYPESCRIPT),
    ("test", r"^\s*test\(", SCRIPTS),
    ("eval", r"(^|[^\w.])eval\(|^\s*eval\s", Code),
    ("panic", PANIC, Code),
    ("unsafe", UNSAFE, Code),
    ("throw", r"(^|[\s;{])throw\s+\w", Code),
    ("goto", r"\bgoto\s+\w+\s*(;|$)", Code),
    ("sorry", r"\bsorry\b", Only("*.lean")),
    ("latest", r"^\s*(FROM|image:)\s+\S+:latest\b", Only("{Dockerfile*,*.yml,*.yaml}")),
    ("TODO", TODO, Code),
    ("FIXME", r"\bFIXME\b", Code),
    ("!!", r"[\w)\]]!!", Only("*.{kt,kts}")),
    ("../", r#"\bfrom\s+["']\.\./"#, SCRIPTS),
    ("../../", r#"\bfrom\s+["']\.\./\.\./"#, SCRIPTS),
];
