//! Deciding whether an event's body can be copied as bytes, which is several times faster than field by field.

use std::sync::Arc;

use tsdl_metadata::model::{Field, Length, Role, Scope, Type};
use tsdl_metadata::plan::{have_same_layout, member_offsets};

use super::event::Target;
use crate::classes::info::TraceInfo;
use crate::events::event::Event;

const BODY_SCOPES: [Scope; 3] = [Scope::CommonContext, Scope::SpecificContext, Scope::Payload];

/// An array of characters at a constant place in its scope.
#[derive(Clone)]
struct TextArray {
    scope: Scope,
    /// In bits.
    offset: u64,
    len: u64,
}

#[derive(Clone, Default)]
enum Method {
    #[default]
    Undecided,
    /// Each field is decoded and encoded again.
    Fields,
    /// The bytes are copied, unless one of these arrays holds stale text.
    Bytes(Vec<TextArray>),
}

/// The stream class that events are copied from.
struct Origin {
    trace: Arc<TraceInfo>,
    stream_class: usize,
}

/// How to copy the events of each class of one stream class.
#[derive(Default)]
pub struct CopyMethods {
    /// What the methods were chosen for.
    origin: Option<Origin>,
    by_class: Vec<Method>,
}

impl CopyMethods {
    /// The bytes of the contexts and the payload of `event`, if they are right for the `target` as they are.
    #[inline]
    pub fn body<'e>(
        &mut self,
        event: &'e Event,
        target: Target,
        clears_stale_text: bool,
    ) -> Option<&'e [u8]> {
        let packet = &event.packet().0;
        let is_same_origin = |origin: &Origin| {
            Arc::ptr_eq(&origin.trace, &packet.trace) && origin.stream_class == packet.class
        };
        if !self.origin.as_ref().is_some_and(is_same_origin) {
            self.origin = Some(Origin {
                trace: Arc::clone(&packet.trace),
                stream_class: packet.class,
            });
            self.by_class.clear();
        }
        let class = event.class().index();
        if self.by_class.len() <= class {
            self.by_class.resize(class + 1, Method::Undecided);
        }
        if matches!(self.by_class[class], Method::Undecided) {
            self.by_class[class] = choose(event, target, clears_stale_text);
        }
        match &self.by_class[class] {
            Method::Bytes(arrays) if !arrays.iter().any(|array| array.is_stale_in(event)) => {
                event.body_bytes()
            }
            Method::Bytes(_) | Method::Fields | Method::Undecided => None,
        }
    }
}

impl TextArray {
    /// Whether anything but zeros follows the array's first NUL.
    #[inline]
    fn is_stale_in(&self, event: &Event) -> bool {
        let mut cursor = event.cursor(self.scope);
        cursor.align(8);
        cursor.skip(self.offset);
        let bytes = cursor.text(self.len).all_bytes();
        // Blocks of a fixed size are compared in one instruction.
        let (blocks, _) = bytes.as_chunks::<16>();
        let (next_blocks, _) = bytes.get(1..).unwrap_or_default().as_chunks::<16>();
        let mut pairs = blocks.iter().zip(next_blocks);
        let rest = &bytes[next_blocks.len() * 16..];
        pairs.any(|(block, next)| has_data_after_nul(block, next))
            || has_data_after_nul(rest, rest.get(1..).unwrap_or_default())
    }
}

/// Whether a NUL in `bytes` has anything else at its index in `next`, which are the bytes from one later on.
#[inline(always)]
fn has_data_after_nul(bytes: &[u8], next: &[u8]) -> bool {
    let pairs = bytes.iter().zip(next);
    pairs.fold(false, |found, (&byte, &next)| {
        found | ((byte == 0) & (next != 0))
    })
}

#[cold]
fn choose(event: &Event, target: Target, clears_stale_text: bool) -> Method {
    let is_text_array = |field: &Field| {
        matches!(field.ty, Type::Text(_) | Type::WideText(_)) && field.size.is_some()
    };
    let mut arrays = Vec::new();
    for (scope, new) in BODY_SCOPES.into_iter().zip(target.body()) {
        let old = event.class().scope(scope).unwrap_or(Field::empty());
        let new = new.unwrap_or(Field::empty());
        // The encoder must see a timestamp to follow the clock, and a sequence or a variant to check it against a
        // length or a tag in another scope.
        let moves_clock = new.any(&|field| field.role == Some(Role::Timestamp));
        if !have_same_layout(old, new) || new.reads_outside || moves_clock {
            return Method::Fields;
        }
        if !clears_stale_text {
            continue;
        }
        for (member, offset) in old.members().iter().zip(member_offsets(old)) {
            if let Type::Text(Length::Fixed(len)) = member.ty
                && let Some(offset) = offset
            {
                arrays.push(TextArray { scope, offset, len });
            } else if member.any(&is_text_array) {
                return Method::Fields;
            }
        }
    }
    Method::Bytes(arrays)
}
