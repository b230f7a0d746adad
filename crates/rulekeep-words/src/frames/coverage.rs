//! Changes that must come with tests: "Add tests for any code that you change".

use super::habit::is_standing;
use super::{Meaning, Why};
use crate::grammar::Scene;
use crate::grammar::concepts::tests;
use crate::grammar::file_sets::{ANY_TEST, SOURCE_FILES, TESTED_FILES, not_shipped};
use crate::grammar::literals::floating;
use crate::grammar::triggers::Trigger;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;

/// "Write tests for all new and changed code", "Every change must include tests", "Write the tests first"
pub fn tests_with_changes(at: &mut Cursor, scene: Scene) -> Option<Vec<Meaning>> {
    is_standing(at, scene)?;
    let subject = if at.eat(p!("<add-tests>")) {
        if at.eat(p!("first|before [the|any] (implementation|implementing|code|writing code)")) {
            return with_tests(Trigger::default(), scene).filter(|_| at.at_pause());
        }
        at.aside();
        at.need(p!("for|with|alongside|covering"))?;
        at.skip_until(p!("<reason>|<condition>|in|under|using|with"))
    } else {
        at.eat(p!("(ensure|make sure) [that]"));
        let has = p!("[must|should] (include*|have|has|come* with|ship* with|be (accompanied|covered) by
             |require*|need*)
             <some-tests>");
        let subject = at.skip_until(has);
        at.eat(has).then_some(subject)?
    };
    let only_work = p!("{<the>|<and>|new|changed|modified|new/changed|code|change*|logic|behavior
         |behaviour|feature*
         |functionality|function*|bug|bugs|fix*|business|runtime|application|production|that|you|write|add
         |modify|touch}");
    // Whether a change is a new feature is more than a check can tell.
    let is_every_change = p!("change*|changed|new/changed|modified|code|logic|fix*").occurs_in(subject);
    (only_work.longest(subject) == Some(subject.len()) && is_every_change).then_some(())?;
    (!at.sees(p!("[,] <condition>"))).then_some(())?;
    with_tests(Trigger::default(), scene)
}

/// The duty to change a test along with the code.
pub fn with_tests(when: Trigger, scene: Scene) -> Option<Vec<Meaning>> {
    let context = scene.context;
    let code = floating(TESTED_FILES, context);
    let is_any_code = when.changed.iter().all(|glob| glob.ends_with(SOURCE_FILES));
    if when.is_major || when.ahead_of_change || !context.tree.has_match(&code, &[]) {
        return Some(vec![Meaning::Unchecked(Why::Conditional)]);
    }
    let when_changed = if is_any_code { vec![code] } else { when.changed };
    // A first test may come in a place that the repository does not have yet.
    let mut must_change = tests(context);
    must_change.retain(|glob| glob.contains('/'));
    must_change.push(ANY_TEST.into());
    Some(vec![Meaning::ChangeTogether {
        when_changed,
        must_change,
        except: not_shipped(),
        before: when.before,
    }])
}
