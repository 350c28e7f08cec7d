//! Events as text: babeltrace2's two forms, and JSON.

mod clock;
mod details;
mod digits;
mod driver;
pub mod floats;
pub mod json;
mod sheet;
mod template;
mod text;
mod text_arrays;
pub mod visible;

pub use clock::TimeStyle;
pub use details::Details;
pub use digits::Running;
pub use driver::print;
pub use json::Json;
pub use sheet::{Literal, Sheet, Specials};
pub use template::Template;
pub use text::{FieldText, Style, Text};
pub use text_arrays::TextArrays;
use tsdl_trace::{Event, Message, Moment};

/// A form of output. Several threads may each have one, and format different stretches of the trace.
pub trait Printer {
    /// Whether it shows messages that are no events. If not, losses are warnings.
    const SHOWS_MESSAGES: bool = false;

    /// Notes that the next event follows one at `previous`, which another printer may have had.
    fn resume(&mut self, _previous: Option<Moment>) {}

    fn event(&mut self, event: &Event, sheet: &mut Sheet);

    fn message(&mut self, _message: &Message, _sheet: &mut Sheet) {}
}
