//! Dropping the events that the options do not select by their names or fields.

use tsdl_metadata::model::Scope;
use tsdl_runtime::Text;
use tsdl_runtime::internal::{Cursor, sign_extend};

use crate::classes::class::Class;
use crate::events::batch::View;
use crate::events::value::{Struct, Value};
use crate::filter::{Direct, Fields, Hop, Operand, Pattern, Route, Shape};
use crate::framing::Framed;

/// Keeps those of `events`, which lie in `view`, that the options select.
pub fn retain_selected(view: &View, events: &mut Vec<Framed>) {
    let trace = view.packet.trace();
    let selector = &trace.context.selector;
    let choices = &trace.choices[view.packet.class_index()];
    if selector.has_filters() {
        let bytes = view.content.cursor(0).bytes();
        let packet_context = view.packet.context().start();
        events.retain(|framed| {
            let event = EventFields {
                view,
                bytes,
                packet_context: &packet_context,
                framed,
            };
            let mut filters = choices[framed.class as usize].filters.iter();
            filters.any(|filter| filter.holds(&event))
        });
    } else if selector.has_patterns() {
        events.retain(|framed| choices[framed.class as usize].is_selected);
    }
}

/// A framed event, as a filter reads it.
struct EventFields<'a> {
    view: &'a View,
    /// The content of the view.
    bytes: &'a [u8],
    /// The start of the packet's context.
    packet_context: &'a Cursor<'a>,
    framed: &'a Framed,
}

impl<'a> EventFields<'a> {
    /// The place of `scope`, before it is aligned.
    #[inline(always)]
    fn start_of(&self, scope: Scope) -> Cursor<'a> {
        let position = match scope {
            Scope::PacketHeader | Scope::PacketContext => return *self.packet_context,
            Scope::Header => self.framed.header,
            Scope::CommonContext => self.framed.common_context,
            Scope::SpecificContext => self.framed.specific_context,
            Scope::Payload => self.framed.payload,
        };
        Cursor::new(self.bytes, position.into())
    }

    #[inline(always)]
    fn cursor_at(&self, scope: Scope, direct: &Direct) -> Cursor<'a> {
        let mut cursor = self.start_of(scope);
        cursor.align(direct.scope_alignment);
        for leap in &direct.leaps {
            cursor.skip(leap.offset);
            if leap.has_string {
                cursor.string();
            }
            cursor.align(leap.alignment);
        }
        cursor.skip(direct.offset);
        cursor
    }

    fn scope(&self, scope: Scope) -> Struct<'a> {
        let packet = &self.view.packet;
        if scope == Scope::PacketContext {
            return packet.context();
        }
        let class = Class::new(
            packet.trace(),
            packet.class_index(),
            self.framed.class as usize,
        );
        let position = self.start_of(scope).position();
        Struct::scope(class.scope(scope), &self.view.content, position)
    }

    /// The value at the end of `route`. A variant there stands for its option.
    #[inline(always)]
    fn walk(&self, route: &Route) -> Option<Value<'a>> {
        let mut value = Value::Struct(self.scope(route.scope));
        for &hop in &route.hops {
            value = match (hop, value) {
                (Hop::Member { index, offset }, Value::Struct(members)) => {
                    members.member_at(index, offset)?
                }
                (Hop::Option(index), Value::Variant(variant)) if variant.index() == index => {
                    variant.value()
                }
                (Hop::Content, optional) => optional.present()?,
                (Hop::Element(index), Value::Array(array)) => array.iter().nth(index)?,
                (Hop::Element(index), Value::Text(text)) => {
                    Value::Unsigned((*text.all_bytes().get(index)?).into())
                }
                _ => return None,
            };
        }
        while let Value::Variant(variant) = value {
            value = variant.value().present()?;
        }
        Some(value)
    }

    #[inline(never)]
    fn walked_operand(&self, route: &Route) -> Option<Operand<'a>> {
        match self.walk(route)? {
            Value::Float(value) => Some(Operand::Float(value)),
            Value::Text(text) => Some(Operand::Text(text.as_bytes())),
            // The cast keeps the bits of an unsigned integer, as LTTng's does.
            other => Some(Operand::Integer(other.as_i128()? as i64)),
        }
    }

    #[inline(never)]
    fn walked_matches(&self, route: &Route, pattern: &Pattern) -> Option<bool> {
        match self.walk(route)? {
            Value::Enumeration(enumeration) => {
                let mut labels = enumeration.labels();
                Some(labels.any(|label| pattern.matches(Text::new(label.as_bytes()))))
            }
            wide @ Value::WideText(_) => {
                Some(pattern.matches(Text::new(wide.to_text()?.as_bytes())))
            }
            other => Some(pattern.matches(other.as_text()?)),
        }
    }
}

impl Fields for EventFields<'_> {
    #[inline(always)]
    fn operand(&self, route: &Route) -> Option<Operand<'_>> {
        let Some(
            direct @ Direct {
                shape: Shape::Word(integer),
                ..
            },
        ) = &route.direct
        else {
            return self.walked_operand(route);
        };
        let word = self
            .cursor_at(route.scope, direct)
            .peek(0, integer.bits, integer.order);
        Some(Operand::Integer(if integer.signed {
            sign_extend(word, integer.bits)
        } else {
            word.cast_signed()
        }))
    }

    #[inline(always)]
    fn matches(&self, route: &Route, pattern: &Pattern) -> Option<bool> {
        let Some(direct) = &route.direct else {
            return self.walked_matches(route, pattern);
        };
        let mut cursor = self.cursor_at(route.scope, direct);
        let text = match direct.shape {
            Shape::Characters(len) => cursor.text(len),
            // A pattern looks no further than the first NUL, which framing has found within the event.
            Shape::String => Text::new(cursor.bytes().get((cursor.position() / 8) as usize..)?),
            Shape::Word(_) => return self.walked_matches(route, pattern),
        };
        Some(pattern.matches(text))
    }
}
