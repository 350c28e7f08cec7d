//! Any input as clean CTF 1.8: whole events, in order, on the clock that gave them their time.

mod metadata;

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};
use tsdl_metadata::model::Metadata;
use tsdl_runtime::Io;
use tsdl_trace::{Event, Loss, Lost, Message, Packet, Stream, StreamWriter, Trace, TraceInfo};

use crate::dense_map::DenseMap;
use crate::error::Error;
use crate::export::appender::Appender;
use crate::export::unique::UniqueNames;
use crate::export::{self, Export};
use crate::labels::Labels;
use crate::observer::{Notice, Observer, Summary};
use crate::render::TextArrays;

/// The most files that one stream is spread over.
const MAX_LANES: usize = 4096;

/// For streams whose own id is taken.
const FIRST_SPARE_ID: u64 = 1 << 32;

/// Writes a clean copy of `trace` as the folder `path`.
///
/// # Errors
/// If `path` exists or cannot be written, or the format cannot hold the trace. Part of the output may then be left.
pub fn write(
    trace: &Trace,
    path: &Path,
    text_arrays: TextArrays,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    export::run(
        Ctf::new(trace, path, text_arrays, observer),
        trace,
        observer,
    )
}

/// The copy of one trace.
struct Folder {
    path: PathBuf,
    files: UniqueNames,
    /// The stream ids that are taken, each after that of its class.
    ids: HashSet<(u64, u64)>,
    /// The clock of each stream class, by its id, once it has had an event.
    clocks: HashMap<u64, Option<usize>>,
    /// The metadata for those clocks, and the classes that the original had by then.
    metadata: Option<(Arc<Metadata>, usize)>,
}

/// One file of a stream. Other tools refuse time that steps back, so an event that does goes to another.
struct Lane {
    writer: StreamWriter<Io<Appender>>,
    cycles: u64,
    packet: Option<Packet>,
}

impl Lane {
    /// Goes on with the events of `packet`, in a new packet if its fields are others.
    #[cold]
    fn enter(&mut self, packet: &Packet, cycles: u64) {
        let kept = |packet: &Packet| {
            let members = [packet.header(), packet.context()].into_iter().flatten();
            format!(
                "{:?}",
                Vec::from_iter(
                    members
                        .filter(|(member, _)| member.is_data())
                        .map(|(_, value)| value)
                )
            )
        };
        if self
            .packet
            .replace(packet.clone())
            .is_none_or(|previous| kept(&previous) != kept(packet))
        {
            self.writer.follow_packet(packet, cycles);
        }
    }
}

struct Ctf<'a> {
    trace: &'a Trace,
    observer: &'a dyn Observer,
    text_arrays: TextArrays,
    root: PathBuf,
    labels: Labels,
    names: UniqueNames,
    folders: DenseMap<Folder>,
    /// For each stream, latest first.
    lanes: DenseMap<Vec<Lane>>,
    /// For each stream, the losses that wait for a packet to take their fields from.
    losses: DenseMap<Vec<Loss>>,
    /// The classes that the metadata is known to have.
    classes: DenseMap<()>,
}

impl<'a> Ctf<'a> {
    fn new(
        trace: &'a Trace,
        root: &Path,
        text_arrays: TextArrays,
        observer: &'a dyn Observer,
    ) -> anyhow::Result<Self> {
        fs::create_dir(root)?;
        let labels = Labels::new(trace);
        Ok(Self {
            trace,
            observer,
            text_arrays,
            root: root.to_owned(),
            labels,
            names: UniqueNames::default(),
            folders: DenseMap::default(),
            lanes: DenseMap::default(),
            losses: DenseMap::default(),
            classes: DenseMap::default(),
        })
    }

    /// The folder of `trace`, with metadata that has its classes and, for the stream class `id`, the clock.
    fn folder(
        &mut self,
        trace: &TraceInfo,
        clock: Option<(u64, Option<usize>)>,
    ) -> anyhow::Result<(&mut Folder, Arc<Metadata>)> {
        let folder = self.folders.get(trace.index(), || {
            let is_only = trace.index() == 0 && self.trace.traces().count() == 1;
            let path = if is_only {
                self.root.clone()
            } else {
                self.root
                    .join(self.names.claim_file(&self.labels.trace(trace)))
            };
            Folder {
                path,
                files: UniqueNames::with(&["metadata", "index"]),
                ids: HashSet::new(),
                clocks: HashMap::new(),
                metadata: None,
            }
        });
        if let Some((id, clock)) = clock {
            match folder.clocks.insert(id, clock) {
                Some(earlier) if earlier != clock => {
                    bail!(
                        "the streams of one class are on different clocks: choose one that all have with `--clock`"
                    )
                }
                None if trace
                    .metadata()
                    .streams
                    .iter()
                    .any(|stream| stream.id == id && stream.clock != clock) =>
                {
                    folder.metadata = None
                }
                _ => {}
            }
        }
        let count = trace
            .metadata()
            .streams
            .iter()
            .map(|stream| 1 + stream.events.len())
            .sum();
        let metadata = match folder.metadata.take().filter(|(_, known)| *known >= count) {
            Some(current) => current,
            None => {
                let (metadata, has_moved) =
                    metadata::clean(trace, |id| folder.clocks.get(&id).copied())?;
                if has_moved {
                    self.observer.notice(Notice::ClockOffsetMoved);
                }
                fs::create_dir_all(&folder.path)
                    .and_then(|()| fs::write(folder.path.join("metadata"), metadata.to_string()))?;
                (Arc::new(metadata), count)
            }
        };
        let current = Arc::clone(&folder.metadata.insert(metadata).0);
        Ok((folder, current))
    }

