//! Expanding a declared type into the fields of one scope.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::bit_fields::{Packer, settle_padding};
use crate::declarations::{self, Body, FieldType, Member};
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::limits::{MAX_FIELD_BITS, MAX_FIELDS, MAX_NAME_BYTES};
use crate::model::{
    Array, Blob, Enumeration, EnvValue, Field, Name, Role, RoleSet, Scope, Struct, Type, Version,
    WideText,
};

/// What all scopes of one trace draw on.
pub struct Totals<'t> {
    pub version: Version,
    pub diagnostics: &'t mut Diagnostics,
    pub environment: HashMap<&'t str, &'t EnvValue>,
    pub shared_slots: u32,
    pub followed_paths: HashSet<Span>,
    fields: usize,
    name_bytes: usize,
}

impl<'t> Totals<'t> {
    pub fn new(
        version: Version,
        environment: &'t [(String, EnvValue)],
        diagnostics: &'t mut Diagnostics,
    ) -> Self {
        let by_name = environment.iter().map(|(name, value)| (&**name, value));
        Self {
            version,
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
    pub fn spend(&mut self, fields: usize, name_bytes: usize, span: Span) -> Option<()> {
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
    pub fn spend_on_labels(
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
    pub is_variant: bool,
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
            give_roles(
                &mut field,
                member.further_roles.iter().chain([role]).collect(),
            );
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
            &FieldType::Boolean { integer, alignment } => {
                Field::new(name, Type::Boolean(integer), alignment)
            }
            FieldType::BitMap { map, alignment } => {
                let flag_bytes = map.flags.iter().map(|flag| flag.name.len() + 8);
                self.totals.spend(0, flag_bytes.sum(), span)?;
                Field::new(name, Type::BitMap(Arc::clone(map)), *alignment)
            }
            FieldType::WideText { encoding, length } => {
                let length = match length {
                    Some(length) => Some(self.length(length)?),
                    None => None,
                };
                let text = WideText {
                    encoding: *encoding,
                    length,
                };
                Field::new(name, Type::WideText(Box::new(text)), 1)
            }
            FieldType::Blob { length, media_type } => {
                self.totals.spend(0, media_type.len(), span)?;
                let blob = Blob {
                    length: self.length(length)?,
                    media_type: Arc::clone(media_type),
                };
                Field::new(name, Type::Blob(Box::new(blob)), 1)
            }
            FieldType::Array(array) => Field::new(name, self.array(array, span)?, array.alignment),
            FieldType::Optional(optional) => Field::new(name, self.optional(optional)?, 1),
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
    pub fn each_member(
        &mut self,
        body: &'d Body,
        is_variant: bool,
        mut keep: impl FnMut(&mut OpenBody, &Member, Field),
    ) -> Vec<Field> {
        let Some(first) = body.members.first() else {
            return Vec::new();
        };
        let level = self.open.len();
        self.open.push(OpenBody {
            span: body.span,
            is_variant,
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
            self.each_member(&declared.body, false, |open, member, field| {
                match member.width {
                    Some(width) => open.members.extend(packer.pack(field, width)),
                    None => {
                        packer.pass(&field);
                        open.members.push(field);
                    }
                }
            });
        settle_padding(&mut members);
        let ty = Type::Struct(Struct {
            name: declared.body.name.clone(),
            members,
        });
        Field::new(name, ty, declared.alignment.max(packer.alignment))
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

/// Gives `roles` to `field` or, for an array, to its elements. Only the UUID is an array as a whole.
fn give_roles(field: &mut Field, roles: RoleSet) {
    if let (Type::Array(array), false) = (&mut field.ty, roles.contains(Role::Uuid)) {
        give_roles(&mut array.element, roles);
    } else {
        field.set_roles(roles);
    }
}
