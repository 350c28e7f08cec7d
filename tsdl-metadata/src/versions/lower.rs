//! Saying in the types of CTF 1.8 what the types of CTF 2 say, so that every field keeps its value.

use std::sync::Arc;

use super::visit_scopes;
use crate::declarations::{
    Body, Declarations, FieldType, Length, Member, Optional, Path, Struct, Visitor,
};
use crate::model::{ByteOrder, Enumeration, Integer, Mapping, Name, Packing, ValueRange, Version};
use crate::tsdl::names::{read_name, spell_name};

/// The names in the struct that gives a field a length or a tag of its own.
const LENGTH: &str = "element_count";
const TAG: &str = "selected_option";
const VALUE: &str = "value";
pub const ADDED_NAMES: [&str; 3] = [LENGTH, TAG, VALUE];

/// Makes `declarations`, which come from a model, those of CTF 1.8.
pub fn lower(declarations: &mut Declarations) {
    declarations.version = Version::Ctf1;
    let mut lowerer = Lowerer {
        byte_order: declarations.byte_order,
    };
    visit_scopes(declarations, &mut lowerer);
}

struct Lowerer {
    byte_order: ByteOrder,
}

impl Visitor for Lowerer {
    fn field_type(&mut self, ty: &mut FieldType) {
        let lowered = match ty {
            FieldType::Integer { integer, .. } => return self.make_plain(integer),
            FieldType::Enumeration { enumeration, .. } => {
                return self.make_plain(&mut Arc::make_mut(enumeration).container);
            }
            FieldType::Float { float, .. } => {
                float.is_reversed = false;
                return;
            }
            FieldType::Boolean { integer, alignment } => FieldType::Enumeration {
                enumeration: Arc::new(truth_values(*integer)),
                alignment: *alignment,
            },
            FieldType::BitMap { map, alignment } => FieldType::Integer {
                integer: Integer {
                    base: 16,
                    ..map.container
                },
                alignment: *alignment,
            },
            FieldType::WideText { .. } => FieldType::String,
            FieldType::Blob { length, .. } => {
                let byte = Integer {
                    base: 16,
                    ..Integer::unsigned(8, self.byte_order)
                };
                FieldType::array(FieldType::integer(byte), length.clone())
            }
            FieldType::Text(length) if !is_for_tsdl(length) => {
                self.with_own_length(FieldType::Text)
            }
            FieldType::Array(array) if !is_for_tsdl(&array.length) || array.alignment > 1 => {
                let with_length = |length| FieldType::array(array.element.clone(), length);
                if is_for_tsdl(&array.length) {
                    with_length(array.length.clone())
                } else {
                    self.with_own_length(with_length)
                }
            }
            FieldType::Optional(optional) => {
                let absent = Member::new(Optional::ABSENT, FieldType::Struct(Struct::new([])));
                self.with_own_tag(vec![optional.content.clone(), absent])
            }
            FieldType::Variant { options, tag }
                if !is_selected_as_in_tsdl(options, tag.as_deref()) =>
            {
                self.with_own_tag(options.members.clone())
            }
            FieldType::String
            | FieldType::Text(_)
            | FieldType::Array(_)
            | FieldType::Struct(_)
            | FieldType::Variant { .. }
            | FieldType::Invalid => return,
        };
        *ty = lowered;
        // What stands in its place may need a change of its own.
        self.field_type(ty);
    }
}

impl Lowerer {
    fn make_plain(&self, integer: &mut Integer) {
        if integer.packing == Packing::Variable {
            integer.order = self.byte_order;
        }
        integer.packing = Packing::Plain;
    }

    /// A struct of a length, and of the type that `with_length` makes for that.
    fn with_own_length(&self, with_length: impl FnOnce(Length) -> FieldType) -> FieldType {
        FieldType::Struct(Struct::new([
            Member::new(
                LENGTH,
                FieldType::integer(Integer::unsigned(32, self.byte_order)),
            ),
            Member::new(VALUE, with_length(Length::of_member(LENGTH))),
        ]))
    }

    /// A struct of a tag that numbers the `options`, and of the variant that has them.
    fn with_own_tag(&self, mut options: Vec<Member>) -> FieldType {
        let mut mappings = Vec::new();
        for (number, option) in (0..).zip(&mut options) {
            let label = spell_name(&option.name).into_owned();
            option.name = read_name(&label);
            option.selected_by.clear();
            mappings.push(Mapping {
                label,
                ranges: vec![ValueRange::single(number)],
            });
        }
        let tag = FieldType::Enumeration {
            enumeration: Arc::new(Enumeration::new(
                None,
                Integer::unsigned(16, self.byte_order),
                mappings,
            )),
            alignment: 8,
        };
        let variant = FieldType::variant(Name::from(TAG).into(), options);
        FieldType::Struct(Struct::new([
            Member::new(TAG, tag),
            Member::new(VALUE, variant),
        ]))
    }
}

fn truth_values(container: Integer) -> Enumeration {
    let mapping = |label: &str, ranges| Mapping {
        label: label.to_owned(),
        ranges,
    };
    let zero = vec![ValueRange::single(0)];
    let others = container.range().without(&zero);
    let mappings = vec![mapping("false", zero), mapping("true", others)];
    Enumeration::new(None, container, mappings)
}

fn is_for_tsdl(length: &Length) -> bool {
    match length {
        Length::Field(path) => path.is_for_tsdl,
        Length::Fixed(_) | Length::Environment(_) => true,
    }
}

/// Whether TSDL can name the `tag`, and its labels select each of the `options`.
fn is_selected_as_in_tsdl(options: &Body, tag: Option<&Path>) -> bool {
    let is_labelled = |option: &Member| option.selected_by.is_empty();
    tag.is_some_and(|tag| tag.is_for_tsdl) && options.members.iter().all(is_labelled)
}
