//! Typed events on all cores, for work that needs no order.

use rayon::iter::{IntoParallelIterator, ParallelIterator};
use tsdl_runtime::ReadSchema;

use super::binder::Binder;
use super::{OnMismatch, Typed};
use crate::input::trace::Trace;
use crate::merge::iter::Events;
use crate::report::error::Error;
use crate::stream::{PacketSource, StreamSource};

/// The pieces for each thread. With several, the threads end at about the same time.
const PIECES_FOR_A_THREAD: u64 = 8;

/// The smallest piece that is worth binding the classes again.
const MIN_PIECE_BYTES: u64 = 1 << 20;

/// What one thread reads at a time.
enum Piece<'a> {
    /// What was found to be wrong when the trace was opened.
    Notices,
    /// Everything, merged.
    Whole,
    Stream(&'a StreamSource),
    Packets(Box<PacketSource>),
}

impl Trace {
    /// Cuts the trace into pieces, and has rayon's threads call `read` with the [typed](Self::typed) events of each.
    ///
    /// A piece is a stream or some consecutive packets of one. Each event, error and loss is in exactly one piece. The
    /// cuts depend on the number of threads. A live or followed trace is one piece.
    ///
    /// # Errors
    /// As for `typed`, or if a file cannot be read.
    pub fn par_typed<S: ReadSchema, T: Send>(
        &self,
        read: impl Fn(&mut Typed<S>) -> T + Send + Sync,
    ) -> Result<impl ParallelIterator<Item = Result<T, Error>>, Error> {
        self.binder::<S>(OnMismatch::Fail)?;
        Ok(self.pieces()?.into_par_iter().map(move |piece| {
            // A binder stays on its thread. It binds the piece's own trace when that gives its first event.
            let binder = Binder::of::<S>()?;
            Ok(read(&mut Typed::new(
                self.events_of(&piece),
                binder,
                OnMismatch::Fail,
            )))
        }))
    }

    fn pieces(&self) -> Result<Vec<Piece<'_>>, Error> {
        // Only the merge sees the streams that appear later, and can tell the threads.
        let Some(size) = self.size().filter(|_| !self.has_thread_selection()) else {
            return Ok(vec![Piece::Whole]);
        };
        let piece_count = PIECES_FOR_A_THREAD * rayon::current_num_threads() as u64;
        let piece_bytes = (size / piece_count).max(MIN_PIECE_BYTES);
        let mut pieces = Vec::new();
        if self.errors().next().is_some() || !self.warnings().is_empty() {
            pieces.push(Piece::Notices);
        }
        for stream in self.streams() {
            if stream.size() > Some(piece_bytes) && stream.can_be_cut() {
                let slices = stream.slices(piece_bytes)?.into_iter();
                pieces.extend(slices.map(Box::new).map(Piece::Packets));
            } else {
                pieces.push(Piece::Stream(stream));
            }
        }
        Ok(pieces)
    }

    fn events_of(&self, piece: &Piece) -> Events {
        match piece {
            Piece::Notices => self.notices().events(),
            Piece::Whole => self.events(),
            Piece::Stream(stream) => stream.events(),
            Piece::Packets(packets) => packets.events(),
        }
    }
}
