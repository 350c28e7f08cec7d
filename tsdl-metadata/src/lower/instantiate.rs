//! Expanding a declared type into the fields of one scope.

use std::collections::{HashMap, HashSet};

use super::bit_fields::{Packer, settle_padding};
use super::declared::{Compound, Declared, DeclaredArray, DeclaredLength, FieldPath};
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::limits::{MAX_FIELD_BITS, MAX_FIELDS, MAX_NAME_BYTES};
use crate::model::{
    Array, Choice, Enumeration, EnvValue, Field, Length, Role, Scope, Struct, Type, Variant,
};
use crate::syntax::tree::Word;

/// What all scopes of one trace draw on.
pub struct Totals<'d> {
    pub diagnostics: &'d mut Diagnostics,
    pub environment: HashMap<String, EnvValue>,
    pub shared_slots: u32,
    pub fields: usize,
    pub name_bytes: usize,
}

/// A struct or variant whose members are being instantiated.
pub struct Open<'s> {
    pub body: Span,
    /// The finished members, if it is a struct. An option of a variant cannot refer to another.
    pub members: Vec<Field>,
    /// Members that are missing because of an error.
    pub failed: Vec<&'s str>,
    /// The member being instantiated.
    pub current: &'s str,
}

pub struct Instantiator<'a, 'd, 's> {
    pub totals: &'a mut Totals<'d>,
    /// `None` for a top-level struct, which may turn out to need a scope around it.
    pub scope: Option<Scope>,
    /// The scopes before this one.
    pub earlier: Vec<(Scope, &'a mut Field)>,
    pub open: Vec<Open<'s>>,
    pub local_slots: u32,
    /// Whether a field is missing: after an error or, outside a scope, for want of one.
    pub is_incomplete: bool,
}

impl<'a, 'd, 's> Instantiator<'a, 'd, 's> {
    pub fn new(
        totals: &'a mut Totals<'d>,
        scope: Option<Scope>,
        earlier: Vec<(Scope, &'a mut Field)>,
    ) -> Self {
        Self {
            totals,
            scope,
            earlier,
            open: Vec::new(),
            local_slots: 0,
            is_incomplete: false,
        }
    }

    pub fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.totals.diagnostics.push(error);
        None
    }

    /// Counts work against the limits, since a few nested aliases can stand for any number of fields.
    fn spend(&mut self, fields: usize, name_bytes: usize, span: Span) -> Option<()> {
        let is_over =
            |totals: &Totals| totals.fields > MAX_FIELDS || totals.name_bytes > MAX_NAME_BYTES;
        if is_over(self.totals) || self.totals.diagnostics.is_full() {
            return None;
        }
        self.totals.fields += fields;
        self.totals.name_bytes += name_bytes;
        let message = || {
            format!(
                "the types expand to more than {MAX_FIELDS} fields or {} MiB of names",
                MAX_NAME_BYTES >> 20
            )
        };
        if is_over(self.totals) {
            self.fail(
                Diagnostic::error(message())
                    .at(span)
                    .help("use arrays instead of nested aliases"),
            )
        } else {
            Some(())
        }
    }

    pub fn field(&mut self, name: Word<'s>, ty: &Declared<'s>) -> Option<Field> {
        self.spend(1, name.text.len(), name.span)?;
        let (ty, alignment) = match ty {
            Declared::Invalid => return None,
            Declared::Leaf(ty, alignment) => {
                if let Type::Enumeration(enumeration) = ty {
                    self.spend(
                        0,
                        enumeration
                            .mappings
                            .iter()
                            .map(|mapping| mapping.label.len() + 8 * mapping.ranges.len())
                            .sum(),
                        name.span,
                    )?;
                }
                (ty.clone(), *alignment)
            }
            Declared::Character(integer) => (Type::Integer(*integer), 8),
            Declared::Struct(body, least) => {
                let (members, units) = self.members(body);
                (
                    Type::Struct(Struct {
                        name: body.name.clone(),
                        members,
                    }),
                    units.max(*least),
                )
            }
            Declared::Variant(body, Some(tag)) => (self.variant(body, tag)?, 1),
            Declared::Variant(_, None) => {
                let help = "name an earlier enumeration field: `variant name <tag> field;`";
                return self.fail(
                    Diagnostic::error("this variant has no tag")
                        .at(name.span)
                        .help(help),
                );
            }
            Declared::Array(array) => (self.array(name.span, array)?, 1),
        };
        let field = Field::new(name.text, ty, alignment);
        if field.size.is_some_and(|bits| bits > MAX_FIELD_BITS) {
            let error = Diagnostic::error(format!(
                "this field is larger than {} GiB",
                MAX_FIELD_BITS >> 33
            ));
            return self.fail(error.at(name.span).help("check its length"));
        }
        Some(field)
    }

