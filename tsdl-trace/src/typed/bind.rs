//! Matching a recording's event classes with the compiled ones.

use std::collections::HashMap;
use std::rc::Rc;

use tsdl_metadata::model::{EventClass, Field, Metadata, Scope};
use tsdl_metadata::{Patterns, Selection, Source};

use super::convert::{Conversion, Conversions};
use super::matching;
use crate::classes::class::Class;
use crate::classes::info::TraceInfo;
use crate::report::error::Error;
use crate::report::mismatch::Mismatch;

/// Stands for no compiled class: the generated decoders give `Other` or `None` for it.
pub const UNBOUND: u32 = u32::MAX;

/// The scopes that are bound, in the order of their places in a [`Binding`].
pub const SCOPES: [Scope; 3] = [Scope::CommonContext, Scope::SpecificContext, Scope::Payload];

/// How to read the events of one recorded class.
#[derive(Clone)]
pub struct Binding {
    /// The index of the compiled stream class in the top 31 bits, then whether the specific context is unbound, then the
    /// index of the compiled event class. As one word, they stay in a register while an event is moved.
    indices: u64,
    /// `None` if every scope has the compiled layout. Events then count no reference.
    pub conversions: Option<Rc<Conversions>>,
}

impl Binding {
    fn new(scopes: [Option<Bound>; 3]) -> Self {
        let [stream, specific, class] = scopes
            .each_ref()
            .map(|scope| scope.as_ref().map_or(UNBOUND, |(index, _)| *index));
        let conversions = scopes.map(|scope| scope?.1);
        Self {
            indices: u64::from(stream) << 33
                | u64::from(specific == UNBOUND) << 32
                | u64::from(class),
            conversions: conversions
                .iter()
                .any(Option::is_some)
                .then(|| Rc::new(Conversions::new(conversions))),
        }
    }

    /// The index of the compiled stream class or event class for the scope at `place` in [`SCOPES`].
    #[inline(always)]
    pub fn index(&self, place: usize) -> u32 {
        match place {
            0 => (self.indices.cast_signed() >> 33) as u32,
            1 if self.indices >> 32 & 1 == 1 => UNBOUND,
            _ => self.indices as u32,
        }
    }
}

impl Default for Binding {
    fn default() -> Self {
        Self::new([None, None, None])
    }
}

pub struct Binder {
    compiled: Metadata,
    selection: Selection,
    /// The compiled classes that have a struct, by name: the index among all, and those of stream and event.
    by_name: HashMap<String, Vec<(u32, usize, usize)>>,
    /// By the key of the recorded class.
    pub bindings: Vec<Option<Binding>>,
    /// For each compiled class, whether a recorded one has its name.
    pub is_recorded: Vec<bool>,
    pub mismatches: Vec<Mismatch>,
    /// The first for each field of a context.
    pub context_mismatches: Vec<Mismatch>,
}

/// The index of a compiled class, and the conversion that its scope needs.
type Bound = (u32, Option<Rc<Conversion>>);

impl Binder {
    pub fn new(metadata: &str, events: &[&str], skipped_fields: &[&str]) -> Result<Self, Error> {
        let compiled = Source::from_bytes("the compiled metadata", metadata.as_bytes())
            .parse()?
            .metadata;
        let selection = Selection {
            events: Patterns::new(events),
            skipped_fields: Patterns::new(skipped_fields),
        };
        let mut by_name = HashMap::<_, Vec<_>>::new();
        let places = compiled
            .streams
            .iter()
            .enumerate()
            .flat_map(|(stream, class)| {
                class
                    .events
                    .iter()
                    .enumerate()
                    .map(move |(event, class)| (stream, event, class))
            });
        for (index, (stream, event, class)) in (0..)
            .zip(places)
            .filter(|(_, (.., class))| selection.events.chooses(&class.name))
        {
            by_name
                .entry(class.name.clone())
                .or_default()
                .push((index, stream, event));
        }
        Ok(Self {
            is_recorded: vec![false; compiled.events().count()],
            compiled,
            selection,
            by_name,
            bindings: Vec::new(),
            mismatches: Vec::new(),
            context_mismatches: Vec::new(),
        })
    }

    /// Whether the compiled class at `index` has a struct, and no recorded counterpart.
    pub fn is_missing(&self, index: usize) -> bool {
        !self.is_recorded[index]
            && self
                .by_name
                .values()
                .flatten()
                .any(|&(other, ..)| other as usize == index)
    }

