//! Holds the fast framer against the steps: wherever it succeeds, they must give the same result.

mod events;
mod layouts;

use std::sync::LazyLock;

use tsdl_runtime::internal::{Cursor, Limit, Progress};

use self::layouts::Layout;
use fastrand::Rng;

use super::{Framed, Job, Machine};

static LAYOUTS: LazyLock<Vec<Layout>> = LazyLock::new(layouts::all);

/// How many bytes the fast framer may read from the start of a field.
const READ_AHEAD: usize = 64;

/// Where to frame an event.
#[derive(Clone, Copy, Debug)]
struct Start {
    position: u64,
    clock: u64,
    /// The position by which the event must end.
    limit: u64,
}

/// All that framing one event results in.
#[derive(Debug, PartialEq)]
struct Outcome {
    class: u32,
    /// Where the header, the two contexts and the payload start, and where the payload ends.
    bounds: [u32; 5],
    cycles: u64,
    position_after: u64,
    clock_after: u64,
}

impl Outcome {
    fn new(event: &Framed, cursor: &Cursor, progress: &Progress) -> Self {
        Self {
            class: event.class,
            bounds: [
                event.header,
                event.common_context,
                event.specific_context,
                event.payload,
                event.end,
            ],
            cycles: event.cycles,
            position_after: cursor.position(),
            clock_after: progress.clock,
        }
    }
}

/// Frames one event with the steps, which see no byte after the limit, and checks it as the scanner does.
fn frame_by_steps(layout: &Layout, bytes: &[u8], start: Start) -> Option<Outcome> {
    let content = &bytes[..start.limit.div_ceil(8) as usize];
    let mut cursor = Cursor::new(content, start.position);
    let mut progress = Progress::new(start.clock);
    let mut machine = Machine::default();
    let frame = layout
        .program
        .events
        .frame(&mut machine, &mut cursor, &mut progress)
        .ok()?;
    if cursor.position() > start.limit || cursor.position() == start.position {
        return None;
    }
    Some(Outcome::new(
        &Framed::new(frame, cursor.position()),
        &cursor,
        &progress,
    ))
}

/// Frames one event with the fast framer. If that gives up, it must have changed nothing.
fn frame_fast(layout: &Layout, bytes: &[u8], start: Start) -> Option<Outcome> {
    let framer = layout
        .program
        .events
        .fast_framer
        .as_ref()
        .expect(&layout.name);
    let mut cursor = Cursor::new(bytes, start.position);
    let mut progress = Progress::new(start.clock);
    let mut batch = Vec::new();
    let job = Job {
        bodies: &layout.program.events.bodies,
        machine: &mut Machine::default(),
        limit: Limit::at(start.limit),
        batch: &mut batch,
        room: 1,
    };
    framer.frame(job, &mut cursor, &mut progress);
    let Some(event) = batch.first() else {
        assert_eq!(cursor.position(), start.position, "{}", layout.name);
        assert_eq!(progress.clock, start.clock, "{}", layout.name);
        return None;
    };
    Some(Outcome::new(event, &cursor, &progress))
}

/// Says whether the fast framer succeeds, and asserts that the steps then agree with it.
fn succeeds_as_the_steps_do(layout: &Layout, bytes: &[u8], start: Start) -> bool {
    let Some(fast) = frame_fast(layout, bytes, start) else {
        return false;
    };
    let by_steps = frame_by_steps(layout, bytes, start);
    assert_eq!(Some(fast), by_steps, "{start:?} of {}", layout.name);
    true
}

/// Runs `test` on each layout, with random numbers that depend on nothing but the layout's place.
fn for_each_layout(mut test: impl FnMut(&Layout, &mut Rng)) {
    for (seed, layout) in (0..).zip(LAYOUTS.iter()) {
        test(layout, &mut Rng::with_seed(seed));
    }
}

fn with_read_ahead(bytes: &[u8]) -> Vec<u8> {
    [bytes, &[0; READ_AHEAD]].concat()
}

