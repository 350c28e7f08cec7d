//! Any input as clean CTF 1.8 or CTF 2: whole events, in order, on the clock that gave them their time.
//!
//! ```
//! use tsdl_formats::{Notice, TextArrays, ctf, import};
//! use tsdl_trace::Trace;
//!
//! let log = b"a-1 [000] 1.5: tick: load=3\n";
//! let trace = Trace::options().open_all([import("trace.txt", log).unwrap().input])?;
//! let observer = |notice: Notice| eprintln!("{notice}");
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//!
//! ctf::write(&trace, "copy".as_ref(), TextArrays::EndAtNul, &observer)?;
//! assert_eq!(Trace::open("copy")?.events().count(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod folder;
mod lane;
mod losses;
mod metadata;
mod old_framing;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use tsdl_metadata::UniqueNames;
use tsdl_metadata::model::{Metadata, Version};
use tsdl_runtime::Io;
use tsdl_trace::{Event, Loss, Message, Packet, Stream, StreamWriter, Trace, TraceInfo};

use self::folder::Folder;
use self::lane::Lane;
use self::losses::LossTotal;
use crate::dense_map::DenseMap;
use crate::error::Error;
use crate::export::appender::Appender;
use crate::export::file_names::claim_file_name;
use crate::export::{self, Export};
use crate::labels::Labels;
use crate::observer::{Notice, Observer, Summary};
use crate::render::TextArrays;

/// The most files that one stream is spread over.
const MAX_LANES: usize = 4096;

/// Writes a clean copy of `trace` in CTF 1.8, as the folder `path`. Types that only CTF 2 has become the nearest ones.
///
/// # Errors
/// If `path` exists or cannot be written, or the format cannot hold the trace. Part of the output may then be left.
pub fn write(
    trace: &Trace,
    path: &Path,
    text_arrays: TextArrays,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    write_as(Version::Ctf1, trace, path, text_arrays, observer)
}

/// [`write()`] in either `version` of the format.
///
/// # Errors
/// As for [`write()`].
pub fn write_as(
    version: Version,
    trace: &Trace,
    path: &Path,
    text_arrays: TextArrays,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    export::run(
        Ctf::new(version, trace, path, text_arrays, observer),
        trace,
        observer,
    )
}

struct Ctf<'a> {
    version: Version,
    trace: &'a Trace,
    observer: &'a dyn Observer,
    text_arrays: TextArrays,
    root: PathBuf,
    labels: Labels,
    folder_names: UniqueNames,
    /// The folder of each trace.
    folders: DenseMap<Folder>,
    /// The lanes of each stream, with the one whose time is latest first.
    lanes: DenseMap<Vec<Lane>>,
    /// The losses of each stream that wait for a packet to take their fields from.
    losses: DenseMap<Vec<Loss>>,
    /// The event classes that the copy's metadata is known to have.
    declared_classes: DenseMap<()>,
}

impl<'a> Ctf<'a> {
    fn new(
        version: Version,
        trace: &'a Trace,
        root: &Path,
        text_arrays: TextArrays,
        observer: &'a dyn Observer,
    ) -> anyhow::Result<Self> {
        fs::create_dir(root)?;
        Ok(Self {
            version,
            trace,
            observer,
            text_arrays,
            root: root.to_owned(),
            labels: Labels::new(trace),
            folder_names: UniqueNames::ignoring_case(&[]),
            folders: DenseMap::default(),
            lanes: DenseMap::default(),
            losses: DenseMap::default(),
            declared_classes: DenseMap::default(),
        })
    }

    fn folder(&mut self, trace: &TraceInfo) -> &mut Folder {
        self.folders.get(trace.index(), || {
            let is_only_trace = trace.index() == 0 && self.trace.traces().count() == 1;
            if is_only_trace {
                return Folder::new(self.root.clone(), self.version);
            }
            let name = claim_file_name(&mut self.folder_names, &self.labels.trace(trace));
            Folder::new(self.root.join(name), self.version)
        })
    }

    /// Makes sure that the copy of `trace` declares all its classes, with `clock` for the stream class `class_id`.
    fn declare(
        &mut self,
        trace: &TraceInfo,
        class_id: u64,
        clock: Option<usize>,
    ) -> anyhow::Result<Arc<Metadata>> {
        let observer = self.observer;
        let folder = self.folder(trace);
        folder.set_clock(trace.metadata(), class_id, clock)?;
        folder.update_metadata(trace.metadata(), observer)
    }

    /// The lane of `packet`'s stream that can take something at `cycles`.
    #[inline(always)]
    fn lane(
        &mut self,
        packet: &Packet,
        clock: Option<usize>,
        cycles: u64,
    ) -> anyhow::Result<&mut Lane> {
        let stream = packet.stream().index();
        let lanes = self.lanes.get(stream, Vec::new);
        let index = match lanes.first() {
            Some(first) if first.cycles <= cycles => 0,
            Some(_) | None => self.find_lane(packet, clock, cycles)?,
        };
        let lane = &mut self.lanes.get(stream, Vec::new)[index];
        if let Some(folder) = self.folders.slot(packet.trace().index())
            && let Some(metadata) = folder.metadata()
        {
            lane.writer.set_metadata(metadata);
        }
        lane.advance(packet, cycles);
        Ok(lane)
    }

