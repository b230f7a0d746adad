//! What a model server or a client sends goes through each API's reader without a panic, and a
//! stream gives the same events wherever its chunks end.
#![no_main]
// The proxy keeps these modules private, so they are compiled in, and not all of them is used.
#![allow(dead_code, unused_imports)]

#[path = "../../crates/rulekeep-proxy/src/relay/mod.rs"]
mod relay;
#[path = "../../crates/rulekeep-proxy/src/wire/mod.rs"]
mod wire;

use relay::{Flow, sse};
use wire::{Release, Request};

fn events(bytes: &[u8], chunk: usize) -> Vec<sse::Event> {
    let (mut reader, mut events) = (sse::Reader::default(), Vec::new());
    for piece in bytes.chunks(chunk) {
        reader.push(piece);
        events.extend(std::iter::from_fn(|| reader.next_event()));
    }
    reader.end();
    events.extend(std::iter::from_fn(|| reader.next_event()));
    events
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let stream = events(bytes, 7);
    assert_eq!(stream, events(bytes, usize::MAX));
    let release = Release { keep: vec![false, true], text: (bytes.len() % 2 == 0).then(|| "No.".to_owned()) };
    for dialect in ["/chat/completions", "/responses", "/messages"].into_iter().filter_map(wire::at_path) {
        if let Ok(mut request) = Request::parse(dialect, &bytes.to_vec().into()) {
            (0..request.len()).for_each(|at| drop(request.items(at)));
            dialect.pin(&mut request, "A rule.");
            request.to_bytes();
        }
        if let Some(mut reply) = wire::parse_json(bytes).ok().filter(|reply| dialect.turn(reply).is_some()) {
            dialect.amend(&mut reply, &release);
        }
        let (mut relay, mut out) = (dialect.relay(), Vec::new());
        for is_last_attempt in [false, true] {
            let mut parsed =
                stream.iter().filter_map(|event| Some((event, wire::parse_json(&event.data).ok()?)));
            parsed.find(|(event, data)| relay.feed(event, data.clone(), &mut out) != Flow::More);
            relay.done();
            match relay.turn() {
                Some(_) if is_last_attempt => relay.release(&release, &mut out),
                Some(_) => relay.restart(&mut out),
                None => relay.fail("cut off", &mut out),
            }
        }
    }
});
