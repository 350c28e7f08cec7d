//! Where a writer gets the time.

use crate::clock::extend;

/// A source of time, in the cycles that the metadata's clock counts. Any `FnMut() -> u64` is one.
pub trait Clock {
    /// The clock's value, with all 64 bits.
    fn now(&mut self) -> u64;
}

impl<F: FnMut() -> u64> Clock for F {
    #[inline]
    fn now(&mut self) -> u64 {
        self()
    }
}

/// A hardware counter of `BITS` bits that counts up, as a clock of 64.
///
/// It must be read at least once in each period of the counter. If events may be rarer, or tracing switched off, call
/// `writer.clock().now()` from a timer interrupt.
///
/// ```
/// use tsdl_runtime::{Clock, Widened};
/// let mut readings = [0xfff0, 0x0010].into_iter();
/// let mut clock = Widened::<_, 16>::new(|| readings.next().unwrap());
/// assert_eq!([clock.now(), clock.now()], [0xfff0, 0x1_0010]);
/// ```
#[derive(Debug)]
pub struct Widened<C, const BITS: u32> {
    counter: C,
    value: u64,
}

impl<C: Clock, const BITS: u32> Widened<C, BITS> {
    /// Widens `counter`, of which only the low `BITS` bits count.
    pub const fn new(counter: C) -> Self {
        const { assert!(0 < BITS && BITS <= 64, "a counter has 1 to 64 bits") };
        Self { counter, value: 0 }
    }
}

impl<C: Clock, const BITS: u32> Clock for Widened<C, BITS> {
    #[inline]
    fn now(&mut self) -> u64 {
        self.value = extend(self.value, self.counter.now(), BITS);
        self.value
    }
}
