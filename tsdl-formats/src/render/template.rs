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
    /// `None` if the field is not shown.
    pub prefix: Option<Literal>,
    pub children: Vec<Template>,
    pub text_arrays: TextArrays,
    /// For an enumeration, the text of the first value that fell in each place.
    values: Vec<OnceCell<(i128, Literal)>>,
}

impl Template {
    /// `prefix` is given a field's parent, the field, and whether none of its neighbours has been shown yet.
    pub fn new(
        field: &Field,
        own: Option<String>,
        prefix: &impl Fn(&Field, &Field, bool) -> Option<String>,
    ) -> Self {
        let mut is_first = true;
        let children = field.children().map(|child| {
            let text = prefix(field, child, is_first);
            is_first &= text.is_none();
            Self::new(child, text, prefix)
        });
        let values = vec![
            OnceCell::new();
            if matches!(field.ty, Type::Enumeration(_)) {
                KEPT_VALUES
            } else {
                0
            }
        ];
        Self {
            children: children.collect(),
            prefix: own.map(Literal::new),
            text_arrays: TextArrays::default(),
            values,
        }
    }

    /// Sets how much is shown of the arrays of characters within the field.
    pub fn set_text_arrays(&mut self, text_arrays: TextArrays) {
        self.text_arrays = text_arrays;
        self.children
            .iter_mut()
            .for_each(|child| child.set_text_arrays(text_arrays));
    }

    /// Keeps no text of enumerations from now on, because it serves several types whose labels differ.
    pub fn keep_no_labels(&mut self) {
        self.values.clear();
        self.children.iter_mut().for_each(Self::keep_no_labels);
    }

    /// Appends the members that are shown: each one's prefix, and what `write` does for it.
    #[inline(always)]
    pub fn members(
        &self,
        members: Struct,
        buffer: &mut TextBuffer,
        write: impl Fn(&Field, Value, &Self, &mut TextBuffer),
    ) {
        let mut templates = self.children.iter();
        members.iter().for_each(
            #[inline(always)]
            |(field, member)| {
                if let Some(
                    template @ Self {
                        prefix: Some(prefix),
                        ..
                    },
                ) = templates.next()
                {
                    buffer.literal(prefix);
                    write(field, member, template, buffer);
                }
            },
        );
    }

    /// Appends what `write` does for `value`, which it may have done before.
    #[inline(always)]
    pub fn enumeration(
        &self,
        value: Enumeration,
        buffer: &mut TextBuffer,
        mut write: impl FnMut(&mut TextBuffer),
    ) {
        let place = self.values.get(value.value() as usize % KEPT_VALUES);
        match place.map(|place| place.get_or_init(|| (value.value(), Literal::of(&mut write)))) {
            Some((kept, text)) if *kept == value.value() => buffer.literal(text),
            _ => write(buffer),
        }
    }
}
