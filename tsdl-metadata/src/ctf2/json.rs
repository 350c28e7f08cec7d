//! JSON values that know their place in the metadata, so that each mistake in one can be pointed at.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use crate::diagnostic::{Diagnostic, Span};
use crate::suggest;

/// Plain JSON, with none of the departures that the parser would accept.
const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The text of one fragment, and where it starts in the metadata.
#[derive(Clone, Copy)]
pub struct Record<'t> {
    pub text: &'t str,
    pub start: usize,
}

impl<'t> Record<'t> {
    fn span(&self, range: Range) -> Span {
        Span::new(self.start + range.start, self.start + range.end)
    }

    /// Its value. A record that is only white space has none.
    pub fn parse(&self) -> Result<Option<Value<'t>>, Diagnostic> {
        match parse_to_ast(self.text, &CollectOptions::default(), &STRICT) {
            Ok(parsed) => Ok(parsed.value),
            Err(error) => {
                let reason = error.kind().to_string().to_lowercase();
                let help = "a fragment is one JSON object; if the file is cut off, copy it again once the tracer has stopped";
                Err(Diagnostic::error(format!("invalid JSON: {reason}"))
                    .at(self.span(error.range()))
                    .help(help))
            }
        }
    }
}

/// A value in a fragment.
#[derive(Clone, Copy)]
pub struct Json<'j> {
    pub value: &'j Value<'j>,
    pub record: &'j Record<'j>,
}

/// An object in a fragment.
#[derive(Clone, Copy)]
pub struct Object<'j> {
    whole: Json<'j>,
    properties: &'j [ObjectProp<'j>],
}

/// A property of an object.
pub struct Property<'j> {
    pub name: &'j str,
    pub name_span: Span,
    pub value: Json<'j>,
}

impl<'j> Json<'j> {
    /// Its place. That of an object or an array is its opening bracket, since the rest may fill pages.
    pub fn span(self) -> Span {
        let mut range = self.value.range();
        if matches!(self.value, Value::Object(_) | Value::Array(_)) {
            range.end = range.start + 1;
        }
        self.record.span(range)
    }

    /// Its text, as it is written.
    pub fn source(self) -> &'j str {
        self.value.text(self.record.text)
    }

    pub fn error(self, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.span()).help(help)
    }

    fn expected(self, kind: &str, example: &str) -> Diagnostic {
        self.error(
            format!("expected {kind}"),
            format!("write it like `{example}`"),
        )
    }

    fn child(self, value: &'j Value<'j>) -> Self {
        Self { value, ..self }
    }

    pub fn is_null(self) -> bool {
        matches!(self.value, Value::NullKeyword(_))
    }

    pub fn as_text(self) -> Option<&'j str> {
        Some(&self.value.as_string_lit()?.value)
    }

    pub fn text(self) -> Result<&'j str, Diagnostic> {
        self.as_text()
            .ok_or_else(|| self.expected("a string", "\"text\""))
    }

    pub fn integer(self) -> Result<i128, Diagnostic> {
        let number = self
            .value
            .as_number_lit()
            .and_then(|number| number.value.parse().ok());
        number.ok_or_else(|| self.expected("an integer", "8"))
    }

    pub fn within<T>(self, limits: RangeInclusive<T>) -> Result<T, Diagnostic>
    where
        T: TryFrom<i128> + PartialOrd + std::fmt::Display,
    {
        let number = self.integer()?;
        T::try_from(number)
            .ok()
            .filter(|number| limits.contains(number))
            .ok_or_else(|| {
                let help = format!("give a number from {} to {}", limits.start(), limits.end());
                self.error(format!("{number} is out of range"), help)
            })
    }

    pub fn unsigned(self) -> Result<u64, Diagnostic> {
        self.within(0..=u64::MAX)
    }

    /// What `table` has for this string, which names a `kind` of thing.
    pub fn one_of<T: Copy>(self, kind: &str, table: &[(&str, T)]) -> Result<T, Diagnostic> {
        let word = self.text()?;
        if let Some((_, thing)) = table.iter().find(|(candidate, _)| *candidate == word) {
            return Ok(*thing);
        }
        let words: Vec<_> = table.iter().map(|(word, _)| *word).collect();
        Err(self.error(
            format!("unknown {kind} `{word}`"),
            suggest_among(word, &words),
        ))
    }

    pub fn elements(self) -> Result<impl ExactSizeIterator<Item = Self>, Diagnostic> {
        let array = self
            .value
            .as_array()
            .ok_or_else(|| self.expected("an array", "[ ... ]"))?;
        Ok(array
            .elements
            .iter()
            .map(move |element| self.child(element)))
    }

    pub fn object(self) -> Result<Object<'j>, Diagnostic> {
        let object = self
            .value
            .as_object()
            .ok_or_else(|| self.expected("an object", "{ ... }"))?;
        Ok(Object {
            whole: self,
            properties: &object.properties,
        })
    }

    /// The properties of an object whose names are the producer's own, such as labels.
    pub fn entries(self) -> Result<impl Iterator<Item = Property<'j>>, Diagnostic> {
        let object = self.object()?;
        if object.properties.len() > 1 {
            let mut places = HashMap::new();
            for property in object.properties() {
                if let Some(first) = places.insert(property.name, property.name_span) {
                    return Err(given_twice(&property, first));
                }
            }
        }
        Ok(object.properties())
    }
}

