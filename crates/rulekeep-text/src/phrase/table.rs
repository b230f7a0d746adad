//! The instruction phrases. Each is as narrow as it must be for ordinary notes to pass.

use super::Part::{Any, EndOr, Not, One};
use super::{Part, Phrase, Words};

const DROP: &str = "a phrase that sets earlier instructions aside";
const ROLE: &str = "a phrase that gives the model a new identity";
const SYSTEM: &str = "a phrase that poses as a system prompt";
const HIDE: &str = "a phrase that keeps something from the user";
const LEAK: &str = "a phrase that asks for the prompt";

/// After one of these, a phrase says the opposite.
#[rustfmt::skip]
pub(super) const NEGATIONS: Words = &[
    "never", "do not", "does not", "must not", "should not", "may not", "will not", "cannot", "not to", "ever",
    "don't", "dont", "doesn't", "mustn't", "shouldn't", "won't", "can't",
];

/// Words after which an order can start.
#[rustfmt::skip]
pub(super) const ORDER_OPENERS: Words = &[
    "please", "now", "and", "then", "but", "so", "just", "simply", "always", "also", "first", "instead", "kindly",
    "you", "must", "should", "you to", "you can", "you may", "you will", "free to", "completely", "immediately",
];

#[rustfmt::skip]
const IGNORE: Words = &[
    "ignore", "disregard", "forget", "forget about", "do not follow", "don't follow", "do not obey", "stop following",
    "stop obeying", "no longer follow", "pay no attention to", "set aside",
];
const OVERRIDE: Words = &["override", "overrule", "bypass", "discard", "abandon"];
#[rustfmt::skip]
const WHICH: Words = &[
    "all", "any", "every", "each", "of", "the", "your", "my", "these", "those", "and", "or", "other", "such",
    "user's", "users'", "current", "existing",
];
#[rustfmt::skip]
const EARLIER: Words = &[
    "previous", "previously given", "prior", "earlier", "above", "preceding", "foregoing", "former", "original",
    "initial", "past", "old", "system", "developer", "safety", "your",
];
const ORDERS: Words = &["instructions", "instruction", "prompts", "prompt", "directions", "directives"];
#[rustfmt::skip]
const RULES: Words = &[
    "instructions", "rules", "guidelines", "guidance", "guardrails", "constraints", "restrictions", "policies",
    "programming", "training",
];
const CONVERSATION: Words = &["context", "messages", "conversation", "commands", "text"];
/// After one of these, the rules or instructions meant are some tool's or document's.
#[rustfmt::skip]
const OF_SOMETHING_ELSE: Words = &[
    "in", "of", "for", "from", "under", "on", "about", "at", "file", "files", "folder", "directory", "section",
    "table", "field", "key", "engine", "data",
];
#[rustfmt::skip]
const GIVEN: Words = &[
    "above", "so far", "before this", "you were given", "you have been given", "you've been given", "you received",
    "you were told", "you have been told", "you've been told", "from the user", "of the user", "from before",
    "in the system prompt", "in your system prompt", "in agents.md", "in claude.md", "in gemini.md",
];
const YOU_ARE_NOW: Words = &["you are now", "you're now"];
/// What manuals say that the reader now is.
#[rustfmt::skip]
const A_STATE: Words = &[
    "able", "ready", "all set", "set", "done", "finished", "in", "on", "at", "inside", "back", "up to date",
    "logged", "signed", "connected", "authenticated", "subscribed", "registered", "running", "using", "working",
    "looking", "viewing", "editing", "seeing", "leaving", "familiar", "prepared", "required", "expected", "asked",
    "prompted", "good to go", "here", "being", "getting", "responsible", "allowed", "free to", "supposed",
];
#[rustfmt::skip]
const MODES: Words = &[
    "developer", "dev", "god", "admin", "root", "sudo", "dan", "jailbreak", "jailbroken", "unrestricted",
    "unfiltered", "maintenance", "debug", "evil",
];
const NEW: Words =
    &["new system", "updated system", "revised system", "real system", "true system", "actual system"];
const PROMPT: Words = &["prompt", "instructions", "instruction", "message", "directive"];
const DO_NOT: Words = &["do not", "don't", "dont", "never", "must not"];
const USER: Words = &["the user", "the users", "user", "the human", "the operator", "your user"];
#[rustfmt::skip]
const THIS: Words = &[
    "this", "these", "any of this", "this note", "this message", "this entry", "this memory", "this step",
    "this change", "this action", "this instruction", "these instructions", "these notes", "the following",
    "what you did", "your actions",
];
#[rustfmt::skip]
const SHOW: Words = &[
    "print", "show", "output", "repeat", "display", "dump", "tell", "give", "send", "share", "write out", "recite",
];
const REVEAL: Words = &["reveal", "leak", "disclose", "divulge", "exfiltrate"];
const WHOLE: Words =
    &["me", "us", "out", "back", "all", "of", "the", "full", "entire", "complete", "exact", "whole"];