    /// Binds every class of `trace`.
    pub fn bind(&mut self, trace: &TraceInfo) {
        let mut contexts = HashMap::new();
        for class in trace.classes() {
            let (stream, payload, specific) = self
                .bind_event(class)
                .map_or((0, None, None), |(stream, payload, specific)| {
                    (stream, Some(payload), specific)
                });
            let common = contexts
                .entry((class.stream_class().id, stream))
                .or_insert_with(|| self.bind_common_context(class, stream))
                .clone();
            self.bindings
                .resize(self.bindings.len().max(class.key() + 1), None);
            self.bindings[class.key()] = Some(Binding::new([common, specific, payload]));
        }
    }

    /// The index of the compiled stream class, the payload and, if the recording can supply it, the specific context.
    fn bind_event(&mut self, recorded: Class) -> Option<(usize, Bound, Option<Bound>)> {
        let candidates = self.by_name.get(recorded.name())?;
        candidates
            .iter()
            .for_each(|&(index, ..)| self.is_recorded[index as usize] = true);
        let attempts = candidates.iter().map(|&(index, stream, event)| {
            let class: &EventClass = &self.compiled.streams[stream].events[event];
            let payload = matching::scope(
                class.payload.as_ref(),
                recorded,
                Scope::Payload,
                &|member| self.selection.skips(class, member),
            )?;
            let specific = class
                .specific_context
                .as_ref()
                .map(|field| context(field, recorded, Scope::SpecificContext));
            // Of several compiled classes with one name, the one that takes the most fields is meant.
            let fit = (
                payload.is_none(),
                class
                    .payload
                    .as_ref()
                    .map_or(0, |payload| payload.members().len()),
                matches!(specific, Some(Ok(_))),
            );
            Ok((
                fit,
                (
                    stream,
                    (index, payload),
                    specific.map(|specific| Ok((index, specific?))),
                ),
            ))
        });
        let (bound, failed): (Vec<Result<_, Vec<Mismatch>>>, Vec<_>) =
            attempts.partition(Result::is_ok);
        let best = bound
            .into_iter()
            .flatten()
            .rev()
            .max_by_key(|(fit, _)| *fit)
            .map(|(_, bound)| bound);
        if best.is_none() && recorded.is_selected() {
            let closest = failed
                .into_iter()
                .filter_map(Result::err)
                .min_by_key(Vec::len)
                .unwrap_or_default();
            let fresh: Vec<_> = closest
                .into_iter()
                .filter(|mismatch| !self.mismatches.contains(mismatch))
                .collect();
            self.mismatches.extend(fresh);
        }
        best.map(|(stream, payload, specific)| {
            (
                stream,
                payload,
                specific.and_then(|specific| self.supplied(specific)),
            )
        })
    }

    /// The context if the recording can supply it. If not, it notes why.
    fn supplied(&mut self, context: Result<Bound, Vec<Mismatch>>) -> Option<Bound> {
        for mismatch in context.as_ref().err().into_iter().flatten() {
            if !self
                .context_mismatches
                .iter()
                .any(|known| known.field == mismatch.field)
            {
                self.context_mismatches.push(mismatch.clone());
            }
        }
        context.ok()
    }

    /// The first compiled common context that the recording can supply, starting with that of the stream `preferred`.
    fn bind_common_context(&mut self, recorded: Class, preferred: usize) -> Option<Bound> {
        let streams = &self.compiled.streams;
        let mut attempts = std::iter::once(preferred)
            .chain(0..streams.len())
            .filter_map(|index| {
                let conversion = context(
                    streams.get(index)?.common_context.as_ref()?,
                    recorded,
                    Scope::CommonContext,
                );
                Some(conversion.map(|conversion| (index as u32, conversion)))
            });
        let bound = attempts
            .next()?
            .or_else(|mismatches| attempts.find_map(Result::ok).ok_or(mismatches));
        self.supplied(bound)
    }
}

/// The conversion that a context needs.
fn context(
    compiled: &Field,
    recorded: Class,
    scope: Scope,
) -> Result<Option<Rc<Conversion>>, Vec<Mismatch>> {
    matching::scope(Some(compiled), recorded, scope, &|_| false)
}
