//! LTTng live: reading a session from its relay daemon while it runs.
//!
//! ```no_run
//! use tsdl_trace::{Input, Trace};
//!
//! let url = "net://localhost/host/buildbox/demo".parse()?;
//! for event in Trace::options().open_all([Input::Live(url)])?.events() {
//!     println!("{}", event?.class().name());
//! }
//! # Ok::<(), tsdl_trace::Error>(())
//! ```

mod metadata;
mod protocol;
mod session;
mod source;
mod url;
mod viewer;
mod wire;

pub use protocol::SessionInfo;
pub(crate) use session::attach;
pub use url::Url;

use crate::report::error::Error;

/// The sessions of the relay that `url` names.
///
/// # Errors
/// If the relay cannot be reached, or breaks its protocol.
pub fn sessions(url: &Url) -> Result<Vec<SessionInfo>, Error> {
    protocol::Connection::open(url)?.list_sessions()
}
