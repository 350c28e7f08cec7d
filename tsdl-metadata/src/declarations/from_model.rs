//! The declarations that give a model, for a program that wants a changed copy of one.

use std::sync::Arc;

use super::{
    Body, Clock, Declarations, Event, FieldType, Length, Member, PayloadField, Stream, Struct,
    SyncMap,
};
use crate::diagnostic::Span;
use crate::model::{self, ClockClass, EventClass, Field, Metadata, Role, StreamClass, Type};

impl From<&Metadata> for Declarations {
    fn from(metadata: &Metadata) -> Self {
        Self {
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
        packet_context: scope(&class.packet_context),
        header: scope(&class.header),
        common_context: scope(&class.common_context),
        events: class.events.iter().map(event).collect(),
        ..Stream::new(class.id)
    }
}

fn event(class: &EventClass) -> Event {
    Event {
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
        Self {
            role: role(field),
            ..Self::new(field.name.clone(), field_type(field))
        }
    }
}

/// The role of `field` or, for an array, that of its elements.
fn role(field: &Field) -> Option<Role> {
    if let (None, Type::Array(array)) = (field.role, &field.ty) {
        return role(&array.element);
    }
    field.role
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
        Type::Array(array) => FieldType::array(field_type(&array.element), length(&array.length)),
        Type::Struct(inner) => FieldType::Struct(Struct {
            body: body(inner.name.clone(), field),
            alignment,
            span: Span::default(),
        }),
        Type::Variant(variant) => FieldType::Variant {
            options: body(variant.name.clone(), field),
            tag: Some(Arc::new(variant.tag.path.clone().into())),
        },
    }
}

fn body(name: Option<Arc<str>>, field: &Field) -> Arc<Body> {
    Arc::new(Body {
        name,
        members: field.children().map(Member::from).collect(),
        span: Span::default(),
    })
}

fn length(length: &model::Length) -> Length {
    match length {
        model::Length::Fixed(count) => Length::Fixed(*count),
        model::Length::Field(reference) => Length::Field(Arc::new(reference.path.clone().into())),
    }
}
