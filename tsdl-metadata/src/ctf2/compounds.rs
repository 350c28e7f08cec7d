//! The field classes that hold others: structures, arrays, optional fields and variants.

use std::collections::HashMap;
use std::sync::Arc;

use super::field_classes::{Class, ClassReader, Extent};
use super::json::{Json, Object};
use super::locations;
use super::properties::{self, alignment};
use crate::declarations::{Array, Body, FieldType, Member, Optional, Struct};
use crate::diagnostic::{Diagnostic, Span};
use crate::limits::MAX_MEMBERS;
use crate::model::{RoleSet, ValueRange};
use crate::resolve::too_many_members;
use crate::unique::UniqueNames;

/// What the classes within a class add up to.
#[derive(Default)]
struct Contents {
    roles: RoleSet,
    depth: u32,
}

impl Contents {
    fn add(&mut self, class: &Class) {
        self.roles = self.roles.iter().chain(class.all_roles.iter()).collect();
        self.depth = self.depth.max(class.depth);
    }

    /// The class of the type `ty`, which has these contents.
    fn within(self, ty: FieldType) -> Class {
        Class {
            all_roles: self.roles,
            depth: self.depth + 1,
            ..ty.into()
        }
    }
}

impl ClassReader<'_> {
    /// The class in the property `name` of `holder`, which is added to `contents`.
    fn inner(
        &mut self,
        holder: Object,
        name: &str,
        contents: &mut Contents,
    ) -> Result<Class, Diagnostic> {
        let class = self.class(holder.require(name)?);
        contents.add(&class);
        Ok(class)
    }

    pub fn structure(&mut self, class: Object) -> Result<Class, Diagnostic> {
        properties::check(class, &[&["type", "member-classes", "minimum-alignment"]])?;
        let mut contents = Contents::default();
        let mut members = Vec::new();
        let declared = class.optional("member-classes", |list| members_of("structure", list))?;
        for member in declared.into_iter().flatten() {
            let member = member.object()?;
            properties::check(member, &[&["name", "field-class"]])?;
            let name = member.require("name")?;
            let inner = self.inner(member, "field-class", &mut contents)?;
            members.push(inner.into_member(name.text()?, name.span()));
        }
        check_names(&members)?;
        Ok(contents.within(FieldType::Struct(Struct {
            alignment: alignment(class, "minimum-alignment")?,
            span: class.span(),
            ..Struct::new(members)
        })))
    }

    pub fn array(&mut self, class: Object, extent: Extent) -> Result<Class, Diagnostic> {
        properties::check(
            class,
            &[
                extent.properties(),
                &["element-field-class", "minimum-alignment"],
            ],
        )?;
        let mut contents = Contents::default();
        let element = self.inner(class, "element-field-class", &mut contents)?;
        let array = Array {
            length: extent.length(class)?,
            element: element.ty,
            alignment: alignment(class, "minimum-alignment")?,
        };
        Ok(Class {
            roles: element.roles,
            ..contents.within(FieldType::Array(Arc::new(array)))
        })
    }

    pub fn optional(&mut self, class: Object) -> Result<Class, Diagnostic> {
        properties::check(
            class,
            &[&[
                "type",
                "field-class",
                "selector-field-location",
                "selector-field-ranges",
            ]],
        )?;
        let mut contents = Contents::default();
        let inner = self.inner(class, "field-class", &mut contents)?;
        let mut content = inner.into_member(Optional::PRESENT, class.span());
        content.selected_by = class
            .optional("selector-field-ranges", selector_ranges)?
            .unwrap_or_default();
        let selector = locations::path(class.require("selector-field-location")?)?;
        Ok(contents.within(FieldType::Optional(Arc::new(Optional {
            selector,
            content,
        }))))
    }

    pub fn variant(&mut self, class: Object) -> Result<Class, Diagnostic> {
        properties::check(class, &[&["type", "options", "selector-field-location"]])?;
        let declared = class.require("options")?;
        let mut contents = Contents::default();
        let mut options = Vec::new();
        for option in members_of("variant", declared)? {
            let option = option.object()?;
            properties::check(option, &[&["name", "field-class", "selector-field-ranges"]])?;
            let name = option.optional("name", Json::text)?.unwrap_or_default();
            let ranges = option.require("selector-field-ranges")?;
            let inner = self.inner(option, "field-class", &mut contents)?;
            options.push(Member {
                selected_by: selector_ranges(ranges)?,
                ..inner.into_member(name, ranges.span())
            });
        }
        if options.is_empty() {
            return Err(declared.error("a variant needs an option", "add one"));
        }
        name_the_unnamed(&mut options);
        check_names(&options)?;
        check_overlaps(&options)?;
        Ok(contents.within(FieldType::Variant {
            options: Arc::new(Body::new(options)),
            tag: Some(locations::path(class.require("selector-field-location")?)?),
        }))
    }
}

/// The members or options in `list`, which belongs to a `kind` of class.
fn members_of<'j>(
    kind: &str,
    list: Json<'j>,
) -> Result<impl Iterator<Item = Json<'j>> + use<'j>, Diagnostic> {
    let members = list.elements()?;
    if members.len() > MAX_MEMBERS {
        return Err(too_many_members(kind).at(list.span()));
    }
    Ok(members)
}

fn selector_ranges(set: Json) -> Result<Vec<ValueRange>, Diagnostic> {
    properties::ranges(set, i64::MIN.into())
}

/// Calls each option that has no name after its index, since Rust enums, JSON objects and tables need one.
fn name_the_unnamed(options: &mut [Member]) {
    let given: Vec<_> = options.iter().map(|option| option.name.as_str()).collect();
    let mut names = UniqueNames::new(&given);
    for (index, option) in options.iter_mut().enumerate() {
        if option.name.as_str().is_empty() {
            option.name = names.claim(&format!("option_{index}")).into();
        }
    }
}

fn check_names(members: &[Member]) -> Result<(), Diagnostic> {
    let mut places = HashMap::with_capacity(members.len());
    for member in members {
        let name = member.name.as_str();
        if let Some(first) = places.insert(name, member.span) {
            let message = format!("the name `{name}` is used twice");
            return Err(Diagnostic::repeated(message, member.span, first).help("rename one"));
        }
    }
    Ok(())
}

fn check_overlaps(options: &[Member]) -> Result<(), Diagnostic> {
    let mut ranges: Vec<(ValueRange, Span)> = Vec::new();
    for option in options {
        ranges.extend(option.selected_by.iter().map(|&range| (range, option.span)));
    }
    ranges.sort_by_key(|(range, _)| *range);
    // The ranges of one option may overlap, so each is compared with the earlier one that reaches furthest.
    let mut furthest: Option<(ValueRange, Span)> = None;
    for (range, span) in ranges {
        if let Some((earlier, earlier_span)) = furthest {
            if earlier.overlaps(&range) && earlier_span != span {
                let message = format!("the value {} selects two options", range.low);
                return Err(
                    Diagnostic::repeated(message, span, earlier_span).help("give it to one")
                );
            }
            if earlier.high >= range.high {
                continue;
            }
        }
        furthest = Some((range, span));
    }
    Ok(())
}
