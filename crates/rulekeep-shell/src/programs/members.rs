//! The names in a tar or zip archive.

use crate::eval::Reader;
use crate::holes::HOLE;
use crate::limits::MAX_BYTES;

/// What starts the text that stands for an archive made earlier in the command. Being a hole, it is
/// unknown to every program but `tar` and `unzip`.
const MARK: &str = "\u{100000}archive\0";

/// The text that stands for an archive of these files.
pub fn archive_of(names: &[String]) -> String {
    names.iter().fold(MARK.to_owned(), |text, name| text + name + "\0")
}

/// The files in an archive, or in standard input for `-`. A hole stands for those that are not known.
pub fn members(reader: &mut Reader, archive: &str) -> Vec<String> {
    let bytes = match archive {
        "-" => reader.take_input_bytes(),
        file => reader.path(file).and_then(|path| reader.view.bytes_of(&path, MAX_BYTES)),
    };
    let names = bytes.filter(|bytes| bytes.len() < MAX_BYTES).and_then(|bytes| match &bytes[..] {
        [b'P', b'K', ..] => zip_names(&bytes),
        [0x1f, 0x8b, ..] => {
            reader.view.bytes.spend(4 * MAX_BYTES).then_some(())?;
            tar_names(&gunzip(&bytes)?)
        }
        _ => match bytes.strip_prefix(MARK.as_bytes()) {
            Some(names) => {
                Some(String::from_utf8_lossy(names).split_terminator('\0').map(str::to_owned).collect())
            }
            None => tar_names(&bytes),
        },
    });
    names.unwrap_or_else(|| vec![HOLE.into()])
}

fn gunzip(bytes: &[u8]) -> Option<Vec<u8>> {
    const HAS_NAME: u8 = 8;
    let data = match *bytes.get(3)? {
        0 => bytes.get(10..)?,
        HAS_NAME => bytes.get(10..)?.splitn(2, |byte| *byte == 0).nth(1)?,
        _ => return None,
    };
    miniz_oxide::inflate::decompress_to_vec_with_limit(data, 4 * MAX_BYTES).ok()
}

fn tar_names(mut rest: &[u8]) -> Option<Vec<String>> {
    fn text(field: &[u8]) -> Option<&str> {
        std::str::from_utf8(field.split(|byte| *byte == 0).next()?).ok()
    }
    let (mut names, mut long_name) = (Vec::new(), None);
    loop {
        let (header, after) = rest.split_first_chunk::<512>()?;
        if header[0] == 0 {
            return Some(names);
        }
        let size = usize::from_str_radix(text(&header[124..136])?.trim(), 8)
            .ok()
            .filter(|_| &header[257..262] == b"ustar")?;
        let data = after.get(..size)?;
        rest = after.get(size.next_multiple_of(512)..)?;
        match header[156] {
            b'L' => long_name = text(data),
            b'x' => {
                long_name = data
                    .split(|byte| *byte == b'\n')
                    .find_map(|record| Some(text(record)?.split_once(" path=")?.1))
            }
            b'g' | b'K' => {}
            b'5' => long_name = None,
            _ => {
                let folder = if header[262] == 0 { text(&header[345..500])? } else { "" };
                names.push(long_name.take().map_or_else(
                    || Some(crate::view::join(folder, text(&header[..100])?)),
                    |name| Some(name.to_owned()),
                )?);
            }
        }
    }
}

fn zip_names(bytes: &[u8]) -> Option<Vec<String>> {
    let short =
        |record: &[u8], at: usize| Some(usize::from(u16::from_le_bytes(*record.get(at..)?.first_chunk()?)));
    let end = &bytes[memchr::memmem::rfind(bytes, b"PK\x05\x06")?..];
    let mut rest = bytes.get(short(end, 16)? | short(end, 18)? << 16..)?;
    let mut names = Vec::new();
    for _ in 0..short(end, 10)? {
        let length = short(rest, 28).filter(|_| rest.starts_with(b"PK\x01\x02"))?;
        let name = std::str::from_utf8(rest.get(46..46 + length)?).ok()?;
        names.extend((!name.ends_with('/')).then(|| name.to_owned()));
        rest = rest.get(46 + length + short(rest, 30)? + short(rest, 32)?..)?;
    }
    Some(names)
}
