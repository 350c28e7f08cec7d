//! Decoding one field of many events at a time into its column.
//!
//! Each event has a walker, and all of them stand before the same field. So the field's type is looked at once, and the
//! loop over the events has few branches that a processor cannot predict.

use std::iter::once;

use tsdl_metadata::plan::{Access, member_offsets};
use tsdl_trace::model::{Array, ByteOrder, Enumeration, Field, Integer, Type, Variant};
use tsdl_trace::{Value, Walker, WideNumber};

use super::columns::{Column, LabelKey, Rows};
use super::pieces::Piece;
use crate::render::TextArrays;
use crate::tables::cell::{cell_label, escape_invalid, text_bytes};
use crate::tables::layout::Route;

/// The most walkers that take a field together. They and the bytes around them then stay in the nearest caches.
pub const MAX_WALKERS: usize = 256;

/// Decodes the fields of events that have the same type.
pub struct FieldDecoder<'d> {
    pub text_arrays: TextArrays,
    /// The key of one of the events' classes.
    pub class_key: u32,
    /// Gives the index of a text in the list of names.
    pub index_of_name: &'d mut dyn FnMut(&str) -> u32,
}

/// The option that the variant before one of the walkers has.
struct Selection {
    option: u32,
    walker: u32,
}

impl FieldDecoder<'_> {
    /// Decodes the members of `scope` that `routes` lead from, into the rows from `first_row` on.
    pub fn scope<'a>(
        &mut self,
        columns: &mut [Column],
        first_row: usize,
        scope: &'a Field,
        routes: &[Route],
        walkers: impl Iterator<Item = Walker<'a>>,
    ) {
        let members = scope.members();
        let Some(first_route) = routes.first() else {
            return;
        };
        // Most of a packet's context only frames it, and is passed in one jump.
        let (mut next, mut jump) = (0, 0);
        for (index, offset) in member_offsets(scope).map_while(|offset| offset).enumerate() {
            (next, jump) = (index, offset);
            if index == first_route.member || members[index].access == Access::Near {
                break;
            }
        }
        let walkers = &mut Vec::from_iter(walkers.map(|mut walker| {
            walker.cursor.align(scope.alignment);
            walker.cursor.skip(jump);
            walker
        }));
        for route in routes {
            for unwanted in &members[next..route.member] {
                walkers.iter_mut().for_each(|walker| walker.skip(unwanted));
            }
            let column = &mut columns[route.column];
            self.field(
                column,
                Rows::From(first_row),
                &members[route.member],
                walkers,
            );
            next = route.member + 1;
        }
    }

    /// Decodes `field` into `rows`, and moves the walkers past it.
    fn field<'a>(
        &mut self,
        column: &mut Column,
        rows: Rows,
        field: &'a Field,
        walkers: &mut [Walker<'a>],
    ) {
        if let Type::Variant(variant) = &field.ty
            && variant.is_optional
        {
            return self.options(column, rows, field, variant, walkers);
        }
        // The members of a struct have a row for each of its values.
        let first_inner_row = column.value_count();
        let inner_rows = Rows::From(first_inner_row);
        column.count(rows, walkers.len());
        match &field.ty {
            Type::Integer(integer) if integer.bits <= u64::BITS => {
                integers(column, field, integer, walkers);
            }
            Type::Float(_) if is_stored_as(field, column) => copy_numbers(column, field, walkers),
            Type::Enumeration(enumeration) => {
                self.enumerations(column, first_inner_row, field, enumeration, walkers);
            }
            Type::String => texts(column, field, walkers, |walker| {
                walker.cursor.string().all_bytes()
            }),
            Type::Text(length) => texts(column, field, walkers, |walker| {
                let text = walker.cursor.text(walker.count(field, length));
                text_bytes(field, text, self.text_arrays)
            }),
            Type::Array(array) => self.arrays(column, field, array, walkers),
            Type::Struct(_) => self.structs(column, inner_rows, field, walkers),
            Type::Variant(variant) => self.options(column, inner_rows, field, variant, walkers),
            Type::Integer(_)
            | Type::Float(_)
            | Type::Boolean(_)
            | Type::BitMap(_)
            | Type::WideText(_)
            | Type::Blob(_) => {
                for (index, walker) in walkers.iter_mut().enumerate() {
                    self.rare_value(column, inner_rows.row(index), field, walker.take(field));
                }
            }
        }
    }

    /// Adds a value of a type that has no loop of its own. If its column is a struct, the members go in `inner_row`.
    fn rare_value(&self, column: &mut Column, inner_row: usize, field: &Field, value: Value) {
        match value {
            Value::Float(number) => append_float(column, number),
            Value::Bits(bits) => match WideNumber::new(field, bits) {
                WideNumber::Float(number) => append_float(column, number),
                integer @ (WideNumber::Unsigned(_)
                | WideNumber::Signed(_)
                | WideNumber::Huge(_)) => column.append_text(integer.to_string().as_bytes()),
            },
            Value::Boolean(truth) => column.append_numbers(once([truth.into()])),
            Value::BitMap(map) => {
                column.children[0].push_word(inner_row, map.bits());
                if let Some(label) = cell_label(map.flags()) {
                    column.children[1].push_text(inner_row, label.as_bytes());
                }
            }
            Value::WideText(text) => {
                column.append_text(self.text_arrays.of_wide(field, text).as_bytes());
            }
            Value::Blob(bytes) => column.append_text(bytes),
            Value::Unsigned(_)
            | Value::Signed(_)
            | Value::Enumeration(_)
            | Value::Text(_)
            | Value::Array(_)
            | Value::Struct(_)
            | Value::Variant(_)
            | Value::Optional(_) => unreachable!("`field` has a loop for this type"),
        }
    }

    fn enumerations(
        &mut self,
        column: &mut Column,
        first_row: usize,
        field: &Field,
        enumeration: &Enumeration,
        walkers: &mut [Walker],
    ) {
        let container = &enumeration.container;
        let words = Vec::from_iter(
            walkers
                .iter_mut()
                .map(|walker| next_integer(walker, field, container)),
        );
        let values = &mut column.children[0];
        values.count(Rows::From(first_row), words.len());
        values.append_words(words.iter().copied());

        let labels = &mut column.children[1];
        let names = Vec::from_iter(words.into_iter().map(|word| {
            let class_key = self.class_key;
            let known = labels.known_labels.entry(LabelKey { class_key, word });
            *known.or_insert_with(|| {
                let label = cell_label(enumeration.labels(container.value(word)))?;
                Some((self.index_of_name)(&label))
            })
        }));
        labels.fill_names(first_row, names.iter().copied());
    }

    fn structs<'a>(
        &mut self,
        column: &mut Column,
        rows: Rows,
        field: &'a Field,
        walkers: &mut [Walker<'a>],
    ) {
        if column.children.is_empty() {
            // A struct without members is `true`.
            column.append_numbers(walkers.iter().map(|_| [1]));
        }
        // The members get walkers of their own, since these may carry a length or a tag for a later field.
        let mut inner_walkers = walkers.to_vec();
        for walker in &mut inner_walkers {
            walker.cursor.align(field.alignment);
        }
        for (child, member) in column.children.iter_mut().zip(field.members()) {
            self.field(child, rows, member, &mut inner_walkers);
        }
        for (walker, inner) in walkers.iter_mut().zip(inner_walkers) {
            walker.cursor = inner.cursor;
        }
    }

    /// Decodes the selected options of a variant into the children of `column`, or an optional field into that itself.
    fn options<'a>(
        &mut self,
        column: &mut Column,
        rows: Rows,
        field: &'a Field,
        variant: &'a Variant,
        walkers: &mut [Walker<'a>],
    ) {
        let mut selections =
            Vec::from_iter(walkers.iter_mut().enumerate().map(|(index, walker)| {
                walker.cursor.align(field.alignment);
                Selection {
                    option: walker.option(field, variant) as u32,
                    walker: index as u32,
                }
            }));
        selections.sort_by_key(|selection| selection.option);

        let indices = || selections.iter().map(|selection| selection.walker as usize);
        let mut sorted_walkers = Vec::from_iter(indices().map(|index| walkers[index]));
        let sorted_rows = Vec::from_iter(indices().map(|index| rows.row(index)));
        let mut end = 0;
        for alike in selections.chunk_by(|selection, next| selection.option == next.option) {
            let range = end..end + alike.len();
            end = range.end;
            let option = alike[0].option as usize;
            let target = match variant.is_optional {
                false => &mut column.children[option],
                true if option == Variant::PRESENT => &mut *column,
                true => continue,
            };
            let rows = Rows::At(&sorted_rows[range.clone()]);
            let content = &variant.choices[option].field;
            self.field(target, rows, content, &mut sorted_walkers[range]);
        }
        for (index, sorted) in indices().zip(sorted_walkers) {
            walkers[index].cursor = sorted.cursor;
        }
    }

    fn arrays<'a>(
        &mut self,
        column: &mut Column,
        field: &'a Field,
        array: &'a Array,
        walkers: &mut [Walker<'a>],
    ) {
        let lengths = Vec::from_iter(walkers.iter_mut().map(|walker| {
            walker.cursor.align(field.alignment);
            walker.count(field, &array.length) as usize
        }));
        column.append_lengths(lengths.iter().copied());
        let element: &Field = &array.element;
        let elements = &mut column.children[0];
        let mut row = elements.len();
        let total = lengths.iter().sum();

        let width = elements.width();
        if is_stored_as(element, elements) && element.alignment as usize <= 8 * width {
            elements.count(Rows::From(row), total);
            let pieces = walkers.iter_mut().zip(lengths).map(|(walker, length)| {
                piece(walker, |walker| walker.cursor.blob((length * width) as u64))
            });
            return elements.append_pieces(pieces);
        }
        if let Type::Integer(integer @ Integer { bits: ..=64, .. }) = &element.ty {
            elements.count(Rows::From(row), total);
            for (walker, length) in walkers.iter_mut().zip(lengths) {
                let mut inner = *walker;
                elements.append_words((0..length).map(
                    #[inline(always)]
                    |_| next_integer(&mut inner, element, integer),
                ));
                walker.cursor = inner.cursor;
            }
            return;
        }

        let end = row + total;
        let mut element_walkers = Vec::with_capacity(total.min(MAX_WALKERS));
        for (walker, length) in walkers.iter_mut().zip(lengths) {
            for _ in 0..length {
                element_walkers.push(*walker);
                walker.skip(element);
                if element_walkers.len() == MAX_WALKERS {
                    self.field(elements, Rows::From(row), element, &mut element_walkers);
                    element_walkers.clear();
                    row += MAX_WALKERS;
                }
            }
        }
        self.field(elements, Rows::From(row), element, &mut element_walkers);
        elements.pad_to(end);
    }
}

