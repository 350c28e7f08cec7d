//! Fields that lie at the same place in every event of their class, and so are read with one load.

use tsdl_metadata::model::{ByteOrder, Length, Packing, Scope, Type};
use tsdl_metadata::plan::member_offsets;
use tsdl_runtime::internal::{Cursor, sign_extend};

use crate::classes::class::Class;
use crate::events::event::Event;

/// An integer or an array of characters at a constant offset in one scope of one class.
///
/// It is several times as fast as a [`Handle`](crate::Handle), and only means something in the events of that class.
#[derive(Clone, Copy, Debug)]
pub struct FixedField {
    scope: Scope,
    scope_alignment: u32,
    /// The offset from the start of the scope, in bits.
    offset: u64,
    shape: Shape,
}

#[derive(Clone, Copy, Debug)]
enum Shape {
    Integer {
        bits: u32,
        signed: bool,
        order: ByteOrder,
    },
    Text {
        len: u64,
    },
}

impl Class<'_> {
    /// The member of `scope` that is called `name`, if it is one that a [`FixedField`] can stand for.
    pub fn fixed_field(self, scope: Scope, name: &str) -> Option<FixedField> {
        let parent = self.scope(scope)?;
        let mut members = parent.members().iter().zip(member_offsets(parent));
        let (field, offset) = members.find(|(field, _)| field.name() == name)?;
        let shape = if let Type::Text(Length::Fixed(len)) = field.ty {
            field.size.filter(|&size| size == len * 8)?;
            Shape::Text { len }
        } else {
            let integer = field.word()?;
            if integer.packing != Packing::Plain || matches!(field.ty, Type::Boolean(_)) {
                return None;
            }
            Shape::Integer {
                bits: integer.bits,
                signed: integer.signed,
                order: integer.order,
            }
        };
        Some(FixedField {
            scope,
            scope_alignment: parent.alignment,
            offset: offset?.next_multiple_of(field.alignment.into()),
            shape,
        })
    }
}

impl FixedField {
    /// The field's value in `event`, if it is an integer. One that is too large keeps its bits.
    #[inline]
    pub fn number(&self, event: &Event) -> Option<i64> {
        let Shape::Integer {
            bits,
            signed,
            order,
        } = self.shape
        else {
            return None;
        };
        let word = self.cursor(event).number(bits, order);
        Some(if signed {
            sign_extend(word, bits)
        } else {
            word.cast_signed()
        })
    }

    /// The field's bytes in `event` up to the first NUL, if it is text.
    #[inline]
    pub fn bytes<'e>(&self, event: &'e Event) -> Option<&'e [u8]> {
        let Shape::Text { len } = self.shape else {
            return None;
        };
        Some(self.cursor(event).text(len).as_bytes())
    }

    #[inline(always)]
    fn cursor<'e>(&self, event: &'e Event) -> Cursor<'e> {
        let packet = &event.packet().0;
        let mut cursor = match self.scope {
            Scope::PacketHeader => packet.preamble.cursor(0),
            Scope::PacketContext => packet.preamble.cursor(packet.info.context_start),
            Scope::Header | Scope::CommonContext | Scope::SpecificContext | Scope::Payload => {
                event.cursor(self.scope)
            }
        };
        cursor.align(self.scope_alignment);
        cursor.skip(self.offset);
        cursor
    }
}
