//! The two peripherals of the MPS2 board that tracing needs.

use core::convert::Infallible;

/// A register of a peripheral of Arm's CMSDK.
struct Register(usize);

const TIMER_CONTROL: Register = Register(0x4000_0000);
const TIMER_VALUE: Register = Register(0x4000_0004);
const TIMER_RELOAD: Register = Register(0x4000_0008);
const UART_DATA: Register = Register(0x4000_4000);
const UART_STATE: Register = Register(0x4000_4004);
const UART_CONTROL: Register = Register(0x4000_4008);
const UART_DIVIDER: Register = Register(0x4000_4010);

impl Register {
    fn read(&self) -> u32 {
        // SAFETY: the address is that of a register of this board, where no Rust object lies.
        unsafe { (self.0 as *const u32).read_volatile() }
    }

    fn write(&self, value: u32) {
        // SAFETY: as for reading.
        unsafe { (self.0 as *mut u32).write_volatile(value) }
    }
}

/// Starts the timer and the UART.
pub fn start() {
    TIMER_RELOAD.write(u32::MAX);
    TIMER_VALUE.write(u32::MAX);
    TIMER_CONTROL.write(1);
    UART_DIVIDER.write(16);
    UART_CONTROL.write(1);
}

/// The timer, which has 32 bits and counts down, as a counter that counts up.
pub struct Timer;

impl tsdl_runtime::Clock for Timer {
    fn now(&mut self) -> u64 {
        (!TIMER_VALUE.read()).into()
    }
}

/// The first UART.
pub struct Uart;

impl embedded_io::ErrorType for Uart {
    type Error = Infallible;
}

impl embedded_io::Write for Uart {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        for &byte in bytes {
            self.flush()?;
            UART_DATA.write(byte.into());
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        while UART_STATE.read() & 1 != 0 {}
        Ok(())
    }
}
