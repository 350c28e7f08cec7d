//! From inputs to traces and their streams.

mod chunks;
mod folders;
mod runs;
mod survey;

use std::path::Path;
use std::sync::{Arc, Mutex};

pub use folders::{Folder, find};
pub use survey::{Look, look};
use tsdl_metadata::{Parsed, Report, Source, closest};

use crate::error::{Error, ErrorKind};
use crate::follow::Follower;
use crate::info::{Context, TraceInfo};
use crate::live;
use crate::merge::Supplier;
use crate::options::{Input, Options, StreamInput};
use crate::stream::{Origin, Part};
use crate::trace::Trace;
use crate::warning::Warning;

pub fn open(options: Options, inputs: impl IntoIterator<Item = Input>) -> Result<Trace, Error> {
    let context = Context::new(options);
    let mut trace = Trace {
        context,
        infos: Vec::new(),
        sources: Vec::new(),
        warnings: Vec::new(),
        invalid: Vec::new(),
        suppliers: Mutex::default(),
        can_grow: false,
    };
    let (mut folders, mut suppliers) = (Vec::new(), Vec::<Box<dyn Supplier>>::new());
    for input in inputs {
        match input {
            Input::Path(path) if trace.context.options.follow => {
                path.metadata().map_err(Error::io(&path))?;
                suppliers.push(Box::new(Follower::below(&trace.context, path)));
            }
            Input::Path(path) => match find(&path)? {
                found if found.is_empty() => return Err(ErrorKind::NoTrace(path).into()),
                found => folders.extend(found),
            },
            Input::Parts(metadata, streams) => suppliers.extend(trace.add_parts(&metadata, streams)?),
            Input::Memory(name, metadata, streams) => {
                let parts = streams.into_iter().map(|(name, bytes)| Part {
                    name,
                    range: 0..bytes.len() as u64,
                    origin: Origin::Memory(Arc::new(bytes)),
                    first: None,
                });
                trace.add(Source::from_bytes(&name, &metadata).parse()?, &name, parts.collect())?;
            }
            Input::Live(url) => suppliers.push(live::attach(&trace.context, &url)?),
        }
    }
    for (parsed, place, files) in chunks::join(folders, &mut trace.invalid) {
        trace.add(parsed, &place, files.iter().map(|path| part(path)).collect::<Result<_, _>>()?)?;
    }
    if trace.infos.is_empty() && suppliers.is_empty() && !trace.invalid.is_empty() {
        return Err(Report::from_iter(trace.invalid).into());
    }
    (trace.can_grow, trace.suppliers) = (!suppliers.is_empty(), Mutex::new(suppliers));
    trace.check_options()?;
    Ok(trace)
}

fn part(path: &Path) -> Result<Part, Error> {
    let metadata = path.metadata().map_err(Error::io(path))?;
    let (origin, end) = if metadata.is_file() {
        (Origin::File(path.to_owned(), None), metadata.len())
    } else {
        (Origin::Device(path.to_owned()), u64::MAX)
    };
    Ok(Part { name: path.display().to_string(), origin, range: 0..end, first: None })
}

impl Trace {
    fn add(&mut self, Parsed { metadata, warnings }: Parsed, place: &str, parts: Vec<Part>) -> Result<(), Error> {
        self.warnings.extend((!warnings.is_empty()).then_some(Warning::Metadata(warnings)));
        let info = TraceInfo::new(&self.context, metadata, Some(place));
        self.sources.extend(survey::streams(&info, parts, &mut self.warnings)?);
        self.infos.push(info);
        Ok(())
    }

    fn add_parts(&mut self, metadata: &Path, streams: Vec<StreamInput>) -> Result<Option<Box<dyn Supplier>>, Error> {
        let metadata = if metadata.is_dir() { &metadata.join("metadata") } else { metadata };
        let parts = streams.into_iter().map(|stream| match stream {
            StreamInput::Path(path) => part(&path),
            StreamInput::Reader(name, reader) => Ok(Part {
                name,
                origin: Origin::Reader(Arc::new(Mutex::new(Some(reader)))),
                range: 0..u64::MAX,
                first: None,
            }),
        });
        let (parsed, mut parts) = (Source::from_file(metadata).parse()?, parts.collect::<Result<Vec<_>, _>>()?);
        let files = parts.extract_if(.., |part| self.context.options.follow && part.is_recorded());
        let streams: Vec<_> =
            files.filter_map(|part| if let Origin::File(path, _) = part.origin { Some(path) } else { None }).collect();
        if streams.is_empty() || !parts.is_empty() {
            self.add(parsed, "", parts)?;
        }
        let folder = Folder { metadata: metadata.to_owned(), place: String::new(), streams };
        Ok((!folder.streams.is_empty()).then(|| Box::new(Follower::of(&self.context, folder)) as _))
    }

    /// Refuses an option that would silently select nothing.
    pub(crate) fn check_options(&self) -> Result<(), ErrorKind> {
        if self.is_all_declared() { self.match_options().map_err(ErrorKind::Selection) } else { Ok(()) }
    }

    /// Whether no metadata is still to come, or invalid.
    pub(crate) fn is_all_declared(&self) -> bool {
        !self.can_grow && self.invalid.is_empty()
    }

    fn match_options(&self) -> Result<(), Report> {
        let names: Vec<_> =
            self.traces().flat_map(|trace| trace.metadata().events().map(|class| class.name.as_str())).collect();
        self.context.patterns.require_matches("event", &names)?;
        let clocks: Vec<_> =
            self.traces().flat_map(|trace| &trace.metadata().clocks).map(|clock| clock.name.as_str()).collect();
        if let Some(name) = self.context.options.clock.as_deref().filter(|name| !clocks.contains(name)) {
            let help = closest(name, clocks.iter().copied()).map_or_else(
                || format!("the clocks are: {}", clocks.join(", ")),
                |clock| format!("did you mean `{clock}`?"),
            );
            return Err(Report::error(format!("no clock is called `{name}`"), help));
        }
        let is_bounded = self.context.range().is_bounded();
        match self.sources.iter().find(|source| is_bounded && source.stream().class().clock.is_none()) {
            Some(source) => Err(Report::error(
                format!("{}: a time range needs a clock", source.stream().name()),
                "this stream has no timestamps: read it whole",
            )),
            None => Ok(()),
        }
    }
}
