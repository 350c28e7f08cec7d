//! What `barectf/flash.c` does, with generated writers. Only its size matters.

#![no_std]
#![no_main]

use core::hint::black_box;

use tsdl_runtime::{Sink, Text};

tsdl_macros::tsdl!("../barectf/metadata", readers = false);

struct Nowhere;

impl Sink for Nowhere {
    type Error = core::convert::Infallible;

    fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error> {
        Ok(black_box(bytes).len())
    }
}

// SAFETY: nothing else has this name.
#[unsafe(no_mangle)]
extern "C" fn _start() -> ! {
    let mut now = 0;
    let clock = move || {
        now += 1;
        now
    };
    let mut writer = Writer::new([0; 512], clock, Nowhere, ());
    loop {
        let (number, real, text): (u32, f32, Text) = black_box((0, 0.0, "".into()));
        _ = writer.write(&Alloc {
            address: number,
            size: number,
            pool: number as u8,
        });
        _ = writer.write(&Bits {
            a: number as u8 & 0x7,
            b: number as u16 & 0xfff,
            c: number as u8 & 0x1,
            d: number & 0x1ffff,
        });
        _ = writer.write(&Boot { version: text });
        _ = writer.write(&Idle { core: number as u8 });
        _ = writer.write(&IrqEntry { irq: number as u8 });
        _ = writer.write(&IrqExit {
            irq: number as u8,
            result: number as u16,
        });
        _ = writer.write(&Mixed {
            id: number,
            name: text,
            level: number as u16,
            value: real,
        });
        _ = writer.write(&Pair {
            a: number,
            b: number,
        });
        _ = writer.write(&TaskSwitch {
            from: number as u16,
            to: number as u16,
            state: number as u8,
        });
        _ = writer.write(&Timer {
            id: number as u8,
            deadline: number.into(),
        });
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        /// No library defines it, so the program only links if no write can panic.
        safe fn a_write_can_panic() -> !;
    }
    a_write_can_panic()
}
