//! Expanding a declared type into the fields of one scope.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::bit_fields::{Packer, settle_padding};
use crate::declarations::{self, Body, FieldType, Member, Path};
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::limits::{MAX_FIELD_BITS, MAX_FIELDS, MAX_NAME_BYTES};
use crate::model::{
    Array, Choice, Enumeration, EnvValue, Field, Name, Role, Scope, Struct, Type, Variant,
};

/// What all scopes of one trace draw on.
pub struct Totals<'t> {
    pub diagnostics: &'t mut Diagnostics,
    pub environment: HashMap<&'t str, &'t EnvValue>,
    pub shared_slots: u32,
    pub followed_paths: HashSet<Span>,
    fields: usize,
    name_bytes: usize,
}

impl<'t> Totals<'t> {
    pub fn new(environment: &'t [(String, EnvValue)], diagnostics: &'t mut Diagnostics) -> Self {
        let by_name = environment.iter().map(|(name, value)| (&**name, value));
        Self {
            diagnostics,
            environment: by_name.collect(),
            shared_slots: 0,
            followed_paths: HashSet::new(),
            fields: 0,
            name_bytes: 0,
        }
    }

    fn is_over_limit(&self) -> bool {
        self.fields > MAX_FIELDS || self.name_bytes > MAX_NAME_BYTES
    }

    /// Counts work against the limits, since a few nested aliases can stand for any number of fields.
    fn spend(&mut self, fields: usize, name_bytes: usize, span: Span) -> Option<()> {
        if self.is_over_limit() || self.diagnostics.is_full() {
            return None;
        }
        self.fields += fields;
        self.name_bytes += name_bytes;
        if !self.is_over_limit() {
            return Some(());
        }
        let error = Diagnostic::error(format!(
            "the types expand to more than {MAX_FIELDS} fields or {} MiB of names",
            MAX_NAME_BYTES >> 20
        ));
        let help = "use arrays instead of nested aliases";
        self.diagnostics.push(error.at(span).help(help));
        None
    }

    /// Counts a use of the labels of `enumeration`, where each range costs as much as `range_bytes` of a name.
    fn spend_on_labels(
        &mut self,
        enumeration: &Enumeration,
        range_bytes: usize,
        span: Span,
    ) -> Option<()> {
        let mappings = enumeration.mappings.iter();
        let bytes =
            mappings.map(|mapping| mapping.label.len() + range_bytes * mapping.ranges.len());
        self.spend(0, bytes.sum(), span)
    }
}

/// A struct or variant whose members are being expanded.
pub struct OpenBody<'d> {
    pub span: Span,
    /// The finished members, if it is a struct. An option of a variant cannot refer to another.
    pub members: Vec<Field>,
    /// The members that are missing because of an error.
    pub failed: Vec<&'d Name>,
    /// The name of the member that is being expanded.
    pub current: &'d Name,
}

/// The state of expanding one scope.
pub struct Instantiator<'a, 't, 'd> {
    pub totals: &'a mut Totals<'t>,
    /// The scope, or `None` for a top-level struct, which may turn out to need a scope around it.
    pub scope: Option<Scope>,
    /// The scopes before this one.
    pub earlier: Vec<(Scope, &'a mut Field)>,
    /// The bodies around the field that is being expanded, from the outermost on.
    pub open: Vec<OpenBody<'d>>,
    pub local_slots: u32,
    /// Whether a field is missing: after an error or, outside a scope, for want of one.
    pub is_incomplete: bool,
}

impl<'a, 't, 'd> Instantiator<'a, 't, 'd> {
    pub fn new(
        totals: &'a mut Totals<'t>,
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

    /// Reports `error`, in place of a result.
    pub fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.totals.diagnostics.push(error);
        None
    }

    pub fn scope(&mut self, declared: &'d declarations::Struct) -> Option<Field> {
        self.totals.spend(1, 0, declared.span)?;
        let field = self.structure(Name::default(), declared);
        self.within_size_limit(field, declared.span)
    }

    pub fn member(&mut self, member: &'d Member) -> Option<Field> {
        let mut field = self.field(member.name.clone(), &member.ty, member.span)?;
        if let Some(role) = member.role {
            give_role(&mut field, role);
        }
        Some(field)
    }

    fn field(&mut self, name: Name, ty: &'d FieldType, span: Span) -> Option<Field> {
        self.totals.spend(1, name.spelling().len(), span)?;
        let field = match ty {
            &FieldType::Integer { integer, alignment } => {
                Field::new(name, Type::Integer(integer), alignment)
            }
            FieldType::Enumeration {
                enumeration,
                alignment,
            } => {
                self.totals.spend_on_labels(enumeration, 8, span)?;
                Field::new(name, Type::Enumeration(Arc::clone(enumeration)), *alignment)
            }
            &FieldType::Float { float, alignment } => {
                Field::new(name, Type::Float(float), alignment)
            }
            FieldType::String => Field::new(name, Type::String, 1),
            FieldType::Text(length) => Field::new(name, Type::Text(self.length(length)?), 1),
            FieldType::Array(array) => Field::new(name, self.array(array, span)?, 1),
            FieldType::Struct(declared) => self.structure(name, declared),
            FieldType::Variant {
                options,
                tag: Some(tag),
            } => Field::new(name, self.variant(options, tag)?, 1),
            FieldType::Variant { tag: None, .. } => {
                let error = Diagnostic::error("this variant has no tag").at(span);
                let help = "name an earlier enumeration field: `variant name <tag> field;`";
                return self.fail(error.help(help));
            }
            FieldType::Invalid => return None,
        };
        self.within_size_limit(field, span)
    }

