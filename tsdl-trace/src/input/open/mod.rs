//! From paths to recorded traces and their streams.

mod chunks;
mod folders;
mod index;
mod look;
mod mixed;
mod orphans;
mod ring;
mod run_index;
mod runs;
mod scout;
mod survey;
mod twins;
mod walk;

pub use chunks::{Joined, join};
pub use folders::{Folder, Listing, drop_repeated_streams, list};
pub use index::Index;
pub use look::{FirstEvent, FirstPacket, Look, first_event, look};
pub use scout::Scout;
pub use survey::survey;
pub use walk::FoundFile;
