//! From inputs to traces and their streams.

mod chunks;
mod folders;
mod index;
mod runs;
mod survey;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub use folders::{Folder, FoundFile, Listing, drop_repeated_streams, list};
pub use survey::{Look, look};
use tsdl_metadata::{Parsed, Report, Source, closest};

use self::chunks::Joined;
use crate::classes::correlation::Provenance;
use crate::classes::info::{Context, TraceInfo};
use crate::input::follow::{Follower, Watched};
use crate::input::live;
use crate::input::trace::Trace;
use crate::input::{Input, StreamInput};
use crate::merge::Supplier;
use crate::options::Options;
use crate::report::error::{Error, ErrorKind};
use crate::report::missing::Missing;
use crate::report::warning::Warning;
use crate::source::FileState;
use crate::stream::{Origin, Part, StreamSource, intended_clock_group};

pub fn open(options: Options, inputs: impl IntoIterator<Item = Input>) -> Result<Trace, Error> {
    let mut opener = Opener {
        trace: Trace::empty(Context::new(options)),
        folders: Vec::new(),
        suppliers: Vec::new(),
    };
    for (position, input) in inputs.into_iter().enumerate() {
        match input {
            Input::Path(path) => opener.add_path(position, path)?,
            Input::Parts(metadata, streams) => {
                opener.add_parts(position, vec![metadata], streams)?
            }
            Input::JoinedParts(metadata, streams) => {
                opener.add_parts(position, metadata, streams)?
            }
            Input::Memory(name, metadata, streams) => {
                opener.add_memory(position, &name, &metadata, streams)?
            }
            Input::Live(url) => {
                opener
                    .suppliers
                    .push(live::attach(&opener.trace.context, &url, position)?)
            }
        }
    }
    opener.finish()
}

/// A trace while its inputs are added.
struct Opener {
    trace: Trace,
    /// These wait for the last input, which may hold more of the same traces.
    folders: Vec<(Folder, Provenance)>,
    suppliers: Vec<Box<dyn Supplier>>,
}

impl Opener {
    fn add_path(&mut self, position: usize, path: PathBuf) -> Result<(), Error> {
        let trace = &mut self.trace;
        trace.files.push(path.clone());
        if trace.context.options.follow {
            path.metadata().map_err(Error::io(&path))?;
            self.suppliers.push(Box::new(Follower::new(
                &trace.context,
                position,
                Watched::Below(path),
            )));
            return Ok(());
        }
        let mut listing = list(&path)?;
        let orphans = listing.take_orphans();
        if listing.folders.is_empty() && orphans.is_empty() && listing.missing.is_empty() {
            return Err(ErrorKind::NoTrace(path).into());
        }
        trace
            .missing
            .extend(listing.missing.into_iter().chain(orphans));
        trace.warnings.extend(
            listing
                .dangling_links
                .iter()
                .map(|link| Warning::DanglingLink(link.display().to_string())),
        );
        trace
            .other_files
            .extend(listing.other_files.into_iter().map(|file| file.path));
        for folder in listing.folders {
            let provenance = folder.provenance(&trace.context, position, &[&path]);
            self.folders.push((folder, provenance));
        }
        Ok(())
    }

