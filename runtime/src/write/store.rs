//! The memory that packets are built in.

use core::ops::Range;

use super::{Additions, PacketValues, Preamble, Sink};

/// The packet that a [`Store`] is asked to make room for.
#[non_exhaustive]
pub struct Blank<'a> {
    /// The bytes that the packet needs for its first event.
    pub needed: usize,
    /// The most bytes that a packet can have.
    pub largest: usize,
    /// Makes the given zeros an empty packet, and says whether they were enough.
    pub encode: &'a mut dyn FnMut(&mut [u8]) -> bool,
}

/// Memory for a writer's packets, and what becomes of them.
///
/// [`Buffered`] builds each packet in one buffer and hands it to a sink. Other stores keep packets where they were
/// built.
pub trait Store {
    /// Why a packet could not be stored.
    type Error;

    /// Whether the memory is itself the stream. Each packet is then padded to fill its buffer, and is kept readable
    /// after every event, so the stream class needs both a `packet_size` and a `content_size`.
    const IN_PLACE: bool = false;

    /// The size that every packet must be able to have, or 0 if the store adapts to the size fields.
    const FIXED_SIZE: usize = 0;

    /// Whether a later drain tells of the discarded events that a flush has no room to tell of.
    #[doc(hidden)]
    const IS_DRAINED: bool = false;

    /// Whether a packet that was built in place stays the [`buffer`](Self::buffer) until another is opened, and can
    /// [give up](Self::divide) its padding to the next.
    #[doc(hidden)]
    const IS_DIVISIBLE: bool = false;

    /// Whether it can have [`additions`](Self::additions).
    #[doc(hidden)]
    const HAS_ADDITIONS: bool = false;

    /// The size of the largest buffer that [`open`](Self::open) can provide.
    fn capacity(&mut self) -> usize {
        self.buffer().len()
    }

    /// Provides a buffer for the next packet, of at least `blank.needed` bytes. `false` if there is no room.
    ///
    /// # Errors
    /// If the medium fails.
    fn open(&mut self, blank: Blank) -> Result<bool, Self::Error>;

    /// The buffer of the open packet.
    fn buffer(&mut self) -> &mut [u8];

    /// Takes these bytes of the buffer as the next part of the stream.
    fn close(&mut self, bytes: Range<usize>);

    /// Passes closed packets on, as far as that is the store's job.
    ///
    /// # Errors
    /// If the medium fails.
    fn flush(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Lets go of the stream if another process writes it, as in the child after a `fork`, and says whether it did.
    ///
    /// From the `fork` until this call, [`buffer`](Self::buffer) must be empty.
    fn abandon_inherited_stream(&mut self) -> bool {
        false
    }

    /// Has the buffer start at its byte `start`, where the next packet has begun.
    #[doc(hidden)]
    fn divide(&mut self, _start: usize) {}

    /// The fields that its packets have besides the compiled ones.
    #[doc(hidden)]
    #[inline(always)]
    fn additions(&self) -> Option<Additions> {
        None
    }

    /// Stores packet 0 of a stream that has [`additions`](Self::additions), unless that is done. `false` if there is
    /// no room.
    #[doc(hidden)]
    fn begin_stream(
        &mut self,
        _preamble: &mut impl Preamble,
        _values: &PacketValues,
    ) -> Result<bool, Self::Error> {
        Ok(true)
    }

    /// Whether it takes the events with this `id` in this `stream_class` at present.
    #[doc(hidden)]
    #[inline(always)]
    fn is_enabled(&self, _stream_class: u64, _id: u64) -> bool {
        true
    }

    /// The trace's UUID, if it is not the one in the compiled metadata.
    fn uuid(&self) -> Option<[u8; 16]> {
        None
    }
}

/// One buffer, which is emptied into a sink whenever a packet is finished.
#[derive(Debug)]
pub struct Buffered<B, K> {
    buffer: B,
    sink: K,
    /// The bytes of the closed packet that the sink has not taken yet.
    unsent: Range<usize>,
}

impl<B, K> Buffered<B, K> {
    /// Packets of up to the size of `buffer`, for `sink`.
    pub const fn new(buffer: B, sink: K) -> Self {
        Self {
            buffer,
            sink,
            unsent: 0..0,
        }
    }

    /// The buffer that packets are built in.
    pub const fn memory(&mut self) -> &mut B {
        &mut self.buffer
    }

    /// The sink.
    pub const fn sink(&mut self) -> &mut K {
        &mut self.sink
    }
}

impl<B: AsMut<[u8]>, K: Sink> Buffered<B, K> {
    /// Offers the closed packet to the sink until it has taken all.
    fn send(&mut self) -> Result<(), K::Error> {
        while let Some(bytes @ [_, ..]) = self.buffer.as_mut().get(self.unsent.clone()) {
            self.unsent.start += self.sink.write(bytes)?;
        }
        Ok(())
    }
}

impl<B: AsMut<[u8]>, K: Sink> Store for Buffered<B, K> {
    type Error = K::Error;

    fn open(&mut self, _: Blank) -> Result<bool, K::Error> {
        self.send().map(|()| true)
    }

    #[inline]
    fn buffer(&mut self) -> &mut [u8] {
        self.buffer.as_mut()
    }

    fn close(&mut self, bytes: Range<usize>) {
        self.unsent = bytes;
    }

    fn flush(&mut self) -> Result<(), K::Error> {
        self.send()?;
        self.sink.flush()
    }
}
