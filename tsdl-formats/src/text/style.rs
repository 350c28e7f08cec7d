//! Colours, and what a terminal must not be sent.

use super::Options;
use crate::render::TextBuffer;

// A terminal's codes for the colours of the parts of a line.
pub const TIME: &str = "\x1b[1;33m";
pub const EVENT: &str = "\x1b[1;35m";
pub const NAME: &str = "\x1b[36m";
pub const VALUE: &str = "\x1b[1m";
pub const RESET: &str = "\x1b[0m";

#[derive(Clone, Copy)]
pub struct Style {
    /// Whether the control characters that babeltrace2 lets through are escaped too.
    pub is_for_terminal: bool,
    pub has_colour: bool,
    /// Whether members have their names, and elements their indexes.
    pub has_names: bool,
}

impl Style {
    pub fn of(options: &Options) -> Self {
        Self {
            is_for_terminal: options.is_for_terminal,
            has_colour: options.has_colour,
            has_names: true,
        }
    }

    /// `text` in `colour`, if the style has colours.
    pub fn paint(self, colour: &str, text: &str) -> String {
        if self.has_colour {
            format!("{colour}{text}{RESET}")
        } else {
            text.to_owned()
        }
    }

    /// Gives `colour` to what is appended next, if the style has colours.
    #[inline(always)]
    pub fn switch(self, colour: &str, buffer: &mut TextBuffer) {
        if self.has_colour {
            buffer.text(colour);
        }
    }
}