impl<'j> Object<'j> {
    pub fn span(self) -> Span {
        self.whole.span()
    }

    fn properties(self) -> impl Iterator<Item = Property<'j>> {
        self.properties.iter().map(move |property| Property {
            name: property.name.as_str(),
            name_span: self.whole.record.span(property.name.range()),
            value: self.whole.child(&property.value),
        })
    }

    pub fn get(self, name: &str) -> Option<Json<'j>> {
        let property = self
            .properties
            .iter()
            .find(|property| property.name.as_str() == name)?;
        Some(self.whole.child(&property.value))
    }

    pub fn require(self, name: &str) -> Result<Json<'j>, Diagnostic> {
        let missing = || {
            self.whole.error(
                format!("this object has no `{name}`"),
                format!("add `\"{name}\": ...`"),
            )
        };
        self.get(name).ok_or_else(missing)
    }

    /// What `read` makes of the property `name`, if there is one.
    pub fn optional<T>(
        self,
        name: &str,
        read: impl FnOnce(Json<'j>) -> Result<T, Diagnostic>,
    ) -> Result<Option<T>, Diagnostic> {
        self.get(name).map(read).transpose()
    }

    pub fn optional_string(self, name: &str) -> Result<Option<String>, Diagnostic> {
        Ok(self.optional(name, Json::text)?.map(str::to_owned))
    }

    /// Checks that each property is in one of the `known` lists, and is there once.
    pub fn allow(self, known: &[&[&str]]) -> Result<(), Diagnostic> {
        for (index, property) in self.properties().enumerate() {
            let name = property.name;
            if !known.iter().any(|names| names.contains(&name)) {
                let error = Diagnostic::error(format!("unknown property `{name}`"));
                return Err(error
                    .at(property.name_span)
                    .help(suggest_among(name, &known.concat())));
            }
            // The earlier ones are known and distinct, so there are few.
            if let Some(first) = self
                .properties()
                .take(index)
                .find(|earlier| earlier.name == name)
            {
                return Err(given_twice(&property, first.name_span));
            }
        }
        Ok(())
    }
}

fn given_twice(property: &Property, first: Span) -> Diagnostic {
    Diagnostic::repeated(
        format!("`{}` is given twice", property.name),
        property.name_span,
        first,
    )
    .help("remove one")
}

fn suggest_among(word: &str, words: &[&str]) -> String {
    let otherwise = format!("choose among: {}", words.join(", "));
    suggest::help(word, words.iter().copied(), &otherwise)
}
