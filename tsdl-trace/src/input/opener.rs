//! From inputs of every kind to one opened trace.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tsdl_metadata::{Parsed, Report, Source};

use super::follow::{Follower, Watched};
use super::open::{Folder, Index, Joined, Scout, join, list, survey};
use super::trace::Trace;
use super::{Input, StreamInput, live};
use crate::classes::context::Context;
use crate::classes::correlation::Provenance;
use crate::classes::info::TraceInfo;
use crate::merge::Supplier;
use crate::options::{Decoding, Options};
use crate::report::error::{Error, ErrorKind};
use crate::report::missing::Missing;
use crate::report::warning::Warning;
use crate::source::{FileState, StreamBytes};
use crate::stream::{Origin, Part, StreamSource, can_tell_streams_apart, intended_clock_group};

pub fn open(options: Options, inputs: impl IntoIterator<Item = Input>) -> Result<Trace, Error> {
    let mut opener = Opener {
        trace: Trace::empty(Context::new(options)),
        position: 0,
        folders: Vec::new(),
        suppliers: Vec::new(),
        scouts: Vec::new(),
    };
    for input in inputs {
        opener.add(input)?;
        opener.position += 1;
    }
    opener.finish()
}

/// A trace while its inputs are added.
struct Opener {
    trace: Trace,
    /// The position of the input that is being added.
    position: usize,
    /// The recorded folders wait for the last input, which may hold more of the same traces.
    folders: Vec<(Folder, Provenance)>,
    suppliers: Vec<Box<dyn Supplier>>,
    /// These bring further streams of pipes, but no metadata.
    scouts: Vec<Box<dyn Supplier>>,
}

impl Opener {
    fn decoding(&self) -> &Decoding {
        &self.trace.context.options.decoding
    }

    fn add(&mut self, input: Input) -> Result<(), Error> {
        match input {
            Input::Path(path) => self.add_path(path),
            Input::Parts(metadata, streams) => self.add_parts(vec![metadata], streams),
            Input::JoinedParts(metadata, streams) => self.add_parts(metadata, streams),
            Input::Memory(name, metadata, streams) => {
                let source = Source::from_bytes(&name, &metadata);
                let parsed = self.decoding().parse(source)?;
                let shared = |(name, bytes)| (name, Arc::new(bytes) as Arc<dyn StreamBytes>);
                self.add_memory(&name, parsed, streams.into_iter().map(shared).collect());
                Ok(())
            }
            Input::Model(name, metadata, streams) => {
                let parsed = Parsed {
                    metadata: *metadata,
                    warnings: Report::default(),
                };
                self.add_memory(&name, parsed, streams);
                Ok(())
            }
            Input::Live(url) => {
                let session = live::attach(&self.trace.context, &url, self.position)?;
                self.suppliers.push(session);
                Ok(())
            }
        }
    }

    fn add_path(&mut self, path: PathBuf) -> Result<(), Error> {
        self.trace.files.push(path.clone());
        if self.trace.context.options.follow {
            path.metadata().map_err(Error::io(&path))?;
            self.follow(Watched::Below(path));
            return Ok(());
        }
        let mut listing = list(&path)?;
        let missing = listing.take_missing();
        if listing.folders.is_empty() && missing.is_empty() {
            return Err(ErrorKind::NoTrace(path).into());
        }
        self.trace.missing.extend(missing);
        for link in listing.dangling_links {
            let name = link.display().to_string();
            self.trace.warnings.push(Warning::DanglingLink(name));
        }
        for file in listing.other_files {
            self.trace.other_files.push(file.path);
        }
        for folder in listing.folders {
            let provenance = folder.provenance(&self.trace.context, self.position, &[&path]);
            self.folders.push((folder, provenance));
        }
        Ok(())
    }

    fn follow(&mut self, watched: Watched) {
        let follower = Follower::new(&self.trace.context, self.position, watched);
        self.suppliers.push(Box::new(follower.clone()));
        self.trace.followers.push(follower);
    }

    fn add_parts(
        &mut self,
        metadata: Vec<PathBuf>,
        streams: Vec<StreamInput>,
    ) -> Result<(), Error> {
        let metadata = Vec::from_iter(metadata.into_iter().map(metadata_file));
        let parsed = self.decoding().parse(Source::from_files(&metadata))?;
        self.trace.files.extend(metadata.iter().cloned());
        let mut parts = Vec::new();
        let mut followed = Vec::new();
        let mut seen = HashSet::new();
        for stream in streams {
            match stream {
                StreamInput::Path(path) => {
                    let part = Part::of_path(&path).map_err(Error::io(&path))?;
                    self.trace.files.push(path.clone());
                    let is_new = FileState::of(&path).is_none_or(|state| seen.insert(state.id));
                    if part.is_recorded() && self.trace.context.options.follow {
                        followed.push(path);
                    } else if is_new {
                        parts.push(part);
                    }
                }
                StreamInput::Reader(name, reader) => {
                    let origin = Origin::Reader(Arc::new(Mutex::new(Some(reader))));
                    parts.push(Part::endless(name, origin));
                }
            }
        }
        if followed.is_empty() || !parts.is_empty() {
            let names = metadata.iter().map(PathBuf::as_path).collect();
            self.add_named_streams(parsed, names, "", parts);
        }
        if !followed.is_empty() {
            self.follow(Watched::Files {
                metadata,
                streams: followed,
            });
        }
        Ok(())
    }

