//! The arguments that say how to take streams that differ from what their metadata promises.

use std::time::Duration;

use clap::Args;
use jiff::SignedDuration;
use tsdl_trace::Options;

use super::Order;

#[derive(Args)]
pub struct Decoding {
    /// Read packets whose UUID is not that of the metadata
    #[arg(long)]
    pub ignore_uuid: bool,
    /// Skip console text and damage, drop doubtful events, and say what was skipped
    #[arg(long)]
    pub resync: bool,
    /// Unwrap a counter that returns to 0 after this time, such as 67.108864s, before its timestamp is full
    #[arg(long, value_name = "DURATION", value_parser = parse_period)]
    pub clock_period: Option<Duration>,
    /// Read the streams in this byte order, whatever the metadata says
    #[arg(long)]
    pub byte_order: Option<Order>,
}

impl Decoding {
    pub fn apply(&self, options: Options) -> Options {
        let mut options = options.resync(self.resync).ignore_uuid(self.ignore_uuid);
        if let Some(period) = self.clock_period {
            options = options.clock_period(period);
        }
        if let Some(order) = self.byte_order {
            options = options.byte_order(order.into());
        }
        options
    }
}

/// A number with a unit, or a number of seconds.
fn parse_period(text: &str) -> Result<Duration, &'static str> {
    let period: Result<SignedDuration, _> = text.parse().or_else(|_| format!("{text}s").parse());
    match period {
        Ok(period) if period.is_positive() => Ok(period.unsigned_abs()),
        Ok(_) | Err(_) => Err("expected a time above 0, such as 67.108864s or 500ms"),
    }
}
