//! A timer interrupt and the main loop trace to one queue, which the main loop drains to a UART.
//!
//! It drains too rarely on purpose, so that some events are discarded. At the end it prints how many were written.

#![no_std]
#![no_main]

mod board;

mod trace {
    tsdl_macros::tsdl!("metadata", readers = false);
}

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_rt::{entry, exception};
use cortex_m_semihosting::{debug, hprintln};
use tsdl_runtime::{EmbeddedIo, Queue, Shared, Widened};

const ROUNDS: u32 = 20_000;

/// Four packets of 256 bytes. When all are full, a write is counted as discarded, and returns at once.
static TRACE: Shared<trace::Writer<Widened<board::Timer, 32>, Queue<256, 4>>> = Shared::new(
    trace::Writer::with_store(Queue::new(), Widened::new(board::Timer), ()),
);

static TICKS: AtomicU32 = AtomicU32::new(0);

#[exception]
fn SysTick() {
    let count = TICKS.load(Relaxed) + 1;
    TICKS.store(count, Relaxed);
    _ = TRACE.write(&trace::Tick { count });
}

#[entry]
fn main() -> ! {
    let (mut uart, Some(mut core)) = (EmbeddedIo(board::Uart), cortex_m::Peripherals::take())
    else {
        exit(false)
    };
    board::start();
    _ = TRACE.write(&trace::Boot {
        version: env!("CARGO_PKG_VERSION").into(),
    });

    core.SYST.set_clock_source(SystClkSource::Core);
    core.SYST.set_reload(1000);
    core.SYST.enable_counter();
    core.SYST.enable_interrupt();
    for round in 0..ROUNDS {
        _ = TRACE.write(&trace::Step { round });
        if round % 100 == 0 {
            _ = TRACE.drain(&mut uart);
        }
    }
    cortex_m::interrupt::disable();

    let is_flushed = TRACE.flush().is_ok();
    _ = TRACE.drain(&mut uart);
    hprintln!("{}", 1 + ROUNDS + TICKS.load(Relaxed));
    exit(is_flushed)
}

fn exit(is_success: bool) -> ! {
    loop {
        debug::exit(if is_success {
            debug::EXIT_SUCCESS
        } else {
            debug::EXIT_FAILURE
        });
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    exit(false)
}
