//! All that a relay replies, in order.

#![no_main]

use std::io::{self, Write};
use std::net::{Shutdown, TcpListener};
use std::sync::LazyLock;
use std::time::Duration;

use tsdl_trace::{Input, Next, Trace};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    static LISTENER: LazyLock<TcpListener> =
        LazyLock::new(|| TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("net://{}/host/box/demo", LISTENER.local_addr().unwrap());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut viewer = LISTENER.accept()?.0;
            viewer.write_all(data)?;
            viewer.shutdown(Shutdown::Write)?;
            io::copy(&mut viewer, &mut io::sink())
        });
        let Ok(trace) = Trace::options().open_all([Input::Live(url.parse().unwrap())]) else {
            return;
        };
        let mut events = trace.events();
        for _ in 0..1000 {
            match events.next_timeout(Duration::ZERO) {
                Next::Item(Ok(event)) => tsdl_fuzz::walk(&event),
                Next::End => break,
                _ => {}
            }
        }
    });
});
