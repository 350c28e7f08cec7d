//! Iterators over one stream or one packet, read by itself.

use super::Merge;
use super::iter::{Events, Messages};
use crate::events::batch::Reach;
use crate::stream::{PacketSource, StreamSource};

impl StreamSource {
    /// The messages of this stream.
    pub fn messages(&self) -> Messages {
        Messages::new(Merge::new(vec![self.reader(1)], Vec::new()))
    }

    /// The selected messages of this stream, and as many others as `reach` asks for.
    pub fn all_messages(&self, reach: Reach) -> Messages {
        Messages::new(Merge::reaching(
            vec![self.reader(1)],
            Vec::new(),
            move |_| reach,
        ))
    }

    /// The events of this stream.
    pub fn events(&self) -> Events {
        self.messages().events()
    }
}

impl PacketSource {
    /// The events of this packet.
    pub fn events(&self) -> Events {
        Messages::new(Merge::new(vec![self.reader()], Vec::new())).events()
    }
}