#[test]
fn sound_events_are_framed_alike() {
    for_each_layout(|layout, random| {
        let sound = events::write(layout, 150, random);
        let bytes = with_read_ahead(&sound.bytes);
        let mut fast_count = 0;
        for event in &sound.events {
            let start = Start {
                position: event.start,
                clock: random.u64(..),
                limit: event.end,
            };
            let by_steps = frame_by_steps(layout, &bytes, start).expect(&layout.name);
            assert_eq!(by_steps.class as usize, event.class, "{}", layout.name);
            assert_eq!(by_steps.position_after, event.end, "{}", layout.name);

            let is_fast = succeeds_as_the_steps_do(layout, &bytes, start);
            let is_before_zeros = Cursor::new(&bytes, event.end).is_before_zeros();
            assert_eq!(
                is_fast, !is_before_zeros,
                "class {} of {}",
                event.class, layout.name
            );
            fast_count += usize::from(is_fast);
        }
        assert!(fast_count > sound.events.len() * 3 / 4, "{}", layout.name);
    });
}

#[test]
fn an_event_that_passes_the_limit_by_one_bit_is_left_to_the_steps() {
    for_each_layout(|layout, random| {
        let sound = events::write(layout, 20, random);
        let bytes = with_read_ahead(&sound.bytes);
        for event in &sound.events {
            let start = Start {
                position: event.start,
                clock: 0,
                limit: event.end - 1,
            };
            assert_eq!(frame_fast(layout, &bytes, start), None, "{}", layout.name);
        }
    });
}

#[test]
fn a_batch_holds_the_events_that_the_steps_find_one_by_one() {
    const ROOM: usize = 8;
    for_each_layout(|layout, random| {
        let sound = events::write(layout, 2 * ROOM, random);
        let bytes = with_read_ahead(&sound.bytes);
        let limit = 8 * sound.bytes.len() as u64;
        let mut start = Start {
            position: 0,
            clock: random.u64(..),
            limit,
        };

        let framer = layout.program.events.fast_framer.as_ref().unwrap();
        let mut cursor = Cursor::new(&bytes, start.position);
        let mut progress = Progress::new(start.clock);
        let mut batch = Vec::new();
        let job = Job {
            bodies: &layout.program.events.bodies,
            machine: &mut Machine::default(),
            limit: Limit::at(limit),
            batch: &mut batch,
            room: ROOM,
        };
        framer.frame(job, &mut cursor, &mut progress);

        assert_eq!(batch.len(), ROOM, "{}", layout.name);
        for event in &batch {
            let by_steps = frame_by_steps(layout, &bytes, start).unwrap();
            assert_eq!(event.cycles, by_steps.cycles, "{}", layout.name);
            assert_eq!(
                u64::from(event.end),
                by_steps.position_after,
                "{}",
                layout.name
            );
            start.position = by_steps.position_after;
            start.clock = by_steps.clock_after;
        }
        assert_eq!(cursor.position(), start.position, "{}", layout.name);
        assert_eq!(progress.clock, start.clock, "{}", layout.name);
    });
}

#[test]
fn damaged_events_are_framed_alike_or_left_to_the_steps() {
    for_each_layout(|layout, random| {
        let mut sound = events::write(layout, 150, random);
        for event in &sound.events {
            // Ids and lengths lie near the start of an event.
            let bit = event.start + random.u64(..(event.end - event.start).min(200));
            sound.bytes[bit as usize / 8] ^= 1 << (bit % 8);
        }
        // No bytes are added, so that the last events also test loads that would pass the end of the buffer.
        let limit = 8 * sound.bytes.len() as u64;
        let mut fast_count = 0;
        for event in &sound.events {
            let start = Start {
                position: event.start,
                clock: random.u64(..),
                limit,
            };
            fast_count += usize::from(succeeds_as_the_steps_do(layout, &sound.bytes, start));
        }
        assert!(
            (1..sound.events.len()).contains(&fast_count),
            "{}",
            layout.name
        );
    });
}

#[test]
fn random_bytes_are_framed_alike_or_left_to_the_steps() {
    const LEN: u64 = 2048;
    for_each_layout(|layout, random| {
        // Evenly random bytes would hardly ever hold a known id and a length that fits.
        let mut bytes = Vec::new();
        for _ in 0..LEN {
            bytes.push(match random.u64(..8) {
                0..4 => 0,
                4 => 0xff,
                5 => random.u64(..) as u8,
                _ => random.u64(..16) as u8,
            });
        }
        // The plan relies on events starting at a multiple of their alignment, which is at most 64 bits here.
        let mut fast_count = 0;
        for position in (0..8 * LEN).step_by(64) {
            let limit = (position + random.u64(..4096)).min(8 * LEN);
            let start = Start {
                position,
                clock: random.u64(..),
                limit,
            };
            fast_count += usize::from(succeeds_as_the_steps_do(layout, &bytes, start));
        }
        assert!(fast_count > 0, "{}", layout.name);
    });
}
