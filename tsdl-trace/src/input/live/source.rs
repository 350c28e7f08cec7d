//! One stream of a relay, as its packets one after another.

use std::sync::Arc;

use super::protocol::{Data, Flags, Index, RemotePacket};
use super::viewer::{SharedViewer, Viewer};
use crate::classes::info::TraceInfo;
use crate::report::error::{Error, ErrorKind};
use crate::source::{ByteSource, Nature, Supply};

pub struct LiveSource {
    viewer: SharedViewer,
    id: u64,
    trace_id: u64,
    /// The packet that is being fetched, and its offset among the packets so far.
    packet: RemotePacket,
    packet_start: u64,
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
            packet: RemotePacket::default(),
            packet_start: 0,
            idle_until: None,
            is_closed: false,
        }
    }

    fn packet_end(&self) -> u64 {
        self.packet_start.saturating_add(self.packet.len)
    }

    fn act_on_flags(&self, viewer: &mut Viewer, flags: Flags) -> Result<(), Error> {
        viewer.must_look_for_streams |= flags.has_new_streams();
        if flags.has_new_metadata() {
            viewer.update_metadata(self.trace_id)?;
        }
        Ok(())
    }

    /// Moves to the next packet, or says why there is none.
    fn next_packet(&mut self, viewer: &mut Viewer) -> Result<Option<Supply>, Error> {
        let end = self.packet_end();
        if self.is_closed {
            return Ok(Some(Supply::End(end)));
        }
        let Some((index, flags)) = viewer.ask(|relay| relay.next_index(self.id))? else {
            return Ok(Some(Supply::End(end)));
        };
        self.act_on_flags(viewer, flags)?;
        Ok(match index {
            Index::Packet(packet) => {
                self.packet = packet;
                self.packet_start = end;
                None
            }
            Index::Inactive { class, cycles } if Some(cycles) > self.idle_until => {
                self.idle_until = Some(cycles);
                // The relay only hints at new streams along with a packet.
                viewer.must_look_for_streams = true;
                Some(Supply::Idle { class, cycles })
            }
            Index::Inactive { .. } | Index::Retry => Some(Supply::Pending),
            Index::Closed => {
                self.is_closed = true;
                viewer.must_look_for_streams = true;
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
        while offset >= self.packet_end() {
            if let Some(supply) = self.next_packet(viewer)? {
                return Ok(supply);
            }
        }
        let fetched = offset.saturating_sub(self.packet_start);
        // Padding is only fetched if the packet itself disagrees with the index about where it starts.
        let wanted = if fetched < self.packet.content_len {
            self.packet.content_len
        } else {
            self.packet.len
        };
        let len = (wanted - fetched).min(buffer.len() as u64) as usize;
        let remote_offset = self.packet.offset + fetched;
        let reply = viewer.ask(|relay| relay.data(self.id, remote_offset, &mut buffer[..len]))?;
        let Some((data, flags)) = reply else {
            let message = format!("stream-{}: the rest of its packet did not arrive", self.id);
            return Err(ErrorKind::Relay(message).into());
        };
        self.act_on_flags(viewer, flags)?;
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
        Ok(viewer.latest_trace(self.trace_id))
    }
}
