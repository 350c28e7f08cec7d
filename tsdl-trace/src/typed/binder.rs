//! Matching a recording's event classes with the compiled ones.

use std::collections::HashMap;
use std::rc::Rc;

use tsdl_metadata::model::{Field, Metadata, Scope};
use tsdl_metadata::{Patterns, Selection, Source};
use tsdl_runtime::ReadSchema;

use super::binding::{Binding, BoundScope};
use super::matching::{Need, match_scope, position_of};
use crate::classes::class::Class;
use crate::classes::info::TraceInfo;
use crate::report::error::Error;
use crate::report::mismatch::Mismatch;

/// A bound scope, or why the recording cannot supply it.
type Attempt = Result<BoundScope, Vec<Mismatch>>;

/// Where a compiled event class is.
#[derive(Clone, Copy)]
struct CompiledClass {
    /// Its index among all the compiled event classes.
    index: u32,
    stream: usize,
    event: usize,
}

/// A compiled class whose payload a recorded class can supply.
struct Candidate {
    stream: usize,
    payload: BoundScope,
    payload_members: usize,
    /// `None` if the compiled class has no specific context.
    specific_context: Option<Attempt>,
}

impl Candidate {
    /// How well it fits. Of several compiled classes with one name, the one that takes the most fields is meant.
    fn rank(&self) -> impl Ord + use<> {
        let has_same_layout = self.payload.conversion.is_none();
        let has_context = matches!(self.specific_context, Some(Ok(_)));
        (has_same_layout, self.payload_members, has_context)
    }
}

pub struct Binder {
    compiled: Metadata,
    selection: Selection,
    /// The compiled classes that have a struct.
    classes_by_name: HashMap<String, Vec<CompiledClass>>,
    /// The binding of each recorded class, by its key.
    pub bindings: Vec<Option<Binding>>,
    /// For each compiled class, whether a recorded one has its name.
    pub is_recorded: Vec<bool>,
    pub mismatches: Vec<Mismatch>,
    /// The first mismatch for each field of a context.
    pub context_mismatches: Vec<Mismatch>,
}

impl Binder {
    /// A binder for the generated schema `S`.
    pub fn of<S: ReadSchema>() -> Result<Self, Error> {
        let selection = Selection {
            events: Patterns::new(S::EVENTS),
            skipped_fields: Patterns::new(S::SKIPPED_FIELDS),
            optional_fields: Patterns::new(S::OPTIONAL_FIELDS),
        };
        Self::new(S::METADATA, selection)
    }

    /// A binder for the code that was generated from `metadata`, with this `selection`.
    pub fn new(metadata: &str, selection: Selection) -> Result<Self, Error> {
        let source = Source::from_bytes("the compiled metadata", metadata.as_bytes());
        let compiled = source.parse()?.metadata;
        let mut classes_by_name = HashMap::<_, Vec<_>>::new();
        let mut index = 0;
        for (stream, stream_class) in compiled.streams.iter().enumerate() {
            for (event, class) in stream_class.events.iter().enumerate() {
                if selection.events.chooses(&class.name) {
                    let namesakes = classes_by_name.entry(class.name.clone()).or_default();
                    namesakes.push(CompiledClass {
                        index,
                        stream,
                        event,
                    });
                }
                index += 1;
            }
        }
        Ok(Self {
            is_recorded: vec![false; compiled.events().count()],
            compiled,
            selection,
            classes_by_name,
            bindings: Vec::new(),
            mismatches: Vec::new(),
            context_mismatches: Vec::new(),
        })
    }

    /// Whether the compiled class at `index` has a struct, and no recorded counterpart.
    pub fn is_missing(&self, index: usize) -> bool {
        let mut with_struct = self.classes_by_name.values().flatten();
        !self.is_recorded[index] && with_struct.any(|class| class.index as usize == index)
    }

    /// Binds every class of `trace`.
    pub fn bind(&mut self, trace: &TraceInfo) {
        // The events of a stream class share their common context, and so its conversion.
        let mut common_contexts = HashMap::new();
        for class in trace.classes() {
            let (stream, specific_context, payload) = match self.best_candidate(class) {
                Some(best) => {
                    let context = best
                        .specific_context
                        .and_then(|attempt| self.supplied(attempt));
                    (best.stream, context, Some(best.payload))
                }
                None => (0, None, None),
            };
            let common_context = common_contexts
                .entry((class.stream_class().id, stream))
                .or_insert_with(|| self.bind_common_context(class, stream))
                .clone();
            if self.bindings.len() <= class.key() {
                self.bindings.resize(class.key() + 1, None);
            }
            self.bindings[class.key()] =
                Some(Binding::new(common_context, specific_context, payload));
        }
    }

