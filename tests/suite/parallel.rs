//! Reading on several threads gives what one gives.

use std::cell::Cell;
use std::fs;

use rayon::prelude::*;
use tsdl_tests::folder_with;
use tsdl_trace::{Message, Trace, Typed};

use crate::fixtures::app;

const PACKET_BYTES: usize = 1 << 16;

#[derive(Debug, Default, PartialEq)]
struct Totals {
    events: u64,
    sum_of_ids: u64,
    sum_of_times: i128,
    errors: usize,
    losses: usize,
}

impl Totals {
    fn of(events: &mut Typed<app::Schema>) -> Self {
        let mut totals = Self::default();
        for event in &mut *events {
            let Ok(event) = event else {
                totals.errors += 1;
                continue;
            };
            let app::Payload::AppTick(tick) = event.payload() else {
                panic!("only ticks were written");
            };
            totals.events += 1;
            totals.sum_of_ids += tick.id;
            totals.sum_of_times += event.time().unwrap();
        }
        totals.losses = events.events().losses().len();
        totals
    }

    fn add(self, other: Self) -> Self {
        Self {
            events: self.events + other.events,
            sum_of_ids: self.sum_of_ids + other.sum_of_ids,
            sum_of_times: self.sum_of_times + other.sum_of_times,
            errors: self.errors + other.errors,
            losses: self.losses + other.losses,
        }
    }
}

/// A stream of about 4 MB, which has lost every second packet.
fn stream_with_gaps() -> Vec<u8> {
    let now = Cell::new(0);
    let mut bytes = Vec::new();
    let fields = app::PacketFields {
        stream_instance_id: 0,
        cpu_id: 0,
    };
    let mut writer = app::Writer::new(vec![0; PACKET_BYTES], || now.get(), &mut bytes, fields);
    let context = app::CommonContext {
        vtid: 7,
        procname: "app".into(),
    };
    for id in 0..200_000 {
        now.set(now.get() + 1_000);
        writer
            .write_with(&context, &(), &app::AppTick { id, load: 1 })
            .unwrap();
    }
    drop(writer);
    let whole = folder_with(&[("metadata", app::METADATA.as_bytes()), ("stream", &bytes)]);
    let packets = Trace::open(&whole).unwrap().streams()[0].packets().unwrap();
    let bounds = Vec::from_iter(packets.iter().map(|packet| packet.offset() as usize));
    let kept = bounds.chunks_exact(2).map(|pair| &bytes[pair[0]..pair[1]]);
    Vec::from_iter(kept).concat()
}

#[test]
fn each_event_error_and_loss_is_in_one_piece() {
    let mut stream = stream_with_gaps();
    stream.truncate(stream.len() - 1_000);
    let folder = folder_with(&[("metadata", app::METADATA.as_bytes()), ("stream", &stream)]);
    fs::create_dir(folder.path().join("invalid")).unwrap();
    fs::write(
        folder.path().join("invalid/metadata"),
        "/* CTF 1.8 */ trace {",
    )
    .unwrap();
    let trace = Trace::open(&folder).unwrap();

    let expected = Totals::of(&mut trace.typed().unwrap());
    assert_eq!(expected.errors, 2);
    assert!(
        expected.losses > 50 && expected.events > 90_000,
        "{expected:?}"
    );

    let pieces: Result<Vec<_>, _> = trace.par_typed(Totals::of).unwrap().collect();
    let pieces = pieces.unwrap();
    assert!(pieces.len() > 3, "{} pieces", pieces.len());
    assert_eq!(
        pieces.into_iter().fold(Totals::default(), Totals::add),
        expected
    );
}

#[test]
fn reading_ahead_changes_no_message() {
    let whole = stream_with_gaps();
    let mut damaged = whole[..whole.len() - 1_000].to_vec();
    damaged[whole.len() / 2..][..500].fill(0xff);
    let metadata = app::METADATA.as_bytes();
    let folder = folder_with(&[("metadata", metadata), ("a", &whole), ("b", &damaged)]);
    let selections = [
        Trace::options(),
        Trace::options().filter("id & 0xfff == 0"),
        Trace::options().filter("load == 7"),
    ];
    for options in selections {
        let outline = |read_ahead| {
            let trace = options
                .clone()
                .read_ahead(read_ahead)
                .open(&folder)
                .unwrap();
            Vec::from_iter(trace.messages().map(|message| match message {
                Ok(Message::Event(event)) => {
                    format!("{} {}", event.stream().name(), event.offset())
                }
                other => format!("{other:?}"),
            }))
        };
        let expected = outline(false);
        assert!(expected.iter().any(|line| line.starts_with("Err")));
        assert!(outline(true) == expected);
    }
}

#[test]
fn a_reading_can_be_dropped_while_it_reads_ahead() {
    let metadata = app::METADATA.as_bytes();
    let folder = folder_with(&[("metadata", metadata), ("stream", &stream_with_gaps())]);
    let trace = Trace::open(&folder).unwrap();
    let first_time = || trace.events().next().unwrap().unwrap().cycles();
    assert_eq!([first_time(), first_time()], [Some(1_000); 2]);
}
