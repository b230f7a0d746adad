//! Expands `{a,b}` into its alternatives.

use super::pattern::Fault;

const MAX_ALTERNATIVES: usize = 256;

/// Every text that the braces stand for. Braces with no comma, as in `{{name}}`, are plain characters.
pub(super) fn expand(text: &str) -> Result<Vec<String>, Fault> {
    let (mut pending, mut done) = (vec![text.to_owned()], Vec::new());
    while let Some(text) = pending.pop() {
        match first_group(&text)? {
            None => done.push(text),
            Some(cuts) => {
                let (Some(&open), Some(&close)) = (cuts.first(), cuts.last()) else { continue };
                for pair in cuts.windows(2).rev() {
                    let choice = text[pair[0] + 1..pair[1]].trim();
                    pending.push([&text[..open], choice, &text[close + 1..]].concat());
                }
            }
        }
        if pending.len() + done.len() > MAX_ALTERNATIVES {
            return Err(("stands for more than 256 globs", "Use fewer braces, or a wildcard."));
        }
    }
    Ok(done)
}

/// The offsets of the opening brace, the commas and the closing brace of the first group to close.
fn first_group(text: &str) -> Result<Option<Vec<usize>>, Fault> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'{' => open.push(vec![at]),
            b',' => open.last_mut().into_iter().for_each(|cuts| cuts.push(at)),
            b'}' => {
                if let Some(mut cuts) = open.pop().filter(|cuts| cuts.len() > 1) {
                    cuts.push(at);
                    return Ok(Some(cuts));
                }
            }
            _ => {}
        }
    }
    if open.is_empty() {
        Ok(None)
    } else {
        Err((
            "has a `{` that is never closed",
            "Add the `}`. In a [list], put quotes around a glob with commas.",
        ))
    }
}
