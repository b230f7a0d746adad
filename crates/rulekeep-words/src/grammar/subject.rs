//! The code spans that a sentence is about, and what it means to do something to them. A passive or a pronoun is read
//! by putting the verb before them: "`dist/` is never edited" as "edit `dist/`".

use super::Scene;
use super::deeds::{Deed, deed};
use super::literals::literal;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::{Kind, Token, tokenize};

/// Reads "`a` and `b`", "the translations in `po/`" or "build output (`dist/`)", and gives "`a` or `b`".
pub fn subject(at: &mut Cursor, scene: Scene) -> Option<String> {
    at.eat(p!("[both] <the> [existing]"));
    let is_existing = at.follows_word(p!("existing"));
    let mut words = Vec::new();
    while let Some(word) =
        at.take(|token| (token.kind == Kind::Word && words.len() < 4 && is_noun(token)).then_some(*token))
    {
        words.push(word);
    }
    let names = match at.aside() {
        Some(mut inside) => spans(&mut inside).filter(|_| inside.at_end() && !words.is_empty())?,
        None if words.is_empty() => spans(at)?,
        None => {
            at.need(p!("(<in>|named) [the]"))?;
            let place = at.peek()?;
            let is_folder = literal(place, scene.context)?.iter().all(|glob| glob.contains('*'));
            (is_folder && (holds_files(&words, place) || p!("<provenance>").occurs_in(at.ahead())))
                .then_some(())?;
            spans(at)?
        }
    };
    at.eat(p!("file*|folder*|directory*|call*|annotation*|filter|keyword|macro*|function*|command*|script
         |flag|module"));
    Some(format!("{}{}", if is_existing { "existing " } else { "" }, names.join(" or ")))
}

/// Whether these words name whole files in that folder, and not something inside of files.
pub fn holds_files(words: &[Token], folder: &Token) -> bool {
    let is_its_name = |word: &Token| {
        word.text.len() > 3 && folder.text.split('/').any(|part| part.eq_ignore_ascii_case(word.text))
    };
    let kinds =
        p!("everything|anything|file*|source*|script*|component*|template*|migration*|fixture*|snapshot*
         |translations|contracts|pages|docs|documents|assets|schemas|bindings|plugins|images|definitions
         |cassettes
         |modules|notebooks|output*|manifests|workflows|artifacts");
    words.last().is_some_and(|last| kinds.has(last.text) || is_its_name(last))
}

fn is_noun(word: &Token) -> bool {
    !p!("<in>|<condition>|<and>|<ban>|named|is|are|has|have|must|should|no|not|for|with|to|of|on|by|it|we
         |i|you|use|run|see")
    .has(word.text)
}

fn spans<'a>(at: &mut Cursor<'a>) -> Option<Vec<&'a str>> {
    at.list(|at| {
        at.eat(p!("<the>"));
        at.take(|token| (token.kind == Kind::Code).then_some(token.source))
    })
}

/// The deed that `words` state, together with whatever place comes next.
pub fn done_as(words: &str, at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    completed(&tokenize(words), at, scene)
}

/// Reads on as if `start` stood before the cursor.
pub fn completed(start: &[Token], at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    let whole = [start, at.ahead()].concat();
    let mut reading = Cursor::new(&whole, 0);
    let found = deed(&mut reading, scene)?;
    at.pass(reading.position().checked_sub(start.len())?);
    Some(found)
}

/// "use it", "commit them"
pub fn of_pronoun(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    let verb = at.take(|token| {
        p!("use|run|call|import|commit|stage|open|read|access|create").has(token.text).then_some(token.text)
    })?;
    at.need(p!("it|them|this|these|one|that (file|command)"))?;
    let named = (scene.named)()?;
    // What is neither a command nor a path is not "run" or "read" in the sense of a check.
    let found = done_as(&format!("{verb} {named}"), at, scene)?;
    let is_code = found.iter().any(|deed| matches!(deed, Deed::Write(_)));
    (!is_code || p!("use|call|import").has(verb)).then_some(found)
}
