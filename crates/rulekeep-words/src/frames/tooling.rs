//! Orders to use one tool for a job, which rule out the others: "Use `yarn add` to add dependencies".

use super::habit::is_standing;
use super::{Meaning, bans};
use crate::Origin;
use crate::grammar::Scene;
use crate::grammar::commands::{Verb, command, in_span};
use crate::grammar::deeds::{Deed, Run};
use crate::grammar::programs::{is_program, rivals};
use crate::grammar::tail::{Tail, tail};
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::Kind;

/// "Use pnpm workspaces for package management", "Install dependencies with `uv`", "Use `uv` to run scripts"
pub fn for_its_job(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    (scene.context.origin != Origin::Chat).then_some(())?;
    is_standing(at, scene)?;
    let from = *at;
    at.need(p!("[only] (use|utilize)|(install|add|manage) [new|all] (dependencies
         |packages) [and (create|manage) [the] virtual environment*] (with|using|via)"))?;
    let named = command(at, Verb::Use)?.pop()?;
    let mut parts = named.split(' ');
    let (tool, verb) = (parts.next()?, parts.next());
    at.eat(p!("{workspaces|tooling|only|exclusively}"));
    let job = at.skip_until(p!("<condition>|<reason>|not|never|instead|rather"));
    let has_contrast =
        p!("not|never|no|instead|rather").occurs_in(at.ahead()) && !at.sees(p!("(-|;) <ban> (add|edit)"));
    let is_partial =
        p!("global*|globally|dev|development dependencies|publish~|one_off|optional").occurs_in(job);
    (!is_partial && !at.sees(p!("<condition>")) && !has_contrast).then_some(())?;
    let words = at.since(from);
    let is_python = matches!(tool, "uv" | "poetry" | "pdm");
    let installs = verb.is_none_or(|verb| p!("add|install|remove|sync").has(verb))
        && (p!("dependency*|package*|installation|all|everything|workflows|projects
             |manage the [project] environment")
        .occurs_in(words)
            || (!is_python && p!("scripts").occurs_in(words)));
    let runs = is_python
        && verb.is_none_or(|verb| verb == "run")
        && p!("run~|execute~|execution|commands").occurs_in(job);
    let mut deeds = Vec::new();
    if let Some(rivals) = rivals(tool).filter(|_| installs) {
        let commands = rivals.iter().map(|rival| (*rival).to_owned()).collect();
        deeds.push(Run { commands, instead: vec![tool.into()], is_inferred: true, ..Run::default() });
    }
    if runs {
        let (commands, instead) = (vec!["python".into(), "pytest".into()], vec![format!("{tool} run")]);
        deeds.push(Run { commands, instead, is_inferred: true, ..Run::default() });
    }
    let deeds: Vec<_> = deeds.into_iter().map(Deed::Run).collect();
    (!deeds.is_empty()).then(|| bans(deeds.into(), Some(Tail::default()), false))
}

/// "Always run composer and npm commands through `./sail`"
pub fn through_wrapper(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    let is_firm = at.sees(p!("always|<agent> must"));
    is_standing(at, scene)?;
    let is_prefix = at.sees(p!("prefix"));
    at.need(p!("run|execute|prefix"))?;
    let from = *at;
    let link = p!("commands (through|via|with|inside|using)");
    while !at.sees(link) {
        at.take(Some)
            .filter(|token| (token.kind != Kind::Mark || token.is_mark(",")) && at.since(from).len() <= 12)?;
    }
    let names = at.since(from);
    (is_firm || is_prefix || p!("all").occurs_in(names)).then_some(())?;
    at.eat(link);
    // "through Sail (`./sail …`)"
    let mut named = *at;
    let mut inside = named.take(Some).filter(|name| name.kind == Kind::Word).and_then(|_| named.aside());
    let wrapper = inside.as_mut().unwrap_or(at).take(|token| in_span(token, Verb::Run))?.pop()?;
    *at = if inside.is_some() { named } else { *at };
    let program = |name: &str| match name.to_ascii_lowercase().as_str() {
        "artisan" | "laravel" => Some("php artisan".to_owned()),
        "node" => Some("npm".to_owned()),
        name => (is_program(name) && !wrapper.starts_with(name)).then(|| name.to_owned()),
    };
    let commands: Vec<_> = names.iter().flat_map(|name| name.text.split('/')).filter_map(program).collect();
    (!commands.is_empty()).then_some(())?;
    let run = Run { commands, instead: vec![wrapper], ..Run::default() };
    Some(bans(vec![Deed::Run(run)].into(), tail(at, scene), false))
}