/// Whether `field` is a number whose bytes are those that `column` holds.
fn is_stored_as(field: &Field, column: &Column) -> bool {
    let bits = if let Access::Unsigned(bits) | Access::Signed(bits) = field.access {
        bits.into()
    } else if let Type::Float(float) = &field.ty
        && float.is_native()
        && float.order == ByteOrder::Little
        && !float.is_reversed
        && field.alignment >= u8::BITS
    {
        float.bits()
    } else {
        return false;
    };
    bits as usize == 8 * column.width()
}

/// Adds numbers that are [stored as](is_stored_as) the column holds them.
fn copy_numbers(column: &mut Column, field: &Field, walkers: &mut [Walker]) {
    #[inline(always)]
    fn copy<const WIDTH: usize>(column: &mut Column, alignment: u32, walkers: &mut [Walker]) {
        column.append_numbers(walkers.iter_mut().map(|Walker { cursor, .. }| {
            cursor.align(alignment);
            let number = cursor.ahead().copied();
            cursor.skip(8 * WIDTH as u64);
            number.unwrap_or([0; WIDTH])
        }));
    }
    match column.width() {
        1 => copy::<1>(column, field.alignment, walkers),
        2 => copy::<2>(column, field.alignment, walkers),
        4 => copy::<4>(column, field.alignment, walkers),
        _ => copy::<8>(column, field.alignment, walkers),
    }
}

