//! Lost events. Each CPU of each buffer has its own losses, which lie between its own events and get their own stream.

use std::io::Write;
use std::sync::Arc;

use foldhash::HashMap;
use tsdl_metadata::model::Metadata;
use tsdl_runtime::Io;
use tsdl_trace::StreamWriter;

use crate::import::log::Log;

/// The most gaps that are kept apart. Any more are counted with the latest of their CPU.
const MAX_GAPS: usize = 1 << 18;

struct Gap {
    count: u64,
    /// The time of the CPU's event before the gap, if it has one.
    from: Option<u64>,
    /// The time of the CPU's event after the gap, once that has come.
    to: Option<u64>,
}

/// What is known about the start of a CPU's buffer.
#[derive(Clone, Copy, Default, PartialEq)]
enum Start {
    #[default]
    Unmarked,
    /// The kernel has marked that the next event is the first which was not overwritten.
    Marked,
    /// That event has this time.
    At(u64),
}

#[derive(Default)]
struct Cpu {
    latest_time: Option<u64>,
    gaps: Vec<Gap>,
    start: Start,
}

/// The events that the header counts as overwritten, on all CPUs together.
struct Overwritten {
    count: u64,
    is_one_cpu: bool,
}

#[derive(Default)]
pub struct Losses {
    main_buffer: HashMap<u32, Cpu>,
    instances: HashMap<String, HashMap<u32, Cpu>>,
    overwritten: Option<Overwritten>,
    gap_count: usize,
    first_time: Option<u64>,
    last_time: u64,
}

impl Losses {
    #[inline]
    fn cpu(&mut self, instance: &str, cpu: u32) -> &mut Cpu {
        if instance.is_empty() {
            return self.main_buffer.entry(cpu).or_default();
        }
        self.instances
            .entry(instance.to_owned())
            .or_default()
            .entry(cpu)
            .or_default()
    }

    #[inline]
    pub fn add_event(&mut self, instance: &str, cpu: u32, time: u64) {
        self.first_time.get_or_insert(time);
        self.last_time = time;
        let cpu = self.cpu(instance, cpu);
        cpu.latest_time = Some(time);
        if let Some(gap) = cpu.gaps.last_mut() {
            gap.to.get_or_insert(time);
        }
        if cpu.start == Start::Marked {
            cpu.start = Start::At(time);
        }
    }

    pub fn add_gap(&mut self, instance: &str, cpu: u32, count: u64) {
        let is_full = self.gap_count >= MAX_GAPS;
        self.gap_count += 1;
        let cpu = self.cpu(instance, cpu);
        match cpu.gaps.last_mut() {
            Some(gap) if gap.to.is_none() || is_full => {
                gap.count = gap.count.saturating_add(count);
                gap.to = None;
            }
            _ => cpu.gaps.push(Gap {
                count,
                from: cpu.latest_time,
                to: None,
            }),
        }
    }

    pub fn mark_start(&mut self, cpu: u32) {
        self.cpu("", cpu).start = Start::Marked;
    }

    pub fn add_overwritten(&mut self, count: u64, is_one_cpu: bool) {
        let overwritten = self.overwritten.get_or_insert(Overwritten {
            count: 0,
            is_one_cpu,
        });
        overwritten.count = overwritten.count.saturating_add(count);
    }

    /// Adds a stream without events for each CPU that has lost any.
    pub fn add_streams(&self, metadata: &Arc<Metadata>, log: &mut Log) -> anyhow::Result<()> {
        let mut cpus = Vec::new();
        cpus.extend(
            self.main_buffer
                .iter()
                .map(|(&number, cpu)| ("", number, cpu)),
        );
        for (instance, buffer) in &self.instances {
            cpus.extend(
                buffer
                    .iter()
                    .map(|(&number, cpu)| (instance.as_str(), number, cpu)),
            );
        }
        cpus.sort_unstable_by_key(|&(instance, number, _)| (instance, number));

        let first_time = self.first_time.unwrap_or(0);
        let mut latest_start = first_time;
        for (instance, number, cpu) in cpus {
            let suffix = match instance {
                "" => format!("#cpu{number}"),
                _ => format!("#{instance}#cpu{number}"),
            };
            if let Start::At(time) = cpu.start {
                latest_start = latest_start.max(time);
                let packet = uncounted_loss(metadata, first_time, time)?;
                log.add_stream(suffix.clone(), |spool| Ok(spool.write_all(&packet)?))?;
            }
            if !cpu.gaps.is_empty() {
                self.add_stream(suffix, &cpu.gaps, metadata, log)?;
            }
        }
        if let Some(Overwritten { count, is_one_cpu }) = self.overwritten {
            let suffix = if is_one_cpu { "#cpu0" } else { "#overwritten" };
            let gap = Gap {
                count,
                from: None,
                to: Some(latest_start),
            };
            self.add_stream(suffix.to_owned(), &[gap], metadata, log)?;
        }
        Ok(())
    }

    fn add_stream(
        &self,
        suffix: String,
        gaps: &[Gap],
        metadata: &Arc<Metadata>,
        log: &mut Log,
    ) -> anyhow::Result<()> {
        log.add_stream(suffix, |spool| {
            let mut writer = StreamWriter::new(Arc::clone(metadata), 0, Io(spool));
            for gap in gaps {
                let to = gap.to.unwrap_or(self.last_time);
                let from = gap.from.or(self.first_time).unwrap_or(0);
                writer.discard(gap.count, 0, [from, to, to])?;
            }
            writer.finish()?;
            Ok(())
        })
    }
}

/// A stream that says that events may have been lost between two times, and not how many.
///
/// That is what a counter of discarded events means if it is not 0 in a stream's first packet.
fn uncounted_loss(metadata: &Arc<Metadata>, from: u64, to: u64) -> anyhow::Result<Vec<u8>> {
    let mut writer = StreamWriter::new(Arc::clone(metadata), 0, Vec::new());
    writer.discard(1, 0, [from, from, to])?;
    // The writer has made two packets of one size, and the first has the counter at 0.
    let mut packets = writer.finish()?;
    Ok(packets.split_off(packets.len() / 2))
}
