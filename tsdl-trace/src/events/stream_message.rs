//! What a stream has between its events.

use crate::events::message::{Inactivity, Loss, Message, Moment};
use crate::events::packet::{Packet, Stream};
use crate::report::warning::Warning;

/// A [`Message`] of one stream that is no event. Unlike a message, it can be sent to another thread.
pub(crate) enum StreamMessage {
    StreamBegin(Stream),
    StreamEnd(Stream),
    PacketBegin(Packet, Option<Box<Moment>>),
    PacketEnd(Packet, Option<Box<Moment>>),
    Loss(Box<Loss>),
    Inactivity(Box<Inactivity>),
    Warning(Box<Warning>),
}

impl StreamMessage {
    /// The clock readings in the message, earliest first.
    pub fn moments_mut(&mut self) -> &mut [Moment] {
        match self {
            Self::PacketBegin(_, Some(moment)) | Self::PacketEnd(_, Some(moment)) => {
                std::slice::from_mut(moment)
            }
            Self::Loss(loss) => match &mut loss.range {
                Some(range) => range,
                None => &mut [],
            },
            Self::Inactivity(inactivity) => std::slice::from_mut(&mut inactivity.until),
            Self::StreamBegin(_)
            | Self::StreamEnd(_)
            | Self::PacketBegin(_, None)
            | Self::PacketEnd(_, None)
            | Self::Warning(_) => &mut [],
        }
    }

    pub fn into_message(self) -> Message {
        match self {
            Self::StreamBegin(stream) => Message::StreamBegin(stream),
            Self::StreamEnd(stream) => Message::StreamEnd(stream),
            Self::PacketBegin(packet, begin) => Message::PacketBegin(packet, begin),
            Self::PacketEnd(packet, end) => Message::PacketEnd(packet, end),
            Self::Loss(loss) => Message::Loss(loss),
            Self::Inactivity(inactivity) => Message::Inactivity(inactivity),
            Self::Warning(warning) => Message::Warning(warning),
        }
    }
}

impl From<Warning> for StreamMessage {
    fn from(warning: Warning) -> Self {
        Self::Warning(Box::new(warning))
    }
}
