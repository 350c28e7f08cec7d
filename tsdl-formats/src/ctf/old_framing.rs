//! What a clean copy keeps of the original's packet header, packet context and event header.
//!
//! It keeps their data. It also keeps a special field that something else needs, such as a counter that is the length of
//! a sequence. That becomes plain data, with `original_` before its name, as does data that is named like new framing.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use tsdl_metadata::UniqueNames;
use tsdl_metadata::declarations::{FieldType, Member, Struct, Visitor};
use tsdl_metadata::model::{Field, FieldPath, Name, Role, Scope};

/// One of the original's framing scopes.
pub struct OldScope<'m> {
    scope: Scope,
    kept: Vec<&'m Field>,
    /// The new name for each that the kept fields cannot go on having.
    new_names: HashMap<&'m str, Name>,
}

/// The names that readers take for framing in `scope`.
fn special_names(scope: Scope) -> &'static [&'static str] {
    match scope {
        Scope::PacketHeader => &["magic", "uuid", "stream_id", "stream_instance_id"],
        Scope::PacketContext => &[
            "packet_size",
            "content_size",
            "timestamp_begin",
            "timestamp_end",
            "packet_seq_num",
            "events_discarded",
            "compression_scheme",
            "encryption_scheme",
        ],
        Scope::Header => &["id", "timestamp"],
        Scope::CommonContext | Scope::SpecificContext | Scope::Payload => &[],
    }
}

impl<'m> OldScope<'m> {
    /// The header or the context of packets.
    pub fn of_packet(scope: Scope, field: &'m Option<Field>) -> Self {
        let members = field.iter().flat_map(Field::members);
        Self::new(scope, members.filter(|member| member.outlives_framing()))
    }

    /// The header of events. All of it is kept if its id or time cannot go without taking data, a length or a tag along.
    pub fn of_event_header(field: &'m Option<Field>) -> Self {
        let header = field.as_ref().unwrap_or(Field::empty());
        let is_entwined = header.members().iter().any(Field::mixes_data)
            || header.any(&|field| field.has_meaning() && field.shared_slot.is_some());
        let members = header.members().iter();
        Self::new(
            Scope::Header,
            members.filter(|member| is_entwined || member.is_data()),
        )
    }

    fn new(scope: Scope, kept: impl Iterator<Item = &'m Field>) -> Self {
        let kept: Vec<_> = kept.collect();
        let mut all_names = Vec::new();
        let mut old_names = BTreeSet::new();
        for member in &kept {
            if special_names(scope).contains(&member.name()) {
                old_names.insert(member.name());
            }
            member.walk(&mut |field| {
                all_names.push(field.name());
                // In an event header, CTF 1.8 goes by names at any depth.
                let is_named_like_framing =
                    scope == Scope::Header && special_names(scope).contains(&field.name());
                if is_named_like_framing || (field.has_meaning() && !field.name().is_empty()) {
                    old_names.insert(field.name());
                }
            });
        }
        let mut taken = UniqueNames::new(&all_names);
        let new_names = old_names
            .into_iter()
            .map(|name| (name, taken.claim(&format!("original_{name}")).into()))
            .collect();
        Self {
            scope,
            kept,
            new_names,
        }
    }

    /// The members that the copy keeps, as plain data. Their paths follow the new names here and in `earlier` scopes.
    pub fn kept_members(&self, earlier: &[&Self]) -> Vec<Member> {
        let mut members = Vec::new();
        for &field in &self.kept {
            let mut member = Member::from(field);
            member.visit_mut(&mut MakePlain);
            member.visit_mut(&mut Rename {
                old: self,
                is_within: true,
            });
            for old in earlier {
                member.visit_mut(&mut Rename {
                    old,
                    is_within: false,
                });
            }
            members.push(member);
        }
        members
    }

    /// Has the paths in a `later` scope follow the new names of this one.
    pub fn follow_new_names(&self, later: &mut Struct) {
        if !self.new_names.is_empty() {
            later.visit_mut(&mut Rename {
                old: self,
                is_within: false,
            });
        }
    }
}

/// Gives new names to the fields of a framing scope, and to the paths that lead to them.
struct Rename<'r> {
    old: &'r OldScope<'r>,
    /// Whether the visited fields are those of that scope itself.
    is_within: bool,
}

impl Rename<'_> {
    fn rename(&self, name: &mut Name) {
        if let Some(new_name) = self.old.new_names.get(name.as_str()) {
            *name = new_name.clone();
        }
    }
}

impl Visitor for Rename<'_> {
    fn member(&mut self, member: &mut Member) {
        if self.is_within {
            self.rename(&mut member.name);
        }
    }

    fn path(&mut self, path: &mut FieldPath) {
        let leads_into_scope = match path.scope {
            Some(scope) => scope == self.old.scope,
            None => self.is_within,
        };
        if leads_into_scope {
            for name in &mut path.names {
                self.rename(name);
            }
        }
    }
}

/// Takes from each field its clock, and any role that framing looks at.
pub struct MakePlain;

impl Visitor for MakePlain {
    fn member(&mut self, member: &mut Member) {
        member.role = member.role.filter(|role| *role == Role::Padding);
    }

    fn field_type(&mut self, ty: &mut FieldType) {
        if let FieldType::Integer { integer, .. } = ty {
            integer.clock = None;
        } else if let FieldType::Enumeration { enumeration, .. } = ty {
            Arc::make_mut(enumeration).container.clock = None;
        }
    }
}
