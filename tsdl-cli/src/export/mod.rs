//! Writing a trace in another format.

mod appender;
mod ctf;
mod perfetto;
mod succession;
mod tables;
mod unique;

pub use ctf::Ctf;
pub use perfetto::Perfetto;
pub use succession::Succession;
pub use tables::{Csv, Parquet, Tables};
use tsdl_trace::{Event, Message, Messages};

use crate::console::Console;
use crate::reading;

pub trait Export {
    fn event(&mut self, event: &Event) -> anyhow::Result<()>;

    /// Takes a message that is no event.
    fn message(&mut self, _message: &Message) -> anyhow::Result<()> {
        Ok(())
    }

    fn finish(&mut self) -> anyhow::Result<()>;

    /// Writes all of `messages`, and says whether an event was among them.
    fn run(&mut self, messages: Messages, console: &Console) -> anyhow::Result<bool> {
        let mut has_events = false;
        reading::each_message(
            messages,
            console,
            #[inline(always)]
            |message| match message {
                Message::Event(event) => {
                    has_events = true;
                    self.event(event)
                }
                Message::Loss(loss) => {
                    console.warning(reading::describe_loss(loss));
                    self.message(message)
                }
                _ => self.message(message),
            },
        )?;
        self.finish().map(|()| has_events)
    }
}
