//! The Arrow type of a field's column.

use arrow_schema::{DataType, Field as ArrowField, Fields};
use tsdl_trace::model::{Field, Integer, Type};

use crate::tables::layout::{distinct_names, integer_column};

/// The type that holds every value of `field`.
///
/// An enumeration is a struct of its value and its label, and so is a bit map. An optional field is null where it is
/// absent. A variant is a struct in which only the selected option is
/// not null. Parquet has no struct without members, so such a struct is `true`.
pub fn data_type(field: &Field) -> DataType {
    match &field.ty {
        Type::Integer(integer) => integer_type(integer),
        Type::Enumeration(enumeration) => labelled_type(&enumeration.container),
        Type::BitMap(map) => labelled_type(&map.container),
        Type::Boolean(_) => DataType::Boolean,
        Type::Blob(_) => DataType::Binary,
        Type::Float(float) if float.exponent == 8 && float.mantissa == 24 => DataType::Float32,
        Type::Float(_) => DataType::Float64,
        Type::String | Type::Text(_) | Type::WideText(_) => DataType::Utf8,
        Type::Array(array) => DataType::new_list(data_type(&array.element), true),
        Type::Struct(inner) if inner.members.is_empty() => DataType::Boolean,
        Type::Struct(_) => struct_type(field),
        Type::Variant(variant) => variant
            .optional_content()
            .map_or_else(|| struct_type(field), data_type),
    }
}

fn labelled_type(container: &Integer) -> DataType {
    DataType::Struct(Fields::from(vec![
        ArrowField::new("value", integer_type(container), true),
        ArrowField::new("label", DataType::Utf8, true),
    ]))
}

fn integer_type(integer: &Integer) -> DataType {
    match integer_column(integer) {
        None => DataType::Utf8,
        Some((8, true)) => DataType::Int8,
        Some((16, true)) => DataType::Int16,
        Some((32, true)) => DataType::Int32,
        Some((_, true)) => DataType::Int64,
        Some((8, false)) => DataType::UInt8,
        Some((16, false)) => DataType::UInt16,
        Some((32, false)) => DataType::UInt32,
        Some((_, false)) => DataType::UInt64,
    }
}

/// A struct of the members or the options of `field`.
fn struct_type(field: &Field) -> DataType {
    let names = distinct_names(field.children().map(|child| match child.name() {
        "" => "unnamed",
        name => name,
    }));
    let members = names.into_iter().zip(field.children());
    DataType::Struct(
        members
            .map(|(name, child)| ArrowField::new(name, data_type(child), true))
            .collect(),
    )
}