    /// The index of the lane for a stream's first time, or for one that steps back.
    #[cold]
    fn find_lane(
        &mut self,
        packet: &Packet,
        clock: Option<usize>,
        cycles: u64,
    ) -> anyhow::Result<usize> {
        let lanes = self.lanes.get(packet.stream().index(), Vec::new);
        if let Some(first) = lanes.first_mut()
            && first.must_restart(packet, clock, cycles)
        {
            if !first.has_restarted {
                self.observer.notice(restart_notice(packet.stream()));
            }
            first.restart(packet);
            return Ok(0);
        }
        let index = lanes.partition_point(|lane| lane.cycles > cycles);
        if index == lanes.len() {
            self.add_lane(packet, clock)?;
        }
        Ok(index)
    }

    fn add_lane(&mut self, packet: &Packet, clock: Option<usize>) -> anyhow::Result<()> {
        let stream = packet.stream();
        ensure!(
            self.lanes.get(stream.index(), Vec::new).len() < MAX_LANES,
            "{}: time steps back too often for a clean copy",
            stream.name()
        );
        let class_id = stream.class().id;
        let metadata = self.declare(packet.trace(), class_id, clock)?;
        let class = metadata
            .streams
            .iter()
            .position(|class| class.id == class_id);
        let class = class.context("the stream has no class")?;
        let folder = self.folder(packet.trace());
        let file = Io(Appender(folder.claim_path(Labels::stream(stream))));
        let writer = StreamWriter::new(metadata, class, file)
            .with_instance(folder.claim_stream_id(class_id, stream.id()))
            .clear_stale_text(self.text_arrays == TextArrays::EndAtNul);
        self.lanes
            .get(stream.index(), Vec::new)
            .push(Lane::new(writer));
        Ok(())
    }

    /// Writes what was lost up to the end of `packet`.
    fn write_losses(&mut self, packet: &Packet) -> anyhow::Result<()> {
        let stream = packet.stream();
        let latest_lane = self.lanes.get(stream.index(), Vec::new).first();
        let latest_cycles = latest_lane.map_or(0, |lane| lane.cycles);
        let mut total = LossTotal::new(self.clock_of(stream), latest_cycles);
        for loss in std::mem::take(self.losses.get(stream.index(), Vec::new)) {
            total.add(&loss);
        }
        if total.events == 0 && total.packets == 0 {
            return Ok(());
        }
        let begin = total.end_of_lost_packets.max(total.start);
        let lane = self.lane(packet, total.clock, total.start)?;
        let times = [total.start, begin, total.end_of_lost_events];
        lane.writer.discard(total.events, total.packets, times)?;
        lane.cycles = begin;
        Ok(())
    }

    fn clock_of(&mut self, stream: &Stream) -> Option<usize> {
        match self.folders.slot(stream.trace().index()) {
            Some(folder) => folder.clock_of(stream.class()),
            None => stream.class().clock,
        }
    }
}

impl Export for Ctf<'_> {
    #[inline]
    fn event(&mut self, event: &Event) -> anyhow::Result<()> {
        let moment = event.moment();
        let stream_class = event.class().stream_class();
        if moment.is_none() && stream_class.clock.is_some() {
            bail!(
                "{}: an event comes before the first sync point: convert a recording of it, or use its own clock with `--clock`",
                event.stream().name()
            );
        }
        let clock = moment.map(|moment| moment.clock);
        let cycles = moment.map_or(0, |moment| moment.cycles);
        let declared = self.declared_classes.slot(event.class_key());
        if declared.is_none() {
            *declared = Some(());
            self.declare(event.trace(), stream_class.id, clock)?;
        }
        let lane = self.lane(event.packet(), clock, cycles)?;
        Ok(lane.writer.copy(event, cycles)?)
    }

    fn message(&mut self, message: &Message) -> anyhow::Result<()> {
        match message {
            Message::Loss(loss) => {
                let waiting = self.losses.get(loss.stream.index(), Vec::new);
                waiting.push(Loss::clone(loss));
            }
            Message::PacketBegin(packet, _) => self.write_losses(packet)?,
            Message::StreamEnd(stream) => {
                for lane in self.lanes.slot(stream.index()).take().unwrap_or_default() {
                    lane.writer.finish()?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        // A trace with no events is still copied.
        let (input, observer) = (self.trace, self.observer);
        for trace in input.traces() {
            self.folder(trace)
                .update_metadata(trace.metadata(), observer)?;
        }
        for lane in std::mem::take(&mut self.lanes).into_values().flatten() {
            lane.writer.finish()?;
        }
        Ok(())
    }
}

fn restart_notice(stream: &Stream) -> Notice {
    Notice::Suspicion(format!(
        "{}: the clock starts again, and does so in the copy too, which keeps the events in their order; babeltrace2 2.0 refuses such a stream",
        stream.name()
    ))
}
