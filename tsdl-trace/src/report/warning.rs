//! What is suspicious, but is not known to have lost an event.

use std::fmt;

use tsdl_metadata::Report;

const STEP_BACK_CAUSES: &str = "among the causes are a reset of the board; swapped events, if the tracer reads its clock \
    with interrupts on; a counter that wraps before its field is full, which `--clock-period` unwraps; and a stream in the \
    other byte order, which `--byte-order` reads";

/// Something that looks wrong. Each names the stream or the file that it is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// The metadata has warnings.
    Metadata(Report),
    /// This text file lies beside the streams, and was not read.
    TextFile(String),
    /// This link, outside any trace's folder, leads nowhere.
    DanglingLink(String),
    /// The clocks of the traces with these two names, and perhaps more, have no common origin.
    UnrelatedClocks(String, String),
    /// The packets of this file were taken for a ring buffer by their times alone, and are read from this byte on.
    Reordered(String, u64),
    /// This followed file was rewritten, and is read again from its start.
    Rewritten(String),
    /// This metadata file was still empty when following ended, so the streams beside it were not read.
    EmptyMetadata(String),
    /// The second of these stream files has the same bytes as the first, so it may be a copy. Both are read.
    SameBytes(String, String),
    /// The packet at this byte is of another stream than those before it, and the file could not be split beforehand.
    MixedStreams(String, u64),
    /// The stream follows others in its file or pipe, whose counter has wrapped, and may have started after that.
    UnknownWraps(String),
    /// Time steps back at the event at this byte. Only a stream's first such event is reported.
    TimeStepsBack(String, u64),
    /// A narrow timestamp seems to step back at the event at this byte, which reads as a jump. Only the first is reported.
    TimeJumps(String, u64),
    /// So many more events of the stream have one of those two faults.
    MoreTimeFaults(String, u64),
    /// The sync point in the event at these cycles would make a clock step back, and was ignored.
    SyncPointIgnored(String, u64),
    /// The event at these cycles announces a frequency of 0, and was ignored.
    FrequencyIgnored(String, u64),
    /// The stream cannot be mapped to the clock with this name.
    Unmapped(String, String),
    /// So many streams of a live session may have ended before the relay could offer them.
    StreamsMissed(u64),
    /// A live session ended before the relay offered any stream, so whatever it recorded was missed.
    NoLiveStreams,
    /// A live session has buffers for each process, so that the streams of a short-lived one can be missed.
    PerProcessBuffers,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Metadata(report) => report.fmt(f),
            Self::TextFile(name) => write!(f, "{name}: skipped, because it is text and not a stream"),
            Self::DanglingLink(name) => write!(f, "{name}: skipped, because this link leads nowhere"),
            Self::UnrelatedClocks(first, second) => write!(
                f,
                "the clocks of {first} and {second} are unrelated, so their events come one after the other and not in \
                 time order; to line them up, give `--clock-offset INPUT=SECONDS` or `--clock-force-correlate`"
            ),
            Self::Reordered(name, offset) => write!(
                f,
                "{name}: at byte {offset}: time steps back between packets, as in a ring buffer that has wrapped, so the \
                 packets were reordered to start there; a `packet_seq_num` field would tell a ring from a reset, and \
                 `--clock-period` reads a counter that wraps early"
            ),
            Self::Rewritten(name) => write!(f, "{name}: the file was rewritten, and is read again from its start"),
            Self::EmptyMetadata(name) => write!(
                f,
                "{name}: the file is still empty, so the streams beside it were not read; LTTng may only write it when the \
                 session is stopped or rotated"
            ),
            Self::SameBytes(first, second) => write!(
                f,
                "{second}: this has the same bytes as {first}; both are read, so if one is a copy, its events come twice"
            ),
            Self::TimeStepsBack(name, offset) => write!(
                f,
                "{name}: at byte {offset}: time steps back; events stay in the stream's order\n  = help: {STEP_BACK_CAUSES}"
            ),
            Self::MixedStreams(name, offset) => write!(
                f,
                "{name}: at byte {offset}: packets of another stream begin; each stream keeps its own losses, but all \
                 events stay in the file's order\n  = help: to have them merged by time, pipe the file to standard input"
            ),
            Self::UnknownWraps(name) => write!(
                f,
                "{name}: this stream comes after others whose counter has wrapped, and no later packet of theirs tells \
                 when it started; it is taken to start before the first wrap, so its times may be early by whole periods"
            ),
            Self::TimeJumps(name, offset) => write!(
                f,
                "{name}: at byte {offset}: the timestamp steps back, which counts as a wrap, so time jumps by up to a full \
                 period\n  = help: {STEP_BACK_CAUSES}"
            ),
            Self::MoreTimeFaults(name, count) => write!(f, "{name}: time steps back or jumps at {count} more events"),
            Self::SyncPointIgnored(name, cycles) => write!(f, "{name}: ignored the sync point at cycle {cycles}: a clock would step back"),
            Self::FrequencyIgnored(name, cycles) => write!(f, "{name}: ignored the frequency of 0 at cycle {cycles}"),
            Self::Unmapped(name, clock) => write!(f, "{name}: no sync point leads to the clock `{clock}`, so its events keep their own time"),
            Self::StreamsMissed(count) => write!(
                f,
                "up to {count} streams were missed: they ended before the relay offered them, or belong to other sessions; \
                 the relay's own output folder has their events"
            ),
            Self::NoLiveStreams => f.write_str(
                "the session ended before the relay offered any stream; if it recorded events, they were missed, and the \
                 relay's own output folder has them",
            ),
            Self::PerProcessBuffers => f.write_str(
                "this session has per-process buffers: the streams of a short-lived program can end before the relay offers \
                 them, and are then missed; use `--buffers-uid`, or read the relay's output folder",
            ),
        }
    }
}
