//! The long globs that rules are made with, and their names in words.

/// Prose may mention what code must not use.
pub const SOURCE_FILES: &str = "*.{js,jsx,mjs,cjs,ts,tsx,vue,svelte,astro,html,erb,ex,exs,py,rs,go,java,kt,scala,rb,php,cs,swift,c,cc,cpp,cxx,h,hpp,ino,dart,lua,zig,hs,gd,sol,liquid,ps1,R,sql,tf,sh,css,scss}";
pub const WEB_FILES: &str = "*.{js,jsx,mjs,cjs,ts,tsx,vue,svelte,astro,html,css,scss,mdx}";
/// Languages that are not indented with tabs by custom.
pub const SPACED_FILES: &str =
    "*.{py,js,jsx,ts,tsx,vue,svelte,rs,java,kt,rb,php,cs,swift,c,cc,cpp,h,hpp,dart,ex,zig,sol,yml,yaml}";
/// Languages whose tests are files of their own. Rust keeps them in the file that they test.
pub const TESTED_FILES: &str =
    "*.{js,jsx,ts,tsx,vue,svelte,py,go,java,kt,scala,rb,php,cs,swift,c,cc,cpp,dart,ex}";
pub const ANY_TEST: &str = "**/{*[tT]est*,*[._]spec.*}";
pub const NOT_SHIPPED: [&str; 2] = [
    "**/{test,tests,__tests__,spec,e2e,benches,scripts,tools,examples,bin}/**",
    "**/{*.test.*,*.spec.*,*.cy.*,*.stories.*,*_test.*,test_*,*.config.*}",
];
/// Files whose secrets are made up, or never leave the machine.
pub const MADE_UP: [&str; 2] = [
    "**/{test,tests,__tests__,spec,e2e,fixtures,testdata}/**",
    "**/{*.test.*,*.spec.*,*_test.*,test_*,*.local.*}",
];
pub const SETTINGS_FILES: &str = "**/{env,config,settings,env.*,config.*,settings.*}";
pub const THEME_FILES: &str = "**/{*[tT]heme*,*[tT]oken*,*[cC]olo*r*,*[pP]alette*,*variables*,*.config.*}";

/// Endings for [`source_and`].
pub const DOCUMENTS: &str = "md,mdx,rst";
pub const SETTINGS: &str = "toml,json,yaml,yml,kts,gradle";
pub const TEXTS: &str = "json,yaml,yml,toml,ini,properties,xml,md,example";

/// Source files, and those with these endings.
pub fn source_and(endings: &str) -> String {
    SOURCE_FILES.replace('}', &format!(",{endings}}}"))
}

/// Tests and tooling.
pub fn not_shipped() -> Vec<String> {
    NOT_SHIPPED.map(String::from).into()
}

/// A list of globs with the long ones named in words.
pub fn with_names(globs: &str) -> String {
    let names = [
        (source_and(DOCUMENTS), "source files and documents"),
        (source_and(SETTINGS), "source files and settings"),
        (source_and(TEXTS), "source files, settings and documents"),
        (SOURCE_FILES.into(), "source files"),
        (WEB_FILES.into(), "web files"),
        (SPACED_FILES.into(), "most source files"),
        (TESTED_FILES.into(), "code"),
        (ANY_TEST.into(), "any test"),
        (NOT_SHIPPED.join(", "), "tests and tooling"),
        (MADE_UP.join(", "), "tests"),
        (SETTINGS_FILES.into(), "settings"),
        (THEME_FILES.into(), "themes"),
    ];
    names.iter().fold(globs.to_owned(), |text, (glob, name)| text.replace(glob, name))
}
