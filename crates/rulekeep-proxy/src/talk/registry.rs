//! The live threads, and the clues by which a request finds its own.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Thread;

/// Past this many threads, the half that has been idle longest is forgotten.
const CAPACITY: usize = 20_000;
const IDLE_LIMIT: Duration = Duration::from_secs(24 * 60 * 60);
const SWEEP_EVERY: Duration = Duration::from_secs(10 * 60);
/// How many threads and summaries are searched for a request that has no key.
const SEARCHED: usize = 512;
/// Shorter text turns up inside other text by chance.
const DISTINCTIVE: usize = 20;

#[derive(Default)]
pub(super) struct Registry {
    slots: BTreeMap<u64, Slot>,
    next_id: u64,
    /// Threads whose next request will bring this key. Conversations that are alike so far queue up, and so stay apart.
    waiting: HashMap<u64, VecDeque<u64>>,
    /// Every key that a thread has had, for a client that goes back to an earlier turn.
    seen: HashMap<u64, u64>,
    offers: Vec<Offer>,
    summaries: VecDeque<(String, u64)>,
    swept: Option<Instant>,
}

pub(super) struct Slot {
    pub thread: Arc<Thread>,
    used: Instant,
    /// Its last reply ended its turn.
    pub finished: bool,
    pub agent: Option<String>,
    /// Text that a request for its summary would quote. Empty for an agent without tools.
    pub quotes: Vec<String>,
}

/// An open call that may start a sub-agent.
pub(super) struct Offer {
    pub parent: Arc<Thread>,
    pub call: String,
    pub to: String,
    pub brief: String,
    /// What is to arrive in place of the brief.
    pub received: Option<String>,
    /// For a tool that is not known to delegate, the hash of the tools that its caller has: a sub-agent has others.
    pub caller_tools: Option<u64>,
}

impl Registry {
    pub fn next_id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id
    }

    pub fn add(&mut self, thread: Arc<Thread>) {
        let slot = Slot { thread, used: Instant::now(), finished: false, agent: None, quotes: Vec::new() };
        self.slots.insert(slot.thread.id, slot);
    }

    /// A thread's slot, which counts as used.
    pub fn slot(&mut self, id: u64) -> Option<&mut Slot> {
        let slot = self.slots.get_mut(&id)?;
        slot.used = Instant::now();
        Some(slot)
    }

    fn thread(&self, id: u64) -> Option<Arc<Thread>> {
        self.slots.get(&id).map(|slot| slot.thread.clone())
    }

    pub fn park(&mut self, key: u64, id: u64) {
        let queue = self.waiting.entry(key).or_default();
        if !queue.contains(&id) {
            queue.push_back(id);
        }
    }

    pub fn remember(&mut self, key: u64, id: u64) {
        self.seen.insert(key, id);
    }

    pub fn take_waiting(&mut self, key: u64) -> Option<Arc<Thread>> {
        let queue = self.waiting.get_mut(&key)?;
        let id = queue.pop_front();
        if queue.is_empty() {
            self.waiting.remove(&key);
        }
        self.thread(id?)
    }

    pub fn recall(&self, key: u64) -> Option<Arc<Thread>> {
        self.thread(*self.seen.get(&key)?)
    }

    /// The threads of a named run, oldest first.
    pub fn run<'a>(&'a self, session: &'a str) -> impl Iterator<Item = &'a Slot> {
        self.slots.values().filter(move |slot| slot.thread.session == session)
    }

    pub fn offer(&mut self, offer: Offer) {
        self.offers.push(offer);
    }

    pub fn withdraw(&mut self, parent: u64, call: &str) {
        self.offers.retain(|offer| offer.parent.id != parent || offer.call != call);
    }

    /// The call whose brief is one of `prompts`, or else is quoted in one.
    pub fn claim(&mut self, run: Option<&str>, prompts: &[&str], tools: u64) -> Option<Offer> {
        let find = |fits: &dyn Fn(&str, &str) -> bool| {
            self.offers.iter().position(|offer| {
                run.is_none_or(|run| offer.parent.session == run)
                    && offer.caller_tools != Some(tools)
                    && prompts.iter().any(|prompt| fits(prompt.trim(), offer.brief.trim()))
            })
        };
        let at = find(&|prompt, brief| prompt == brief).or_else(|| find(&quotes))?;
        Some(self.offers.remove(at))
    }

    pub fn add_summary(&mut self, summary: &str, id: u64) {
        self.summaries.truncate(SEARCHED);
        self.summaries.push_front((summary.trim().to_owned(), id));
    }

    /// The summary that `opening` quotes, with its thread.
    pub fn take_summary(
        &mut self,
        opening: &str,
        fits: impl Fn(&Thread) -> bool,
    ) -> Option<(String, Arc<Thread>)> {
        let is_it = |(summary, id): &(String, u64)| {
            (quotes(opening, summary) || opening.trim() == summary)
                && self.slots.get(id).is_some_and(|slot| fits(&slot.thread))
        };
        let (summary, id) = self.summaries.remove(self.summaries.iter().position(is_it)?)?;
        Some((summary, self.thread(id)?))
    }

    /// The working agent whose history `prompt` quotes.
    pub fn quoted_in(&self, run: Option<&str>, agent: Option<&str>, prompt: &str) -> Option<Arc<Thread>> {
        let recent = self.slots.values().rev().take(SEARCHED);
        let candidates =
            recent.filter(|slot| !slot.quotes.is_empty() && run.is_none_or(|run| slot.thread.session == run));
        let score = |slot: &Slot| {
            let named = run.is_some() && agent.is_some() && slot.agent.as_deref() == agent;
            slot.quotes.iter().filter(|quote| quotes(prompt, quote)).count() + 3 * usize::from(named)
        };
        let best = candidates
            .map(|slot| (score(slot), slot.used, slot))
            .max_by_key(|(score, used, _)| (*score, *used));
        best.filter(|(score, ..)| *score > 0).map(|(.., slot)| slot.thread.clone())
    }

    /// The runs that have an agent in the middle of a turn.
    pub fn unfinished(&self) -> Vec<String> {
        let slots = self.slots.values().filter(|slot| !slot.finished);
        slots.map(|slot| slot.thread.session.clone()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Forgets old threads, and returns the unfinished runs that are gone with them.
    pub fn sweep(&mut self) -> Vec<String> {
        let full = self.slots.len() > CAPACITY;
        if !full && self.swept.get_or_insert_with(Instant::now).elapsed() < SWEEP_EVERY {
            return Vec::new();
        }
        self.swept = None;
        let mut idle: Vec<_> = self.slots.values().map(|slot| slot.used.elapsed()).collect();
        idle.sort();
        let limit = idle.get(CAPACITY / 2).filter(|_| full).map_or(IDLE_LIMIT, |idle| IDLE_LIMIT.min(*idle));
        let mut gone = self.unfinished();
        self.slots.retain(|_, slot| slot.used.elapsed() < limit);
        let live: BTreeSet<_> = self.slots.values().map(|slot| &slot.thread.session).collect();
        gone.retain(|session| !live.contains(session));
        self.seen.retain(|_, id| self.slots.contains_key(id));
        self.offers.retain(|offer| self.slots.contains_key(&offer.parent.id));
        self.waiting.retain(|_, queue| {
            queue.retain(|id| self.slots.contains_key(id));
            !queue.is_empty()
        });
        gone
    }
}

fn quotes(text: &str, quote: &str) -> bool {
    quote.len() >= DISTINCTIVE && text.len() > quote.len() && text.contains(quote)
}
