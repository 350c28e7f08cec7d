//! An event in two plain halves, which tables send to another thread: what it shares with its neighbours, and the rest.
//!
//! They take half the room of an event in a [`Bundle`](crate::Bundle), and reading them counts no references.

use tsdl_metadata::model::Scope;

use crate::classes::class::Class;
use crate::events::batch::View;
use crate::events::event::Event;
use crate::events::packet::Packet;
use crate::events::value::Walker;

/// The bytes of some consecutive events of one packet.
pub struct Excerpt(View);

/// The class of an event, and where its scopes lie in its [`Excerpt`].
#[derive(Clone, Copy)]
pub struct Positions {
    class: u32,
    header: u32,
    common_context: u32,
    specific_context: u32,
    payload: u32,
}

impl Positions {
    /// Those of `event`.
    #[inline(always)]
    pub fn of(event: &Event) -> Self {
        let framed = event.framed();
        Self {
            class: framed.class,
            header: framed.header,
            common_context: framed.common_context,
            specific_context: framed.specific_context,
            payload: framed.payload,
        }
    }
}

impl Excerpt {
    /// The excerpt that holds `event`.
    pub fn of(event: &Event) -> Self {
        Self(event.batch.view.clone())
    }

    /// Whether this is the excerpt [of](Self::of) `event`.
    #[inline(always)]
    pub fn holds(&self, event: &Event) -> bool {
        self.0.content.is(&event.batch.view.content)
    }

    /// The packet of its events.
    #[inline(always)]
    pub fn packet(&self) -> &Packet {
        &self.0.packet
    }

    /// The class of one of its events.
    #[inline]
    pub fn class(&self, event: &Positions) -> Class<'_> {
        let packet = self.packet();
        Class::new(packet.trace(), packet.class_index(), event.class as usize)
    }

    /// A walker before the padding that aligns a `scope` of one of its events.
    #[inline(always)]
    pub fn walker(&self, event: &Positions, scope: Scope) -> Walker<'_> {
        let packet = &self.packet().0;
        let content = &self.0.content;
        match scope {
            Scope::PacketHeader => Walker::at(&packet.preamble, 0),
            Scope::PacketContext => Walker::at(&packet.preamble, packet.info.context_start),
            Scope::Header => Walker::at(content, event.header.into()),
            Scope::CommonContext => Walker::at(content, event.common_context.into()),
            Scope::SpecificContext => Walker::at(content, event.specific_context.into()),
            Scope::Payload => Walker::at(content, event.payload.into()),
        }
    }
}
