//! Words for work in general: "making any code changes", "you edit this repository". As a condition they always hold.

use crate::text::cursor::Cursor;
use crate::text::phrase::p;

/// What such words cover.
#[derive(Clone, Copy)]
pub struct Work {
    /// They speak of code, not of every file.
    pub is_code: bool,
    /// They leave out small changes, which no check can tell.
    pub is_major: bool,
}

/// Reads up to the end of a clause that names work and nothing in particular.
pub fn ordinary(at: &mut Cursor) -> Option<Work> {
    let (from, mut end) = (*at, *at);
    let mut next = from;
    while word(&mut next) {
        let is_link = next.follows_word(p!("<and>|on|in|to|with|within|of|for|a|an|the|any|all"));
        end = if is_link { end } else { next };
        // In "when you edit code, update the notes" the order is no part of it.
        if !is_link && next.sees(p!("[<and>] (<imperative>|re_run|automatically|immediately|also)")) {
            let goes_on = next.follows_word(p!("you|i|we")) || next.sees(p!("or|work|fix ,|change|edit"));
            if !goes_on || next.sees(p!(", (work|change|edit|fix)")) {
                break;
            }
        }
    }
    let words = end.since(from);
    let is_broad =
        p!("change*|changing|edit*~|modification*|modify~|modified|work~|task*|code|codebase|coding
         |repository|repo|project|contribute~|develop~|implementation*|refactor*~|anything|updating files
         |action*")
        .occurs_in(words);
    // A feature, a test or a file that is added is one kind of work among others.
    let is_narrow = p!("add~|create~|write~|generate~|new").occurs_in(words)
        && !p!("code|change*|changing|changed|edit*~|modify~|modified|update~|implementation*")
            .occurs_in(words);
    let ends = end.at_pause()
        || end.sees(p!(
            "<imperative>|<reason>|<condition>|<everywhere>|and|must|should|i|we|re_run|also|require*
             |automatically|immediately|to (<check>|ensure|make sure|confirm|catch|keep|understand)|<agent>"
        ));
    (is_broad && !is_narrow && ends).then_some(())?;
    *at = end;
    Some(Work {
        is_code: p!("code|source|logic|refactor*~|implementation*|behavior|behaviour").occurs_in(words),
        is_major: p!("<major>|behavior|behaviour").occurs_in(words),
    })
}

fn word(at: &mut Cursor) -> bool {
    // "this wiki repository"
    let named_project = at.attempt(|at| {
        at.need(p!("this"))?;
        let name = at.skip_until(p!("repository|repo|project|codebase"));
        (name.len() <= 2 && at.eat(p!("repository|repo|project|codebase"))).then_some(())
    });
    named_project.is_some()
        || at.eat(p!("you|i|we|youve|youre|have|has|are|is|been|<and>|on|in|to|with|within|of|for|a|an|the
        |any|all
             |each|every|your|pretty much|(series|set) of|new|existing|<major>
             |work~|edit*~|modify~|modified|updating|update (code|files)|change*~|changed|make~|made
             |write~|add~|implement~
             |contribute~|develop~|refactor*~|coding|complete~|finish~|done|touch~|fixing|extend~|resume~
             |generate~
             |modification*|updates|task*|code|codebase|repository|repo|project|file*|feature*|functionality
             |bug [fix*]|bugs|fixes|implementation*|issues|source|deletions|logic|behavior|behaviour|batch
             |anything
             |application|propose~|plan*~|answering|questions|response|take~|action*|proceed~|start~
             |begin~|do~|else
             |tweaks|step|round"))
}
