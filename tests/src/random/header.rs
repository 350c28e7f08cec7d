//! The shapes of an event header.

use fastrand::Rng;

use super::{Encoder, Integer};

/// The id that says that an extended header follows. Lower ids fit the compact form.
const EXTENDED_ID: u64 = 2;

/// The width of the id in an extended header.
const EXTENDED_ID_BITS: u32 = 9;

/// The `event.header` of a stream class.
#[derive(Clone, Copy)]
pub(super) struct Header {
    shape: Shape,
    id: Integer,
    timestamp: Integer,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Absent,
    IdOnly,
    TimestampOnly,
    IdThenTimestamp,
    TimestampThenId,
    /// LTTng's header, whose id selects a compact form or an extended one with a whole timestamp.
    CompactOrExtended,
}

impl Header {
    pub fn random(rng: &mut Rng, is_big_endian: bool) -> Self {
        let shape = match rng.u8(0..8) {
            0 => Shape::Absent,
            1 => Shape::IdOnly,
            2 => Shape::TimestampOnly,
            3 => Shape::IdThenTimestamp,
            4 => Shape::TimestampThenId,
            _ => Shape::CompactOrExtended,
        };
        let integer = |bits, alignment| Integer {
            alignment,
            ..Integer::packed(bits, is_big_endian)
        };
        if rng.bool() {
            Self {
                shape,
                id: integer(rng.u32(2..=16), 1),
                timestamp: integer(rng.u32(4..=40), 1),
            }
        } else {
            Self {
                shape,
                id: integer(8 << rng.u32(0..=2), 8),
                timestamp: integer(8 << rng.u32(0..=3), 8),
            }
        }
    }

    pub fn has_id(&self) -> bool {
        !matches!(self.shape, Shape::Absent | Shape::TimestampOnly)
    }

    pub fn has_timestamp(&self) -> bool {
        !matches!(self.shape, Shape::Absent | Shape::IdOnly)
    }

    /// The cycles from one event to the next, which this header can tell.
    pub fn random_gap(&self, rng: &mut Rng) -> u64 {
        let mut bits = self.timestamp.bits.min(40);
        if self.shape == Shape::CompactOrExtended {
            bits += 1;
        }
        rng.u64(..1 << bits) >> rng.u32(0..4)
    }

    /// The entry of the `stream` block. The clock is `ticks`, and `time_t` is its whole value.
    pub fn declaration(&self) -> String {
        let id = self.id;
        let Integer {
            bits, alignment, ..
        } = self.timestamp;
        let timestamp = format!(
            "integer {{ size = {bits}; align = {alignment}; map = clock.ticks.value; }} timestamp;"
        );
        let members = match self.shape {
            Shape::Absent => return String::new(),
            Shape::IdOnly => format!("{id} id;"),
            Shape::TimestampOnly => timestamp,
            Shape::IdThenTimestamp => format!("{id} id; {timestamp}"),
            Shape::TimestampThenId => format!("{timestamp} {id} id;"),
            Shape::CompactOrExtended => format!(
                "enum : {id} {{ compact = 0 ... 1, extended = {EXTENDED_ID} }} id;
                variant <id> {{
                    struct {{ {timestamp} }} compact;
                    struct {{ integer {{ size = {EXTENDED_ID_BITS}; align = 1; }} id; time_t timestamp; }} extended;
                }} v;"
            ),
        };
        format!("event.header := struct {{ {members} }};")
    }

    /// Appends the header of an event of the class `id`, at the time `now`, which is `gap` cycles after the last.
    pub fn encode(&self, packet: &mut Encoder, id: u64, now: u64, gap: u64) {
        let fits_compact_form = id < EXTENDED_ID && u128::from(gap) >> self.timestamp.bits == 0;
        let packed = |bits| Integer::packed(bits, self.id.is_big_endian);
        let fields: &[(Integer, u64)] = match self.shape {
            Shape::Absent => &[],
            Shape::IdOnly => &[(self.id, id)],
            Shape::TimestampOnly => &[(self.timestamp, now)],
            Shape::TimestampThenId => &[(self.timestamp, now), (self.id, id)],
            Shape::CompactOrExtended if !fits_compact_form => &[
                (self.id, EXTENDED_ID),
                (packed(EXTENDED_ID_BITS), id),
                (packed(64), now),
            ],
            Shape::IdThenTimestamp | Shape::CompactOrExtended => {
                &[(self.id, id), (self.timestamp, now)]
            }
        };
        for &(integer, value) in fields {
            packet.put(integer, value);
        }
    }
}
