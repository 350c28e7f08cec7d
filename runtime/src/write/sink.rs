//! Where finished packets go.

use core::fmt;

/// A receiver of a stream's bytes.
pub trait Sink {
    /// Why it could not take them.
    type Error;

    /// Takes at least one of `bytes`, and says how many. It is offered a whole packet, and then whatever it left.
    ///
    /// # Errors
    /// If it took none. The same bytes are offered again at the next write or flush.
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error>;

    /// Passes on whatever it holds back.
    ///
    /// # Errors
    /// If that fails.
    fn flush(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}

impl<K: Sink> Sink for &mut K {
    type Error = K::Error;

    fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error> {
        K::write(self, bytes)
    }

    fn flush(&mut self) -> Result<(), Self::Error> {
        K::flush(self)
    }
}

/// A slice has no room for another packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SinkFull;

impl fmt::Display for SinkFull {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the slice is full")
    }
}

impl core::error::Error for SinkFull {}

/// Fills the slice with whole packets, and leaves it at the part that is still free.
impl Sink for &mut [u8] {
    type Error = SinkFull;

    fn write(&mut self, bytes: &[u8]) -> Result<usize, SinkFull> {
        crate::bits::copy(self.split_off_mut(..bytes.len()).ok_or(SinkFull)?, bytes);
        Ok(bytes.len())
    }
}

#[cfg(feature = "std")]
impl Sink for std::vec::Vec<u8> {
    type Error = core::convert::Infallible;

    fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error> {
        self.extend_from_slice(bytes);
        Ok(bytes.len())
    }
}

/// Any [`std::io::Write`] as a sink: a file, a socket, standard output.
#[cfg(feature = "std")]
#[derive(Debug)]
pub struct Io<W>(pub W);

#[cfg(feature = "std")]
impl<W: std::io::Write> Sink for Io<W> {
    type Error = std::io::Error;

    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        loop {
            match self.0.write(bytes) {
                Ok(0) => return Err(std::io::ErrorKind::WriteZero.into()),
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                result => return result,
            }
        }
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.0.flush()
    }
}

/// Any [`embedded_io::Write`] as a sink, such as a UART.
#[cfg(feature = "embedded-io")]
#[derive(Debug)]
pub struct EmbeddedIo<W>(pub W);

#[cfg(feature = "embedded-io")]
impl<W: embedded_io::Write> Sink for EmbeddedIo<W> {
    type Error = W::Error;

    fn write(&mut self, bytes: &[u8]) -> Result<usize, W::Error> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> Result<(), W::Error> {
        self.0.flush()
    }
}