    /// The lane of `packet`'s stream that can take something at `cycles`.
    #[inline(always)]
    fn lane(
        &mut self,
        packet: &Packet,
        clock: Option<usize>,
        cycles: u64,
    ) -> anyhow::Result<&mut Lane> {
        let lanes = self.lanes.get(packet.stream().index(), Vec::new);
        let index = lanes.partition_point(|lane| lane.cycles > cycles);
        if index == lanes.len() {
            self.add_lane(packet, clock)?;
        }
        let lane = &mut self.lanes.get(packet.stream().index(), Vec::new)[index];
        if let Some(Folder {
            metadata: Some((metadata, _)),
            ..
        }) = self.folders.slot(packet.trace().index())
        {
            lane.writer.set_metadata(metadata);
        }
        if lane
            .packet
            .as_ref()
            .is_none_or(|current| !current.is(packet))
        {
            lane.enter(packet, cycles);
        }
        lane.cycles = cycles;
        Ok(lane)
    }

    #[cold]
    fn add_lane(&mut self, packet: &Packet, clock: Option<usize>) -> anyhow::Result<()> {
        let stream = packet.stream();
        let (folder, metadata) = self.folder(packet.trace(), Some((stream.class().id, clock)))?;
        let class = metadata
            .streams
            .iter()
            .position(|class| class.id == stream.class().id);
        let sink = Io(Appender(
            folder
                .path
                .join(folder.files.claim_file(Labels::stream(stream))),
        ));
        // Ids decide the order of events with equal times, and files with the same one would be joined.
        let mut ids =
            std::iter::once(stream.id()).chain(FIRST_SPARE_ID + folder.ids.len() as u64..);
        let id = ids
            .find(|&id| folder.ids.insert((stream.class().id, id)))
            .unwrap_or_default();
        let lanes = self.lanes.get(stream.index(), Vec::new);
        anyhow::ensure!(
            lanes.len() < MAX_LANES,
            "{}: time steps back too often for a clean copy",
            stream.name()
        );
        let writer = StreamWriter::new(metadata, class.context("the stream has no class")?, sink)
            .with_instance(id)
            .clear_stale_text(self.text_arrays == TextArrays::EndAtNul);
        lanes.push(Lane {
            writer,
            cycles: 0,
            packet: None,
        });
        Ok(())
    }

    /// Writes what was lost up to the end of `packet`.
    fn report_losses(&mut self, packet: &Packet) -> anyhow::Result<()> {
        let latest = self
            .lanes
            .get(packet.stream().index(), Vec::new)
            .first()
            .map_or(0, |lane| lane.cycles);
        let (mut clock, mut counts, [mut from, mut begin, mut end]) =
            (self.clock_of(packet.stream()), [0u64; 2], [latest; 3]);
        for loss in std::mem::take(self.losses.get(packet.stream().index(), Vec::new)) {
            let Some(count) = loss.count else { continue };
            let total = &mut counts[usize::from(loss.kind == Lost::Packets)];
            *total = total.saturating_add(count);
            if let Some([start, stop]) = loss.range {
                (clock, from) = (Some(start.clock), from.max(start.cycles));
                // Other tools refuse a time beyond 64 bits, as that of a packet which was never closed may be.
                let stop = if i64::try_from(stop.time).is_ok() {
                    stop.cycles
                } else {
                    from
                };
                *(if loss.kind == Lost::Packets {
                    &mut begin
                } else {
                    &mut end
                }) = stop;
            }
        }
        if counts != [0; 2] {
            let begin = begin.max(from);
            let lane = self.lane(packet, clock, from)?;
            lane.writer
                .discard(counts[0], counts[1], [from, begin, end])?;
            lane.cycles = begin;
        }
        Ok(())
    }

    fn clock_of(&mut self, stream: &Stream) -> Option<usize> {
        let known = self
            .folders
            .slot(stream.trace().index())
            .as_ref()
            .and_then(|folder| folder.clocks.get(&stream.class().id).copied());
        known.unwrap_or(stream.class().clock)
    }
}

impl Export for Ctf<'_> {
    #[inline]
    fn event(&mut self, event: &Event) -> anyhow::Result<()> {
        let (moment, class) = (event.moment(), event.class());
        if moment.is_none() && class.stream_class().clock.is_some() {
            bail!(
                "{}: an event comes before the first sync point: convert a recording of it, or use its own clock with `--clock`",
                event.stream().name()
            );
        }
        let (clock, cycles) = (
            moment.map(|moment| moment.clock),
            moment.map_or(0, |moment| moment.cycles),
        );
        if self.classes.slot(event.class_key()).replace(()).is_none() {
            self.folder(event.trace(), Some((class.stream_class().id, clock)))?;
        }
        Ok(self
            .lane(event.packet(), clock, cycles)?
            .writer
            .copy(event, cycles)?)
    }

    fn message(&mut self, message: &Message) -> anyhow::Result<()> {
        match message {
            Message::Loss(loss) => self
                .losses
                .get(loss.stream.index(), Vec::new)
                .push((**loss).clone()),
            Message::PacketBegin(packet, _) => self.report_losses(packet)?,
            Message::StreamEnd(stream) => self
                .lanes
                .slot(stream.index())
                .take()
                .into_iter()
                .flatten()
                .try_for_each(|lane| lane.writer.finish().map(drop))?,
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self) -> anyhow::Result<()> {
        // A trace with no events is still copied.
        self.trace
            .traces()
            .try_for_each(|trace| self.folder(trace, None).map(drop))?;
        Ok(std::mem::take(&mut self.lanes)
            .into_values()
            .flatten()
            .try_for_each(|lane| lane.writer.finish().map(drop))?)
    }
}
