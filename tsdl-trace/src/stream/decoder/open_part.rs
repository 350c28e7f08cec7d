//! The part of a stream that is being read.
//!
//! In a followed file that was preallocated, zeros stand for data that is still to come. The scanner takes them for
//! unused space or for damage, so it is put back before them when data replaces them.

use std::time::Instant;

use tsdl_runtime::internal::{Item, Scanner};
use tsdl_runtime::{Fault, ReadError};

use crate::report::error::Error;
use crate::source::{Nature, Supply, UNFINISHED_GRACE, UNWRITTEN_ZEROS};
use crate::stream::{Found, HEADER_READ_SIZE, Scan};

pub struct OpenPart {
    pub scan: Scan,
    pub name: String,
    /// The scanner as it was after its last item, while a followed file has no further one.
    checkpoint: Option<Scanner>,
    /// Since when the next item has looked half written.
    doubted_since: Option<Instant>,
}

impl OpenPart {
    pub fn new(mut scan: Scan, name: String) -> Self {
        // The scanner's clock counts the wraps of a full timestamp. The decoder adds those of a counter that wraps early.
        let decoding = &scan.interpreter.trace.context.options.decoding;
        if let Some(share) = &scan.share
            && !decoding.wraps_early()
        {
            let clock = scan.scanner.clock().max(share.start.earlier_cycles);
            scan.scanner.set_clock(clock);
        }
        Self {
            scan,
            name,
            checkpoint: None,
            doubted_since: None,
        }
    }

    pub fn advance(&mut self) -> Result<Found, Error> {
        if self.scan.source.nature() != Nature::Followed {
            return self.scan.advance();
        }
        let found = self.advance_in_followed_file()?;
        let unfinished_offset = match found {
            Found::Pending => self
                .scan
                .scanner
                .unfinished_offset(&self.scan.buffer.window()),
            Found::Item(_) | Found::Idle { .. } => None,
        };
        self.scan.source.note_unfinished(unfinished_offset);
        Ok(found)
    }

    fn advance_in_followed_file(&mut self) -> Result<Found, Error> {
        let checkpoint = match self.checkpoint.take() {
            Some(checkpoint) => checkpoint,
            None => self.scan.scanner.clone(),
        };
        loop {
            let found = self.scan.advance()?;
            let has_filled_zeros = self.scan.source.take_filled_zeros();
            if has_filled_zeros {
                self.rewind(&checkpoint);
                continue;
            }
            if self.looks_half_written(&found) {
                let since = self.doubted_since.get_or_insert_with(Instant::now);
                if since.elapsed() < UNFINISHED_GRACE && !self.scan.source.is_complete() {
                    self.rewind(&checkpoint);
                    return Ok(Found::Pending);
                }
            }
            if matches!(found, Found::Pending) {
                self.checkpoint = Some(checkpoint);
            } else {
                self.doubted_since = None;
            }
            return Ok(found);
        }
    }

    fn rewind(&mut self, checkpoint: &Scanner) {
        self.scan.scanner = checkpoint.clone();
        self.scan.buffer.clear();
        self.scan.buffer.offset = checkpoint.origin();
    }

    fn looks_half_written(&mut self, found: &Found) -> bool {
        match found {
            Found::Item(Item::PacketBegin) => self.is_context_among_zeros(),
            Found::Item(Item::Damage(error)) => self.is_damage_among_zeros(error),
            Found::Item(_) | Found::Idle { .. } | Found::Pending => false,
        }
    }

    /// Whether zeros run from within the context of the new packet on into the events that it promises.
    fn is_context_among_zeros(&self) -> bool {
        let scanner = &self.scan.scanner;
        let info = scanner.packet();
        let window = self.scan.buffer.window();
        let preamble = scanner.preamble(&window);
        let events = window.from(scanner.packet_offset() + preamble.len() as u64);
        let is_empty = info.content_size == Some(info.events_start);
        !is_empty && preamble.ends_with(&[0]) && events.starts_with(&UNWRITTEN_ZEROS)
    }

    fn is_damage_among_zeros(&mut self, error: &ReadError) -> bool {
        if self.scan.source.has_hole(error.offset) {
            return false;
        }
        if error.fault == Fault::Zeroed {
            return true;
        }
        let mut bytes = [0; HEADER_READ_SIZE];
        match self.scan.source.read(error.offset, &mut bytes) {
            Ok(Supply::Bytes(len)) => bytes[..len].ends_with(&UNWRITTEN_ZEROS),
            // The bytes have changed since the scanner saw them.
            Ok(Supply::Pending) => true,
            Ok(Supply::End(_) | Supply::Idle { .. }) | Err(_) => false,
        }
    }
}
