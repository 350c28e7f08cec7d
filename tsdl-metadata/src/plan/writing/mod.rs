//! What a writer derives: the forms of an event header, and the value of each role in a packet.
//!
//! Generated writers compile this plan and the dynamic writer interprets it, so both choose the same bits.

mod expansion;
mod form;
mod header;
mod packet;

pub use form::{HeaderForm, HeaderPart, HeaderValue, OuterTag, TimeReach};
pub use header::{HeaderPlan, is_derived};
pub use packet::{PacketValue, is_writable_in_packet, packet_time_bits};