    fn add_memory(
        &mut self,
        name: &str,
        parsed: Parsed,
        streams: Vec<(String, Arc<dyn StreamBytes>)>,
    ) {
        let mut parts = Vec::new();
        for (name, bytes) in streams {
            let len = bytes.size();
            parts.push(Part::whole(name, Origin::Memory(bytes), len));
        }
        self.add_named_streams(parsed, vec![Path::new(name)], name, parts);
    }

    /// Adds a trace whose streams the caller has named one by one, so that text among them is an error.
    fn add_named_streams(
        &mut self,
        parsed: Parsed,
        metadata_names: Vec<&Path>,
        place: &str,
        parts: Vec<Part>,
    ) {
        let mut names = metadata_names;
        names.extend(parts.iter().map(|part| Path::new(&part.name)));
        let provenance = Provenance {
            input: self.position,
            place: Some(place.to_owned()),
            clock_offset: self.trace.context.correlation.offset_for(&names),
        };
        let info = self.add_trace(parsed, provenance);
        for name in self.add_streams(&info, parts) {
            self.trace.missing.push(Missing::Stream(name));
        }
    }

    fn add_joined(&mut self, joined: Joined) {
        let info = self.add_trace(joined.parsed, joined.provenance);
        self.check_indexes(&info, &joined.folders);
        let mut parts = Vec::new();
        for folder in joined.folders {
            self.trace.files.extend(folder.metadata);
            for file in folder.streams {
                match Part::of_path(&file.path) {
                    Ok(part) => parts.push(part),
                    Err(error) => self
                        .trace
                        .missing
                        .push(Missing::unreadable(&file.path, &error)),
                }
                self.trace.files.push(file.path);
            }
        }
        for name in self.add_streams(&info, parts) {
            self.trace.warnings.push(Warning::TextFile(name));
        }
    }

    fn check_indexes(&mut self, info: &Arc<TraceInfo>, folders: &[Folder]) {
        // Several inputs may lead to one folder.
        let mut indexes = BTreeMap::new();
        for folder in folders {
            indexes.extend(folder.indexes.iter().map(|path| (path, folder)));
        }
        for (path, folder) in indexes {
            let missing = Index::read(path).and_then(|index| index.check(info, folder));
            self.trace.missing.extend(missing);
        }
    }

    fn add_trace(&mut self, parsed: Parsed, provenance: Provenance) -> Arc<TraceInfo> {
        if !parsed.warnings.is_empty() {
            self.trace.warnings.push(Warning::Metadata(parsed.warnings));
        }
        let info = TraceInfo::after(
            &self.trace.infos,
            &self.trace.context,
            parsed.metadata,
            provenance,
        );
        self.trace.infos.push(Arc::clone(&info));
        info
    }

    /// Adds the streams that `parts` make up, and gives the names of the parts that are text.
    fn add_streams(&mut self, info: &Arc<TraceInfo>, mut parts: Vec<Part>) -> Vec<String> {
        if can_tell_streams_apart(info.metadata()) {
            for part in &mut parts {
                if let Some(scout) = Scout::attach(info, part) {
                    self.scouts.push(Box::new(scout));
                }
            }
        }
        let survey = survey(info, parts);
        self.trace.sources.extend(survey.streams);
        self.trace.warnings.extend(survey.warnings);
        survey.text_files
    }

    fn finish(mut self) -> Result<Trace, Error> {
        let folders = std::mem::take(&mut self.folders);
        let decoding = self.decoding().clone();
        for joined in join(folders, &decoding, &mut self.trace.invalid) {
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
        self.suppliers.append(&mut self.scouts);
        trace.suppliers = Mutex::new(self.suppliers);
        trace.check_options()?;
        Ok(trace)
    }
}

/// The metadata file that `path` names: itself, or the one in it if it is a folder.
fn metadata_file(path: PathBuf) -> PathBuf {
    if path.is_dir() {
        path.join("metadata")
    } else {
        path
    }
}

/// The warning that names the first two clock groups, if there are several.
fn explain_clock_groups(sources: &[StreamSource]) -> Option<Warning> {
    let mut names = BTreeMap::new();
    for stream in sources.iter().map(StreamSource::stream) {
        if let Some(group) = intended_clock_group(stream.trace(), stream.class_index()) {
            names.entry(group).or_insert(stream.name());
        }
    }
    let mut names = names.into_values().map(str::to_owned);
    Some(Warning::UnrelatedClocks(names.next()?, names.next()?))
}