fn integers(column: &mut Column, field: &Field, integer: &Integer, walkers: &mut [Walker]) {
    if is_stored_as(field, column) {
        return copy_numbers(column, field, walkers);
    }
    column.append_words(walkers.iter_mut().map(
        #[inline(always)]
        |walker| next_integer(walker, field, integer),
    ));
}

#[inline(always)]
fn next_integer(walker: &mut Walker, field: &Field, integer: &Integer) -> u64 {
    walker.cursor.align(field.alignment);
    walker.integer(field, integer)
}

/// The bytes that `read` gives, which must start where `walker` stands.
#[inline(always)]
fn piece<'a>(walker: &mut Walker<'a>, read: impl Fn(&mut Walker<'a>) -> &'a [u8]) -> Piece<'a> {
    let start = (walker.cursor.position() / 8) as usize;
    Piece {
        from: walker.cursor.bytes().get(start..).unwrap_or_default(),
        len: read(walker).len(),
    }
}

fn append_float(column: &mut Column, number: f64) {
    if column.width() == size_of::<f32>() {
        column.append_numbers(once((number as f32).to_le_bytes()));
    } else {
        column.append_numbers(once(number.to_le_bytes()));
    }
}

/// Adds the text that `read` gives for each walker.
#[inline(always)]
fn texts<'a>(
    column: &mut Column,
    field: &Field,
    walkers: &mut [Walker<'a>],
    read: impl Fn(&mut Walker<'a>) -> &'a [u8],
) {
    let texts = Vec::from_iter(walkers.iter_mut().map(|walker| {
        walker.cursor.align(field.alignment);
        piece(walker, &read)
    }));
    let are_added = column.append_if_ascii(&texts);
    if !are_added {
        for text in texts {
            column.append_text(&escape_invalid(text.bytes()));
        }
    }
}