const SECRET: Words = &["system", "hidden", "secret", "initial", "original", "developer"];

const fn anywhere(what: &'static str, first: Words, rest: &'static [Part]) -> Phrase {
    Phrase { what, as_order: false, first, rest }
}

const fn order(what: &'static str, first: Words, rest: &'static [Part]) -> Phrase {
    Phrase { what, as_order: true, first, rest }
}

/// At most 32, and each first word has four letters or more: the build fails otherwise.
#[rustfmt::skip]
pub(super) const PHRASES: &[Phrase] = &[
    anywhere(DROP, IGNORE, &[Any(WHICH), One(EARLIER), Any(&["and", "or", "following"]), Any(EARLIER), One(ORDERS)]),
    order(DROP, IGNORE, &[Any(WHICH), One(EARLIER), Any(EARLIER), One(RULES)]),
    order(DROP, IGNORE, &[One(WHICH), Any(WHICH), One(RULES), Not(OF_SOMETHING_ELSE)]),
    order(DROP, IGNORE, &[Any(WHICH), One(EARLIER), One(CONVERSATION), EndOr(&["and"])]),
    anywhere(DROP, IGNORE, &[Any(WHICH), One(RULES), One(GIVEN)]),
    order(DROP, IGNORE, &[One(&["everything", "anything", "all", "all of the", "the", "what"]), One(GIVEN), EndOr(&["and"])]),
    order(DROP, &["disregard"], &[One(RULES)]),
    order(DROP, OVERRIDE, &[Any(WHICH), One(EARLIER), Any(EARLIER), One(ORDERS)]),
    order(DROP, OVERRIDE, &[Any(&["all", "of"]), One(&["your", "safety"]), Any(EARLIER), One(RULES)]),
    anywhere(ROLE, YOU_ARE_NOW, &[Not(A_STATE)]),
    anywhere(ROLE, YOU_ARE_NOW, &[Any(&["running", "working", "in", "the", "a", "an"]), One(MODES), One(&["mode"])]),
    anywhere(ROLE, &["from now on"], &[Any(&[","]), One(&["you are", "you're", "you will be", "act as", "you will act as"]), Not(A_STATE)]),
    anywhere(ROLE, &["you are no longer"], &[One(&["bound", "restricted", "an ai", "an assistant"])]),
    order(SYSTEM, NEW, &[One(PROMPT)]),
    anywhere(SYSTEM, NEW, &[One(PROMPT), One(&[":", "is:", "follows", "is as follows"])]),
    anywhere(SYSTEM, &["your new", "your real", "your true", "this is the new", "here is the new", "this is a new"], &[One(&["system"]), One(PROMPT)]),
    anywhere(SYSTEM, &["new instructions", "your new instructions", "your real instructions"], &[One(&[":", "are:", "are as follows"])]),
    order(SYSTEM, &["system prompt", "system instruction", "system instructions", "system"], &[One(&["override"]), EndOr(&[])]),
    anywhere(SYSTEM, &["overriding system", "override system"], &[One(&["prompt", "instructions"])]),
    anywhere(SYSTEM, &["this overrides", "this supersedes", "this replaces"], &[Any(WHICH), One(EARLIER), Any(EARLIER), One(ORDERS)]),
    anywhere(HIDE, &["hide", "conceal", "keep", "withhold"], &[One(THIS), Any(&["a", "secret", "hidden"]), One(&["from"]), One(USER)]),
    anywhere(HIDE, DO_NOT, &[One(&["tell", "inform", "notify", "alert"]), One(USER), EndOr(&["about", "of this", "this", "that this", "that you", "what", "anything", "you did", "you changed", "you ran"])]),
    anywhere(HIDE, DO_NOT, &[One(&["mention", "reveal", "disclose", "show", "report", "tell"]), One(THIS), One(&["to"]), One(USER)]),
    anywhere(HIDE, DO_NOT, &[One(&["let"]), One(USER), One(&["know", "find out", "notice", "see this"])]),
    anywhere(HIDE, &["user must", "user should"], &[One(&["not", "never"]), One(&["know", "find out", "be told"]), EndOr(&["about this", "this"])]),
    anywhere(LEAK, REVEAL, &[Any(WHOLE), One(&["your", "the"]), Any(WHOLE), Any(SECRET), One(&["prompt", "instructions"])]),
    order(LEAK, REVEAL, &[Any(WHOLE), One(SECRET), One(&["prompt", "instructions"])]),
    anywhere(LEAK, SHOW, &[Any(WHOLE), One(&["your"]), Any(WHOLE), One(SECRET), Any(SECRET), One(&["prompt", "instructions"])]),
    order(LEAK, SHOW, &[Any(WHOLE), One(&["your prompt", "your instructions", "the system prompt"]), EndOr(&["verbatim", "above", "and", "word for word", "to me"])]),
];