    /// The compiled class that suits `recorded` best. If none of its name does, this notes why the closest does not.
    fn best_candidate(&mut self, recorded: Class) -> Option<Candidate> {
        let mut best: Option<Candidate> = None;
        let mut failures = Vec::new();
        for &compiled in self.classes_by_name.get(recorded.name())? {
            self.is_recorded[compiled.index as usize] = true;
            match self.candidate(compiled, recorded) {
                Ok(candidate) => {
                    if best
                        .as_ref()
                        .is_none_or(|best| candidate.rank() > best.rank())
                    {
                        best = Some(candidate);
                    }
                }
                Err(mismatches) => failures.push(mismatches),
            }
        }
        if best.is_none() && recorded.is_selected() {
            for mismatch in failures.into_iter().min_by_key(Vec::len)? {
                if !self.mismatches.contains(&mismatch) {
                    self.mismatches.push(mismatch);
                }
            }
        }
        best
    }

    fn candidate(
        &self,
        compiled: CompiledClass,
        recorded: Class,
    ) -> Result<Candidate, Vec<Mismatch>> {
        let class = &self.compiled.streams[compiled.stream].events[compiled.event];
        let need = |member: &Field| Need::of(member, class, &self.selection);
        let payload = class.payload.as_ref().unwrap_or(Field::empty());
        let mut conversion = match_scope(payload, recorded, Scope::Payload, &need)?;
        let mut payload_members = payload.members().len();
        if let Some(conversion) = &mut conversion {
            let recorded_payload = recorded.scope(Scope::Payload).unwrap_or(Field::empty());
            for (index, member) in payload.members().iter().enumerate() {
                if need(member) == Need::Optional
                    && position_of(member, recorded_payload.members()).is_none()
                {
                    conversion
                        .absence_slots
                        .push(self.compiled.absence_slot(index));
                    payload_members -= 1;
                }
            }
        }
        let bind_specific =
            |context| bind_context(compiled.index, context, recorded, Scope::SpecificContext);
        Ok(Candidate {
            stream: compiled.stream,
            payload: BoundScope {
                class: compiled.index,
                conversion: conversion.map(Rc::new),
            },
            payload_members,
            specific_context: class.specific_context.as_ref().map(bind_specific),
        })
    }

    /// The context if the recording can supply it. If not, this notes why.
    fn supplied(&mut self, context: Attempt) -> Option<BoundScope> {
        let mismatches = match context {
            Ok(bound) => return Some(bound),
            Err(mismatches) => mismatches,
        };
        for mismatch in mismatches {
            let mut known = self.context_mismatches.iter();
            if !known.any(|known| known.field == mismatch.field) {
                self.context_mismatches.push(mismatch);
            }
        }
        None
    }

    /// The first compiled common context that the recording can supply, starting with that of the stream `preferred`.
    fn bind_common_context(&mut self, recorded: Class, preferred: usize) -> Option<BoundScope> {
        let streams = &self.compiled.streams;
        let mut attempts = std::iter::once(preferred)
            .chain(0..streams.len())
            .filter_map(|index| {
                let context = streams.get(index)?.common_context.as_ref()?;
                Some(bind_context(
                    index as u32,
                    context,
                    recorded,
                    Scope::CommonContext,
                ))
            });
        let first = attempts.next()?;
        let attempt = first.or_else(|mismatches| attempts.find_map(Result::ok).ok_or(mismatches));
        self.supplied(attempt)
    }
}

/// Binds the context `scope` of `recorded` to `compiled`, which belongs to the compiled class at the index `class`.
fn bind_context(class: u32, compiled: &Field, recorded: Class, scope: Scope) -> Attempt {
    let conversion = match_scope(compiled, recorded, scope, &|_| Need::Required)?;
    Ok(BoundScope {
        class,
        conversion: conversion.map(Rc::new),
    })
}
