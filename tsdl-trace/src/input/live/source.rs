//! One stream of a relay, as its packets one after another.

use std::sync::Arc;

use super::protocol::{Data, Flags, Index};
use super::session::{SharedViewer, Viewer};
use crate::classes::info::TraceInfo;
use crate::report::error::Error;
use crate::source::{ByteSource, Nature, Supply};

/// The packet that is being fetched.
#[derive(Clone, Copy, Default)]
struct Current {
    /// Its offset among the packets so far, and in the relay's file.
    start: u64,
    remote_start: u64,
    size: u64,
    content: u64,
}

pub struct LiveSource {
    viewer: SharedViewer,
    id: u64,
    trace_id: u64,
    packet: Current,
    /// The latest beacon. The relay repeats it until there is another.
    idle_until: Option<u64>,
    /// A closed stream must not be asked about again.
    is_closed: bool,
}

impl LiveSource {
    pub fn new(viewer: SharedViewer, id: u64, trace_id: u64) -> Self {
        Self {
            viewer,
            id,
            trace_id,
            packet: Current::default(),
            idle_until: None,
            is_closed: false,
        }
    }

    fn heed(&self, viewer: &mut Viewer, flags: Flags) -> Result<(), Error> {
        viewer.must_look_for_streams |= flags.has_new_streams();
        if flags.has_new_metadata() {
            viewer.update_metadata(self.trace_id)?;
        }
        Ok(())
    }

    /// Moves to the next packet, or says why there is none.
    fn next_packet(&mut self, viewer: &mut Viewer) -> Result<Option<Supply>, Error> {
        let end = self.packet.start.saturating_add(self.packet.size);
        let Some((index, flags)) = (if self.is_closed {
            None
        } else {
            viewer.ask(|relay| relay.next_index(self.id))?
        }) else {
            return Ok(Some(Supply::End(end)));
        };
        self.heed(viewer, flags)?;
        Ok(match index {
            Index::Packet {
                offset,
                size,
                content,
            } => {
                self.packet = Current {
                    start: end,
                    remote_start: offset,
                    size,
                    content,
                };
                None
            }
            Index::Inactive { class, cycles }
                if self.idle_until.is_none_or(|last| last < cycles) =>
            {
                // The relay only hints at new streams along with a packet.
                (self.idle_until, viewer.must_look_for_streams) = (Some(cycles), true);
                Some(Supply::Idle { class, cycles })
            }
            Index::Inactive { .. } | Index::Retry => Some(Supply::Pending),
            Index::Closed => {
                (self.is_closed, viewer.must_look_for_streams) = (true, true);
                // The relay keeps a closed metadata stream, and with it the session, until it has been read to its end.
                viewer.update_metadata(self.trace_id)?;
                Some(Supply::End(end))
            }
        })
    }
}

impl ByteSource for LiveSource {
    fn read(&mut self, offset: u64, buffer: &mut [u8]) -> Result<Supply, Error> {
        let shared = self.viewer.clone();
        let viewer = &mut *shared.lock();
        while offset >= self.packet.start.saturating_add(self.packet.size) {
            if let Some(supply) = self.next_packet(viewer)? {
                return Ok(supply);
            }
        }
        let done = offset.saturating_sub(self.packet.start);
        // Padding is only fetched if the packet itself disagrees with the index about where it starts.
        let left = if done < self.packet.content {
            self.packet.content
        } else {
            self.packet.size
        } - done;
        let len = left.min(buffer.len() as u64) as usize;
        let Some((data, flags)) = viewer.ask(|relay| {
            relay.data(self.id, self.packet.remote_start + done, &mut buffer[..len])
        })?
        else {
            return Err(crate::report::error::ErrorKind::Relay(format!(
                "stream-{}: the rest of its packet did not arrive",
                self.id
            ))
            .into());
        };
        self.heed(viewer, flags)?;
        Ok(match data {
            Data::Bytes(len) => Supply::Bytes(len),
            Data::Retry | Data::Withheld => Supply::Pending,
            Data::End => Supply::End(offset),
        })
    }

    fn nature(&self) -> Nature {
        Nature::Arriving
    }

    fn latest_trace(&mut self, insist: bool) -> Result<Option<Arc<TraceInfo>>, Error> {
        let mut viewer = self.viewer.lock();
        if insist {
            viewer.update_metadata(self.trace_id)?.check(false)?;
        }
        Ok(viewer
            .metadata
            .get(&self.trace_id)
            .and_then(|metadata| metadata.latest()))
    }
}
