//! The text between the values of a type, prepared once.

use std::cell::OnceCell;

use tsdl_trace::model::{Field, Type};
use tsdl_trace::{Enumeration, Struct, Value};

use super::{Literal, TextArrays, TextBuffer};

/// How many values of an enumeration have their text kept.
const KEPT_VALUES: usize = 32;

/// For one field: what stands before its value, and the same for its members, options or element.
#[derive(Default)]
pub struct Template {
    /// What stands before the value. It is `None` if the field is not shown.
    pub prefix: Option<Literal>,
    pub children: Vec<Template>,
    pub text_arrays: TextArrays,
    /// For an enumeration, a cache by the value modulo [`KEPT_VALUES`]. The first value to need a place keeps it.
    kept_values: Vec<OnceCell<KeptValue>>,
}

/// A value of an enumeration, with its text.
#[derive(Clone)]
struct KeptValue {
    value: i128,
    text: Literal,
}

impl Template {
    /// The template of `field`, before which stands `prefix`.
    ///
    /// `child_prefix` gives the prefix of each field within. It is passed that field's parent, the field, and whether
    /// none of its siblings is shown before it.
    pub fn new(
        field: &Field,
        prefix: Option<String>,
        child_prefix: &impl Fn(&Field, &Field, bool) -> Option<String>,
    ) -> Self {
        let mut children = Vec::new();
        let mut is_first = true;
        for child in field.children() {
            let prefix = child_prefix(field, child, is_first);
            if prefix.is_some() {
                is_first = false;
            }
            children.push(Self::new(child, prefix, child_prefix));
        }
        let mut kept_values = Vec::new();
        if let Type::Enumeration(_) = field.ty {
            kept_values.resize(KEPT_VALUES, OnceCell::new());
        }
        Self {
            prefix: prefix.map(Literal::new),
            children,
            text_arrays: TextArrays::default(),
            kept_values,
        }
    }

    /// Sets how much is shown of the arrays of characters within the field.
    pub fn set_text_arrays(&mut self, text_arrays: TextArrays) {
        self.text_arrays = text_arrays;
        for child in &mut self.children {
            child.set_text_arrays(text_arrays);
        }
    }

    /// Keeps no text of enumerations from now on, for a template that serves several types whose labels differ.
    pub fn keep_no_labels(&mut self) {
        self.kept_values.clear();
        for child in &mut self.children {
            child.keep_no_labels();
        }
    }

    /// Appends the members that are shown: each one's prefix, and what `write` appends for it.
    #[inline(always)]
    pub fn members(
        &self,
        members: Struct,
        buffer: &mut TextBuffer,
        write: impl Fn(&Field, Value, &Self, &mut TextBuffer),
    ) {
        let mut templates = self.children.iter();
        // The iterator has a `for_each` of its own, which is faster than calling `next` for each member.
        members.iter().for_each(
            #[inline(always)]
            |(field, member)| {
                if let Some(template) = templates.next()
                    && let Some(prefix) = &template.prefix
                {
                    buffer.literal(prefix);
                    write(field, member, template, buffer);
                }
            },
        );
    }

    /// Appends the text of `enumeration`. `write` makes that text, unless it is kept from an earlier call.
    #[inline(always)]
    pub fn enumeration(
        &self,
        enumeration: Enumeration,
        buffer: &mut TextBuffer,
        mut write: impl FnMut(&mut TextBuffer),
    ) {
        let value = enumeration.value();
        if let Some(place) = self.kept_values.get(value as usize % KEPT_VALUES) {
            let kept = place.get_or_init(|| KeptValue {
                value,
                text: Literal::of(&mut write),
            });
            if kept.value == value {
                return buffer.literal(&kept.text);
            }
        }
        write(buffer);
    }
}