    fn within_size_limit(&mut self, field: Field, span: Span) -> Option<Field> {
        if field.size.is_some_and(|bits| bits > MAX_FIELD_BITS) {
            let message = format!("this field is larger than {} GiB", MAX_FIELD_BITS >> 33);
            return self.fail(Diagnostic::error(message).at(span).help("check its length"));
        }
        Some(field)
    }

    /// Expands the members of `body`, and gives those that `keep` has added to the open body.
    fn each_member(
        &mut self,
        body: &'d Body,
        mut keep: impl FnMut(&mut OpenBody, &Member, Field),
    ) -> Vec<Field> {
        let Some(first) = body.members.first() else {
            return Vec::new();
        };
        let level = self.open.len();
        self.open.push(OpenBody {
            span: body.span,
            members: Vec::with_capacity(body.members.len()),
            failed: Vec::new(),
            current: &first.name,
        });
        for member in &body.members {
            self.open[level].current = &member.name;
            match self.member(member) {
                Some(field) => keep(&mut self.open[level], member, field),
                None => {
                    self.open[level].failed.push(&member.name);
                    self.is_incomplete = true;
                }
            }
        }
        self.open.pop().map(|open| open.members).unwrap_or_default()
    }

    fn structure(&mut self, name: Name, declared: &'d declarations::Struct) -> Field {
        let mut packer = Packer::new();
        let mut members =
            self.each_member(&declared.body, |open, member, field| match member.width {
                Some(width) => open.members.extend(packer.pack(field, width)),
                None => {
                    packer.pass(&field);
                    open.members.push(field);
                }
            });
        settle_padding(&mut members);
        let ty = Type::Struct(Struct {
            name: declared.body.name.clone(),
            members,
        });
        Field::new(name, ty, declared.alignment.max(packer.alignment))
    }

    fn variant(&mut self, body: &'d Body, path: &Path) -> Option<Type> {
        let tag = self.follow(path);
        let mut options = Vec::new();
        self.each_member(body, |_, member, field| match member.width {
            Some(width) => options.extend(Packer::new().pack(field, width)),
            None => options.push(field),
        });
        let tag = tag?;
        let Some(enumeration) = tag.enumeration else {
            let message = format!("the tag `{}` is not an enumeration", path.target);
            let help = "declare it as `enum : uint8_t { ... }`, with a label for each option";
            return self.fail(Diagnostic::error(message).at(path.span).help(help));
        };
        self.totals.spend_on_labels(&enumeration, 32, path.span)?;
        let has_every_option = options.len() == body.members.len();
        let choices = choices(options, &enumeration);
        if choices.is_empty() {
            if has_every_option {
                let message = format!("no label of the tag `{}` selects an option", path.target);
                let help = "give each option the name of a label";
                self.totals
                    .diagnostics
                    .push(Diagnostic::error(message).at(path.span).help(help));
            }
            return None;
        }
        Some(Type::Variant(Box::new(Variant {
            name: body.name.clone(),
            tag: tag.reference,
            choices,
        })))
    }

    fn array(&mut self, array: &'d declarations::Array, span: Span) -> Option<Type> {
        // Both are expanded before either may fail, so that the errors of both are reported.
        let length = self.length(&array.length);
        let element = self.field(Name::default(), &array.element, span);
        Some(Type::Array(Box::new(Array {
            length: length?,
            element: element?,
        })))
    }
}

/// Gives `role` to `field` or, for an array, to its elements. Only the UUID is an array as a whole.
fn give_role(field: &mut Field, role: Role) {
    if let (Type::Array(array), false) = (&mut field.ty, role == Role::Uuid) {
        give_role(&mut array.element, role);
    } else {
        field.role = Some(role);
    }
}

/// The options that the tag can select. Tracers escape the name of an option and its label alike, or only one of them.
fn choices(options: Vec<Field>, tag: &Enumeration) -> Vec<Choice> {
    let mut unused_labels: HashMap<_, _> = tag
        .mappings
        .iter()
        .map(|mapping| (mapping.label.as_str(), &mapping.ranges))
        .collect();
    let exact_matches: Vec<_> = options
        .iter()
        .map(|option| unused_labels.remove(option.spelling()))
        .collect();
    let mut choices = Vec::new();
    for (mut field, exact_match) in options.into_iter().zip(exact_matches) {
        let ranges = exact_match.or_else(|| {
            // Other tools need the option to be spelled as its label is, so printed metadata has it so.
            if let Some(ranges) = unused_labels.remove(field.name()) {
                field.name = field.name().into();
                return Some(ranges);
            }
            let escaped = format!("_{}", field.name());
            let ranges = unused_labels.remove(&*escaped)?;
            field.name = Name::spelled(&escaped, true);
            Some(ranges)
        });
        if let Some(ranges) = ranges {
            choices.push(Choice {
                ranges: ranges.clone(),
                field,
            });
        }
    }
    choices
}
