//! Libraries that a rule keeps out by name: "no Redux", "don't add the `openssl` crate".

use super::Scene;
use super::constructs::Habitat;
use super::content::{default_place, place};
use super::deeds::{Deed, Lines};
use super::imports::import_of;
use super::snippets::escaped;
use crate::text::cursor::Cursor;
use crate::text::phrase::{Phrase, p};
use crate::text::token::{Kind, Token};

/// Libraries whose name in prose is not that of their packages.
static ALIASES: &[(&Phrase, &[&str])] = &[
    (p!("tailwind [css]"), &["tailwindcss"]),
    (p!("redux [toolkit]"), &["redux", "react-redux", "@reduxjs/toolkit"]),
    (p!("material_ui|mui"), &["@mui/material"]),
    (p!("chakra [ui]"), &["@chakra-ui/react"]),
    (p!("moment.js|momentjs"), &["moment"]),
    (p!("css-in-js [library*]"), &["styled-components", "@emotion/react", "@emotion/styled"]),
    (p!("react_router"), &["react-router", "react-router-dom"]),
];

/// A ban on importing the libraries, and unless it holds only in some files, on installing them.
pub fn libraries(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    at.eat(p!("use~|add~|install~|introduce~|reintroduce~|import~|(bring~|pull~) in|depend~ on"));
    let packages = at.list(library)?.concat();
    Some(keeping_out(packages, at, scene))
}

/// An example of a library, whose capital or backticks show that it is a name.
pub fn by_name(at: &mut Cursor) -> Option<Vec<String>> {
    at.attempt(library).or_else(|| {
        let is_name = |token: &&Token| token.kind == Kind::Code || token.text.starts_with(char::is_uppercase);
        let name = at.take(|token| Some(token).filter(is_name))?.text.to_ascii_lowercase();
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "@/_-.".contains(c));
        (is_plain && (at.at_pause() || at.sees(p!("<and>")))).then(|| vec![name])
    })
}

/// The bans on these packages, in the place that comes next.
pub fn keeping_out(packages: Vec<String>, at: &mut Cursor, scene: Scene) -> Vec<Deed> {
    let names: Vec<_> = packages.iter().map(|package| escaped(package)).collect();
    let pattern = import_of(&if let [only] = names.as_slice() {
        only.clone()
    } else {
        format!("({})", names.join("|"))
    });
    match place(at, scene, Habitat::Code) {
        Some(place) => vec![Deed::Write(Lines { pattern, ..place })],
        None => {
            vec![Deed::Adopt(packages), Deed::Write(Lines { pattern, ..default_place(scene, Habitat::Code) })]
        }
    }
}

fn library(at: &mut Cursor) -> Option<Vec<String>> {
    at.eat(p!("<the> [raw|bare|plain]"));
    if let Some(packages) = at.choose(ALIASES) {
        return Some(packages.iter().map(|package| (*package).to_owned()).collect());
    }
    let is_name = |token: &Token| token.text.chars().all(|c| c.is_ascii_alphanumeric() || "@/_-".contains(c));
    let token = at.take(|token| Some(token).filter(|token| token.kind != Kind::Mark && is_name(token)))?;
    let is_famous = p!("axios|lodash|underscore|jquery|bootstrap|tailwindcss|mobx|pinia|vuex|zustand
         |recoil|jotai
         |dayjs|styled-components|enzyme|webpack|typeorm|sequelize|mongoose|langchain|pandas|numpy|dotenv
         |streamlit|matplotlib|flask|fastify|koa
|react|vue|mockito|django|openai|recharts|better-sqlite3|tokio|reqwest|openssl")
    .has(token.text);
    let is_also_a_word =
        p!("react|moment|requests|express|unittest|underscore|bootstrap|anyhow|recoil").has(token.text);
    let is_called_one = at.eat(p!("library|crate|gem|dependency"));
    let is_marked = token.kind == Kind::Code;
    let is_library = if is_also_a_word {
        is_marked
            || is_called_one
            || ["Bootstrap", "React"].contains(&token.text)
            || (token.text == "anyhow" && at.back().follows_word(p!("use")))
    } else {
        is_famous || (is_marked && is_called_one)
    };
    is_library.then(|| vec![token.text.to_ascii_lowercase()])
}
