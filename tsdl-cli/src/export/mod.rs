//! Writing a trace in another format.

mod appender;
mod ctf;
mod perfetto;
mod slices;
mod tables;
mod unique;

pub use ctf::Ctf;
pub use perfetto::Perfetto;
pub use tables::{Csv, Parquet, Tables};
use tsdl_trace::{Message, Messages};

use crate::console::Console;
use crate::reading;

pub trait Export {
    /// Whether the output has a place for losses. If not, they are warnings.
    fn keeps_losses(&self) -> bool {
        false
    }

    fn message(&mut self, message: &Message) -> anyhow::Result<()>;

    fn finish(&mut self) -> anyhow::Result<()>;

    fn run(&mut self, messages: Messages, console: &Console) -> anyhow::Result<()> {
        reading::each_message(messages, console, |message| match message {
            Message::Loss(loss) if !self.keeps_losses() => {
                console.warning(reading::describe_loss(loss));
                Ok(())
            }
            _ => self.message(message),
        })?;
        self.finish()
    }
}
