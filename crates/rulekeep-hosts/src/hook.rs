//! One exchange with a host: a payload in, a reply out.
//!
//! Hosts disagree on what an exit code or a malformed reply means, and most run the call. So whatever
//! goes wrong, the reply is valid: a call is refused with the cause, and at other moments the user is told.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use rulekeep_gate::event::{Answer, Event, EventKind, Hold};
use rulekeep_gate::{Env, Options};
use rulekeep_store::Repo;
use rulekeep_store::pause::Pause;

use crate::adapters::{Adapter, Reply};
use crate::install::{self, Places};
use crate::payload::Payload;
use crate::{HostKind, Scope, scheduled, twins};

/// The reply to one payload, which came through the registration `from`.
pub fn respond(adapter: &'static Adapter, from: Option<Scope>, input: &[u8]) -> Reply {
    let (payload, damage) = match Payload::parse(input) {
        Ok(payload) => (payload, None),
        Err(error) => (Payload::salvage(input), Some(error.to_string())),
    };
    let adapter = adapter.for_sender(&payload);
    // Input that names no event may well be a call.
    let event = Some(payload.event()).filter(|name| !name.is_empty());
    let outcome = match (damage, event) {
        _ if from == Some(Scope::Listed) && !is_listed(adapter, &payload) => Ok(Answer::default()),
        (Some(cause), _) => Err(cause),
        (None, None) => Err("the hook's input names no event".into()),
        (None, Some(_)) => without_panics(|| answer(adapter, from, &payload, input)),
    };
    let event = event.unwrap_or(adapter.before_call);
    let answer = outcome.unwrap_or_else(|cause| {
        failure(event.eq_ignore_ascii_case(adapter.before_call) && !is_paused(&payload), &cause)
    });
    (adapter.reply)(event, &payload, &answer)
}

fn answer(adapter: &Adapter, from: Option<Scope>, payload: &Payload, input: &[u8]) -> Result<Answer, String> {
    if payload.event() == "ConfigChange" {
        return Ok(keep_hooks(from, payload));
    }
    let mut events = (adapter.read)(payload).map_err(|error| error.to_string())?;
    let env = Env::current();
    let around = |event: &Event| {
        [&event.cwd].into_iter().chain(&env.projects).find_map(|folder| Repo::discover(folder))
    };
    let repo = events.first().and_then(around);
    let mut options = Options::default();
    if let Some(repo) = &repo {
        options.twin = !twins::claim(repo, &identity(&events, input), from);
        // A twin still judges a call, so that no registration ever lets one through unseen.
        events.retain(|event| !options.twin || matches!(event.kind, EventKind::Before(_)));
        drop_old_summary(repo, &mut events);
        for event in &mut events {
            scheduled::track(repo, &mut event.kind).map_err(|error| error.to_string())?;
        }
    }
    let mut whole = Answer::default();
    for event in &events {
        let told = if options.twin { Vec::new() } else { rulekeep_gate::Request::redeem_task_steps(event) };
        let mut part =
            rulekeep_gate::handle_with(&env, &options, event).map_err(|error| error.to_string())?;
        part.context = told.into_iter().chain(part.context).reduce(|all, next| format!("{all}\n\n{next}"));
        if let (Some(repo), EventKind::Start { resumed: false } | EventKind::AgentStart) =
            (&repo, &event.kind)
        {
            part.context.take_if(|pin| twins::is_echo(repo, &[input, pin.as_bytes()].concat()));
        }
        whole = Answer { notice: part.notice.or(whole.notice), ..part };
    }
    Ok(whole)
}

/// Gemini CLI shows a compaction's summary again with each later request.
fn drop_old_summary(repo: &Repo, events: &mut Vec<Event>) {
    if let [Event { kind: EventKind::Compacted { summary: Some(summary), .. }, session, .. }, _request] =
        &events[..]
        && !twins::first_sight(repo, format!("{session} {summary}").as_bytes())
    {
        events.remove(0);
    }
}

/// What twins have in common. OpenCode runs its plugins in turn, and each sees the result of a call
/// with what the one before has added.
fn identity<'a>(events: &[Event], input: &'a [u8]) -> Cow<'a, [u8]> {
    match events {
        [Event { kind: EventKind::After { call, .. }, session, .. }] => {
            format!("{session} {}", call.id).into_bytes().into()
        }
        _ => input.into(),
    }
}

fn without_panics(work: impl FnOnce() -> Result<Answer, String>) -> Result<Answer, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("rulekeep has a bug ({})", message.unwrap_or("no message")))
    })
}

fn failure(before_call: bool, cause: &str) -> Answer {
    let cure = "`rulekeep doctor` looks for the fault, and `rulekeep pause` lifts the guard for a while.";
    if !before_call {
        return Answer {
            notice: Some(format!("rulekeep missed an event: {cause}. {cure}")),
            ..Answer::default()
        };
    }
    let refusal = format!("rulekeep refused this call because it could not be judged: {cause}.");
    Answer {
        hold: Some(Hold::Refuse(format!("{refusal} If that happens again, tell the user."))),
        notice: Some(format!("{refusal} {cure}")),
        ..Answer::default()
    }
}

fn is_paused(payload: &Payload) -> bool {
    let repo = payload
        .cwd()
        .ok()
        .or_else(|| std::env::current_dir().ok())
        .and_then(|folder| Repo::discover(&folder));
    repo.is_some_and(|repo| Pause::current(&repo, rulekeep_store::now()).is_some())
}

fn is_listed(adapter: &Adapter, payload: &Payload) -> bool {
    let Some(host) = HostKind::named(adapter.host.name) else { return true };
    let folders = [std::env::current_dir().ok(), payload.cwd().ok()];
    let mut repos = folders.into_iter().flatten().filter_map(|folder| Repo::discover(&folder));
    repos.any(|repo| install::is_listed(&Places::current(Some(repo)), host))
}

/// Claude Code reloads its settings in mid-session, which would let a script switch the guard off.
fn keep_hooks(from: Option<Scope>, payload: &Payload) -> Answer {
    let start = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from).or(payload.cwd().ok());
    let places = Places::current(start.and_then(|folder| Repo::discover(&folder)));
    let changed = match payload.text("source") {
        Some("local_settings") => Scope::Personal,
        Some("project_settings") => Scope::Shared,
        Some("user_settings") => Scope::User,
        _ => return Answer::default(),
    };
    let file =
        payload.text("file_path").map(PathBuf::from).or_else(|| places.hook_file(HostKind::Claude, changed));
    let Some(file) = file.filter(|file| install::unhooks(&places, file, changed, from)) else {
        return Answer::default();
    };
    let text = format!(
        "rulekeep: the change to {} would switch its hooks off, so this session keeps its old settings. \
         If you made the change, start a new session; if not, `rulekeep init` puts the hooks back.",
        file.display()
    );
    Answer { hold: Some(Hold::Refuse(text.clone())), notice: Some(text), ..Answer::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_cause() {
        let outcome = without_panics(|| panic!("index {} is out of range", 3));
        assert_eq!(outcome.unwrap_err(), "rulekeep has a bug (index 3 is out of range)");
    }
}
