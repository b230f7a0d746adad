//! JSON and JSON Lines on disk, read a line at a time.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read};
use std::path::Path;

use rulekeep_core::{document, text_file};
use serde::de::DeserializeOwned;

use crate::error::{Error, InFile};

/// A text file in any of the encodings that editors save; `None` when there is no such file.
pub fn text(path: &Path) -> Result<Option<String>, Error> {
    match std::fs::read(path) {
        Ok(bytes) => Ok(Some(text_file::decode(&bytes).in_file(path)?)),
        Err(problem) if problem.kind() == ErrorKind::NotFound => Ok(None),
        Err(problem) => Err(Error::in_file(path, problem)),
    }
}

/// A JSON file; `None` when there is no such file.
pub fn json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    text(path)?.map(|text| serde_json::from_str(&text).in_file(path)).transpose()
}

/// A YAML or JSON file that people write; `None` when there is no such file.
pub fn yaml(path: &Path) -> Result<Option<serde_json::Value>, Error> {
    let parse =
        |text: String| document::parse(&path.display().to_string(), text.as_bytes()).map_err(Error::new);
    text(path)?.map(parse).transpose()
}

/// What a file that must be there holds.
pub fn required<T>(path: &Path, read: impl FnOnce(&Path) -> Result<Option<T>, Error>) -> Result<T, Error> {
    read(path)?.ok_or_else(|| Error::in_file(path, "the file is missing"))
}

/// Visits each line that is not blank, with its number, until `visit` answers `false`. Returns the bytes read.
pub fn lines(path: &Path, mut visit: impl FnMut(u64, &str) -> Result<bool, Error>) -> Result<u64, Error> {
    let mut reader = BufReader::with_capacity(1 << 16, File::open(path).in_file(path)?);
    let mut source: Box<dyn BufRead> =
        if matches!(reader.fill_buf().in_file(path)?, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
            let mut bytes = Vec::new();
            reader.read_to_end(&mut bytes).in_file(path)?;
            Box::new(std::io::Cursor::new(text_file::decode(&bytes).in_file(path)?))
        } else {
            Box::new(reader)
        };
    let (mut line, mut total) = (Vec::new(), 0);
    for number in 1.. {
        line.clear();
        match source.read_until(b'\n', &mut line).in_file(path)? {
            0 => break,
            length => total += length as u64,
        }
        // A write that was cut short may end inside a character.
        let text = std::str::from_utf8(&line).map_or_else(|_| String::from_utf8_lossy(&line), Into::into);
        let text =
            text.trim_start_matches('\u{feff}').trim_matches(|c: char| c.is_ascii_whitespace() || c == '\0');
        if !text.is_empty() && !visit(number, text)? {
            break;
        }
    }
    Ok(total)
}

/// One line of a trace; `None` when it is torn, as by a process killed in mid-write.
pub fn parse_line<'a, T: serde::Deserialize<'a>>(
    path: &Path,
    number: u64,
    line: &'a str,
) -> Result<Option<T>, Error> {
    match serde_json::from_str(line) {
        Ok(value) => Ok(Some(value)),
        Err(problem) if problem.is_eof() || problem.is_syntax() && line.starts_with('{') => Ok(None),
        Err(problem) => {
            let problem = problem.to_string();
            let cause = problem.split(" at line ").next().unwrap_or_default();
            Err(Error::in_file(path, format_args!("line {number} is not an event: {cause}")))
        }
    }
}