    fn add_parts(
        &mut self,
        position: usize,
        metadata: Vec<PathBuf>,
        streams: Vec<StreamInput>,
    ) -> Result<(), Error> {
        let metadata = Vec::from_iter(metadata.into_iter().map(|path| {
            if path.is_dir() {
                path.join("metadata")
            } else {
                path
            }
        }));
        let parsed = Source::from_files(&metadata).parse()?;
        self.trace.files.extend(metadata.iter().cloned());
        let mut parts = Vec::new();
        let mut followed = Vec::new();
        let mut seen = HashSet::new();
        for stream in streams {
            match stream {
                StreamInput::Path(path) => {
                    let part = Part::of_path(&path).map_err(Error::io(&path))?;
                    self.trace.files.push(path.clone());
                    if part.is_recorded() && self.trace.context.options.follow {
                        followed.push(path);
                    } else if FileState::of(&path).is_none_or(|state| seen.insert(state.id)) {
                        parts.push(part);
                    }
                }
                StreamInput::Reader(name, reader) => {
                    let origin = Origin::Reader(Arc::new(Mutex::new(Some(reader))));
                    parts.push(Part {
                        name,
                        origin,
                        range: 0..u64::MAX,
                        first: None,
                    });
                }
            }
        }
        if followed.is_empty() || !parts.is_empty() {
            let names = metadata
                .iter()
                .map(PathBuf::as_path)
                .chain(parts.iter().map(|part| Path::new(&part.name)));
            let clock_offset = self
                .trace
                .context
                .correlation
                .offset_for(&Vec::from_iter(names));
            let info = self.add_trace(
                parsed,
                Provenance {
                    input: position,
                    place: Some(String::new()),
                    clock_offset,
                },
            );
            let text_files = self.add_streams(&info, parts);
            self.trace
                .missing
                .extend(text_files.into_iter().map(Missing::Stream));
        }
        if !followed.is_empty() {
            let watched = Watched::Files {
                metadata,
                streams: followed,
            };
            self.suppliers.push(Box::new(Follower::new(
                &self.trace.context,
                position,
                watched,
            )));
        }
        Ok(())
    }

    fn add_memory(
        &mut self,
        position: usize,
        name: &str,
        metadata: &[u8],
        streams: Vec<(String, Vec<u8>)>,
    ) -> Result<(), Error> {
        let names = std::iter::once(name)
            .chain(streams.iter().map(|(name, _)| name.as_str()))
            .map(Path::new);
        let clock_offset = self
            .trace
            .context
            .correlation
            .offset_for(&Vec::from_iter(names));
        let provenance = Provenance {
            input: position,
            place: Some(name.to_owned()),
            clock_offset,
        };
        let info = self.add_trace(Source::from_bytes(name, metadata).parse()?, provenance);
        let parts = streams.into_iter().map(|(name, bytes)| Part {
            name,
            range: 0..bytes.len() as u64,
            origin: Origin::Memory(Arc::new(bytes)),
            first: None,
        });
        let text_files = self.add_streams(&info, parts.collect());
        self.trace
            .missing
            .extend(text_files.into_iter().map(Missing::Stream));
        Ok(())
    }

    fn add_joined(
        &mut self,
        Joined {
            parsed,
            provenance,
            folders,
        }: Joined,
    ) {
        let info = self.add_trace(parsed, provenance);
        let indexes: std::collections::BTreeSet<_> =
            folders.iter().flat_map(|folder| &folder.indexes).collect();
        self.trace.missing.extend(
            indexes
                .into_iter()
                .filter_map(|index| index::check(&info, index)),
        );
        let mut parts = Vec::new();
        for folder in folders {
            self.trace.files.extend(folder.metadata);
            for FoundFile { path, .. } in folder.streams {
                match Part::of_path(&path) {
                    Ok(part) => parts.push(part),
                    Err(error) => self.trace.missing.push(Missing::Unreadable {
                        path: path.clone(),
                        reason: error.kind().to_string(),
                    }),
                }
                self.trace.files.push(path);
            }
        }
        let text_files = self.add_streams(&info, parts);
        self.trace
            .warnings
            .extend(text_files.into_iter().map(Warning::TextFile));
    }

    fn add_trace(
        &mut self,
        Parsed { metadata, warnings }: Parsed,
        provenance: Provenance,
    ) -> Arc<TraceInfo> {
        if !warnings.is_empty() {
            self.trace.warnings.push(Warning::Metadata(warnings));
        }
        let info = TraceInfo::new(&self.trace.context, metadata, provenance);
        self.trace.infos.push(Arc::clone(&info));
        info
    }

