//! The arguments of `tsdl convert`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{Order, Selection};

#[derive(Args)]
pub struct Convert {
    #[command(flatten)]
    pub selection: Selection,
    /// The format to write
    #[arg(long)]
    pub to: Target,
    /// The file or folder to create
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// Replace the output if it is a file, or a folder that holds only what an earlier conversion wrote
    #[arg(long)]
    pub force: bool,
    /// Keep what follows the NUL in an array of characters, which is often old memory
    #[arg(long)]
    pub raw_text: bool,
    /// The byte order of a CPEL file; VPP's tools read only be. Without this option, `--to cpel` takes `--byte-order`
    /// for it [default: be]
    #[arg(long, value_name = "BYTE_ORDER")]
    cpel_byte_order: Option<Order>,
}

impl Convert {
    /// The same arguments, with a lone `--byte-order` of a conversion to CPEL taken as that of the output.
    pub fn with_settled_byte_orders(mut self) -> Self {
        if self.to == Target::Cpel && self.cpel_byte_order.is_none() {
            self.cpel_byte_order = self.selection.inputs.decoding.byte_order.take();
        }
        self
    }

    pub fn cpel_byte_order(&self) -> Order {
        self.cpel_byte_order.unwrap_or(Order::Be)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Target {
    /// A folder of clean CTF 1.8
    Ctf,
    /// A folder of clean CTF 2
    Ctf2,
    /// A file for VPP's tools
    Cpel,
    /// A folder with a table for each event name
    Csv,
    /// A folder with a table for each event name
    Parquet,
    /// A timeline for the Perfetto UI
    Perfetto,
}