    /// Instantiates the members of `body`, and passes each to `keep` with its width, if it is a bit field.
    fn each_member(
        &mut self,
        body: &Compound<'s>,
        mut keep: impl FnMut(&mut Open<'s>, Field, Option<u32>),
    ) -> Vec<Field> {
        let level = self.open.len();
        self.open.push(Open {
            body: body.keyword,
            members: Vec::with_capacity(body.members.len()),
            failed: Vec::new(),
            current: "",
        });
        for member in &body.members {
            self.open[level].current = member.name.text;
            match self.field(member.name, &member.ty) {
                Some(mut field) => {
                    if member.is_padding {
                        field.role = Some(Role::Padding);
                    }
                    keep(&mut self.open[level], field, member.width);
                }
                None => {
                    self.open[level].failed.push(member.name.text);
                    self.is_incomplete = true;
                }
            }
        }
        self.open.pop().map(|open| open.members).unwrap_or_default()
    }

    /// The members of a struct, and the alignment that its bit fields give it.
    fn members(&mut self, body: &Compound<'s>) -> (Vec<Field>, u32) {
        let mut packer = Packer::new();
        let mut members = self.each_member(body, |open, field, width| match width {
            Some(width) => open.members.extend(packer.pack(field, width)),
            None => {
                packer.pass(&field);
                open.members.push(field);
            }
        });
        settle_padding(&mut members);
        keep_names_apart(&mut members);
        (members, packer.alignment)
    }

    fn variant(&mut self, body: &Compound<'s>, path: &FieldPath) -> Option<Type> {
        let tag = self.resolve(path);
        let mut options = Vec::new();
        self.each_member(body, |_, field, width| match width {
            Some(width) => options.extend(Packer::new().pack(field, width)),
            None => options.push(field),
        });
        keep_names_apart(&mut options);
        let (tag, Type::Enumeration(enumeration)) = tag? else {
            let help = "declare it as `enum : uint8_t { ... }`, with a label for each option";
            return self.fail(
                Diagnostic::error(format!("the tag `{}` is not an enumeration", path.text))
                    .at(path.span)
                    .help(help),
            );
        };
        self.spend(
            0,
            enumeration
                .mappings
                .iter()
                .map(|mapping| mapping.label.len() + 32 * mapping.ranges.len())
                .sum(),
            path.span,
        )?;
        let is_whole = options.len() == body.members.len();
        let choices = choices(options, &enumeration);
        if choices.is_empty() {
            let error = Diagnostic::error(format!(
                "no label of the tag `{}` selects an option",
                path.text
            ))
            .at(path.span);
            return if is_whole {
                self.fail(error.help("give each option the name of a label"))
            } else {
                None
            };
        }
        Some(Type::Variant(Box::new(Variant {
            name: body.name.clone(),
            tag,
            choices,
        })))
    }

    fn array(&mut self, span: Span, array: &DeclaredArray<'s>) -> Option<Type> {
        let length = match &array.length {
            DeclaredLength::Fixed(count) => Some(Length::Fixed(*count)),
            DeclaredLength::Field(path) => self.length(path),
        };
        if matches!(array.element, Declared::Character(_)) {
            return length.map(Type::Text);
        }
        let element = self.field(Word { text: "", span }, &array.element)?;
        Some(Type::Array(Box::new(Array {
            length: length?,
            element,
        })))
    }
}

/// The options that the tag can select. An option and its label may differ by an escaping underscore.
fn choices(options: Vec<Field>, tag: &Enumeration) -> Vec<Choice> {
    let mut labels: HashMap<_, _> = tag
        .mappings
        .iter()
        .map(|mapping| (mapping.label.as_str(), &mapping.ranges))
        .collect();
    let exact: Vec<_> = options
        .iter()
        .map(|option| labels.remove(option.spelling()))
        .collect();
    let choices = options.into_iter().zip(exact).filter_map(|(field, exact)| {
        let ranges = exact
            .or_else(|| labels.remove(field.name()))
            .or_else(|| labels.remove(&*format!("_{}", field.name())))?;
        Some(Choice {
            ranges: ranges.clone(),
            field,
        })
    });
    choices.collect()
}

/// Leaves the underscore on a name that would otherwise be a neighbour's.
fn keep_names_apart(fields: &mut [Field]) {
    if fields.iter().all(|field| field.escaped) || fields.iter().all(|field| !field.escaped) {
        return;
    }
    let mut order: Vec<_> = (0..fields.len()).collect();
    order.sort_by_key(|&index| fields[index].spelling().len());
    let mut taken = HashSet::new();
    for index in order {
        let field = &mut fields[index];
        field.escaped &= !taken.contains(field.name());
        taken.insert(field.name().to_owned());
    }
}