    /// Adds the streams that `parts` make up, and gives the names of those that are text.
    fn add_streams(&mut self, info: &Arc<TraceInfo>, parts: Vec<Part>) -> Vec<String> {
        let survey = survey::survey(info, parts);
        self.trace.sources.extend(survey.streams);
        self.trace.warnings.extend(survey.warnings);
        survey.text_files
    }

    fn finish(mut self) -> Result<Trace, Error> {
        for joined in chunks::join(std::mem::take(&mut self.folders), &mut self.trace.invalid) {
            self.add_joined(joined);
        }
        let mut trace = self.trace;
        if trace.infos.is_empty() && self.suppliers.is_empty() {
            if !trace.invalid.is_empty() {
                return Err(Report::from_iter(trace.invalid).into());
            }
            if !trace.missing.is_empty() {
                return Err(trace.missing.swap_remove(0).into());
            }
        }
        trace.warnings.extend(explain_clock_groups(&trace.sources));
        trace.can_grow = !self.suppliers.is_empty();
        trace.suppliers = Mutex::new(self.suppliers);
        trace.check_options()?;
        Ok(trace)
    }
}

impl Folder {
    /// Where its trace comes from, if the input at `position` has these `names`.
    pub fn provenance(&self, context: &Context, position: usize, names: &[&Path]) -> Provenance {
        // Not the metadata itself, which several traces may share through links.
        let mut names = names.to_vec();
        names.extend(self.metadata.first().and_then(|metadata| metadata.parent()));
        Provenance {
            input: position,
            place: Some(self.place.clone()),
            clock_offset: context.correlation.offset_for(&names),
        }
    }
}

/// The warning that names the first two clock groups, if there are several.
fn explain_clock_groups(sources: &[StreamSource]) -> Option<Warning> {
    let mut names = std::collections::BTreeMap::new();
    for stream in sources.iter().map(StreamSource::stream) {
        if let Some(group) = intended_clock_group(stream.trace(), stream.0.home.1) {
            names.entry(group).or_insert(stream.name());
        }
    }
    let mut names = names.into_values().map(str::to_owned);
    Some(Warning::UnrelatedClocks(names.next()?, names.next()?))
}

impl Trace {
    /// Refuses an option that would silently select nothing.
    pub(crate) fn check_options(&self) -> Result<(), ErrorKind> {
        if self.is_all_declared() {
            self.match_options().map_err(ErrorKind::Selection)
        } else {
            Ok(())
        }
    }

    /// Whether no metadata is still to come, or invalid.
    pub(crate) fn is_all_declared(&self) -> bool {
        !self.can_grow && self.invalid.is_empty()
    }

    fn match_options(&self) -> Result<(), Report> {
        if let Some(input) = self.context.correlation.unmatched_input() {
            return Err(Report::error(
                format!(
                    "{}: no trace that is read lies here, so its clock offset applies to none",
                    input.display()
                ),
                "name one of the inputs, or a folder within one",
            ));
        }
        let names: Vec<_> = self
            .traces()
            .flat_map(|trace| trace.metadata().events().map(|class| class.name.as_str()))
            .collect();
        self.context.patterns.require_matches("event", &names)?;
        let clocks: Vec<_> = self
            .traces()
            .flat_map(|trace| &trace.metadata().clocks)
            .map(|clock| clock.name.as_str())
            .collect();
        if let Some(name) = self
            .context
            .options
            .clock
            .as_deref()
            .filter(|name| !clocks.contains(name))
        {
            let help = closest(name, clocks.iter().copied()).map_or_else(
                || format!("the clocks are: {}", clocks.join(", ")),
                |clock| format!("did you mean `{clock}`?"),
            );
            return Err(Report::error(format!("no clock is called `{name}`"), help));
        }
        let is_bounded = self.context.range().is_bounded();
        match self
            .sources
            .iter()
            .find(|source| is_bounded && source.stream().class().clock.is_none())
        {
            Some(source) => Err(Report::error(
                format!("{}: a time range needs a clock", source.stream().name()),
                "this stream has no timestamps: read it whole",
            )),
            None => Ok(()),
        }
    }
}
