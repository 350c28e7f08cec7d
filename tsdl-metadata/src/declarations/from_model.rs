//! The declarations that give a model, for a program that wants a changed copy of one.

use std::sync::Arc;

use super::{
    Array, Body, Clock, Declarations, Event, FieldType, Length, Member, Optional, Path,
    PayloadField, Stream, Struct, SyncMap,
};
use crate::diagnostic::Span;
use crate::model::{
    self, ClockClass, EventClass, Field, Metadata, Reference, StreamClass, Type, Variant,
};

impl From<&Metadata> for Declarations {
    fn from(metadata: &Metadata) -> Self {
        Self {
            version: metadata.version,
            annotations: metadata.annotations.clone(),
            byte_order: metadata.byte_order,
            uuid: metadata.uuid,
            environment: metadata.environment.clone(),
            clocks: metadata.clocks.iter().map(clock).collect(),
            packet_header: scope(&metadata.packet_header),
            streams: metadata.streams.iter().map(stream).collect(),
            structs: metadata.structs.iter().map(Member::from).collect(),
            callsites: metadata.callsites.clone(),
            finds_roles_by_name: false,
        }
    }
}

fn clock(class: &ClockClass) -> Clock {
    let field = |field: &model::EventField| PayloadField::new(&field.event, &field.field);
    let map = |map: &model::SyncMap| {
        SyncMap::new(map.parent, field(&map.parent_value), field(&map.value))
    };
    Clock {
        maps: class.maps.iter().map(map).collect(),
        frequency_update: class.frequency_update.as_ref().map(field),
        ..Clock::from(class.clone())
    }
}

fn stream(class: &StreamClass) -> Stream {
    Stream {
        annotations: class.annotations.clone(),
        default_clock: class.clock,
        packet_context: scope(&class.packet_context),
        header: scope(&class.header),
        common_context: scope(&class.common_context),
        events: class.events.iter().map(event).collect(),
        ..Stream::new(class.id)
    }
}

fn event(class: &EventClass) -> Event {
    Event {
        annotations: class.annotations.clone(),
        log_level: class.log_level,
        emf_uri: class.emf_uri.clone(),
        specific_context: scope(&class.specific_context),
        payload: scope(&class.payload),
        ..Event::new(class.id, &class.name)
    }
}

fn scope(field: &Option<Field>) -> Option<Struct> {
    match field_type(field.as_ref()?) {
        FieldType::Struct(scope) => Some(scope),
        _ => None,
    }
}

impl From<&Field> for Member {
    fn from(field: &Field) -> Self {
        let bearer = bearer_of_roles(field);
        Self {
            role: bearer.role,
            further_roles: bearer.further_roles,
            ..Self::new(field.name.clone(), field_type(field))
        }
    }
}

/// `field` or, for an array that has no role as a whole, its elements.
fn bearer_of_roles(field: &Field) -> &Field {
    if let (None, Type::Array(array)) = (field.role, &field.ty) {
        return bearer_of_roles(&array.element);
    }
    field
}

fn field_type(field: &Field) -> FieldType {
    let alignment = field.alignment;
    match &field.ty {
        &Type::Integer(integer) => FieldType::Integer { integer, alignment },
        Type::Enumeration(enumeration) => FieldType::Enumeration {
            enumeration: Arc::clone(enumeration),
            alignment,
        },
        &Type::Float(float) => FieldType::Float { float, alignment },
        Type::String => FieldType::String,
        Type::Text(bytes) => FieldType::Text(length(bytes)),
        &Type::Boolean(integer) => FieldType::Boolean { integer, alignment },
        Type::BitMap(map) => FieldType::BitMap {
            map: Arc::clone(map),
            alignment,
        },
        Type::WideText(text) => FieldType::WideText {
            encoding: text.encoding,
            length: text.length.as_ref().map(length),
        },
        Type::Blob(blob) => FieldType::Blob {
            length: length(&blob.length),
            media_type: Arc::clone(&blob.media_type),
        },
        Type::Array(array) => FieldType::Array(Arc::new(Array {
            length: length(&array.length),
            element: field_type(&array.element),
            alignment: if alignment > array.element.alignment {
                alignment
            } else {
                1
            },
        })),
        Type::Struct(inner) => FieldType::Struct(Struct {
            body: body(&inner.name, inner.members.iter().map(Member::from)),
            alignment,
            span: Span::default(),
        }),
        Type::Variant(variant) if variant.is_optional => FieldType::Optional(Arc::new(Optional {
            selector: path(&variant.tag),
            content: option(variant, Variant::PRESENT),
        })),
        Type::Variant(variant) => FieldType::Variant {
            options: body(
                &variant.name,
                (0..variant.choices.len()).map(|index| option(variant, index)),
            ),
            tag: Some(path(&variant.tag)),
        },
    }
}

/// The option of `variant` at `index`.
fn option(variant: &Variant, index: usize) -> Member {
    let choice = &variant.choices[index];
    let mut option = Member::from(&choice.field);
    if !variant.is_labelled && !variant.tag.is_boolean {
        option.selected_by.clone_from(&choice.ranges);
    }
    option
}

fn body(name: &Option<Arc<str>>, members: impl Iterator<Item = Member>) -> Arc<Body> {
    Arc::new(Body {
        name: name.clone(),
        ..Body::new(members)
    })
}

fn length(length: &model::Length) -> Length {
    match length {
        model::Length::Fixed(count) => Length::Fixed(*count),
        model::Length::Field(reference) => Length::Field(path(reference)),
    }
}

fn path(reference: &Reference) -> Arc<Path> {
    Arc::new(Path {
        is_for_tsdl: reference.has_tsdl_path,
        ..reference.path.clone().into()
    })
}
