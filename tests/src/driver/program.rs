// The start of a program to which generated modules are added: `driver KEY ACTION STREAM [OUT]`.
//
// print  shows every scope of every event
// feed   does the same from chunks of many sizes
// copy   writes every event to OUT
// time   prints the least seconds in which it decoded the contexts and payloads

macro_rules! show {
    ($out:expr, $event:expr) => {{
        let event = $event.unwrap();
        let name = tsdl_runtime::Text::from(event.class().name());
        let packet = (event.packet().header(), event.packet().context());
        let scopes = (event.header(), event.common_context(), event.specific_context(), event.payload());
        writeln!($out, "{:?}", (name, event.cycles(), event.time(), packet, scopes)).unwrap();
    }};
}

macro_rules! act {
    ($trace:ident::$stream:ident, $action:expr, $bytes:expr, $out:expr) => {{
        use $trace::$stream::{Feed, Reader, Writer};
        match $action {
            "print" => {
                for event in Reader::new($bytes) {
                    show!($out, event);
                }
            }
            "feed" => {
                let mut feed = Feed::new(vec![0; 1 << 20]);
                let mut rest = $bytes;
                for size in (1..=97).cycle() {
                    if rest.is_empty() {
                        break;
                    }
                    let mut chunk = rest.split_off(..rest.len().min(size)).unwrap();
                    while let Some(event) = feed.next(&mut chunk) {
                        show!($out, event);
                    }
                }
                while let Some(event) = feed.finish() {
                    show!($out, event);
                }
            }
            "copy" => {
                let first = Reader::new($bytes).next().unwrap().unwrap().packet();
                let mut offset = first.offset();
                let now = std::cell::Cell::new(0);
                let mut bytes = Vec::new();
                let mut writer = Writer::new(vec![0; 1 << 20], || now.get(), &mut bytes, first.fields());
                for event in Reader::new($bytes).map(Result::unwrap) {
                    if event.packet().offset() != offset {
                        offset = event.packet().offset();
                        writer.set_packet_fields(event.packet().fields()).unwrap();
                    }
                    now.set(event.cycles().unwrap_or(0));
                    writer.copy(&event).unwrap();
                }
                writer.finish().unwrap();
                std::fs::write(std::env::args().nth(4).unwrap(), bytes).unwrap();
            }
            _ => {
                let times = (0..5).map(|_| {
                    let start = std::time::Instant::now();
                    for event in Reader::new($bytes) {
                        let event = event.unwrap();
                        std::hint::black_box(&(event.cycles(), event.common_context(), event.specific_context()));
                        std::hint::black_box(&event.payload());
                    }
                    start.elapsed()
                });
                writeln!($out, "{}", times.min().unwrap().as_secs_f64()).unwrap();
            }
        }
    }};
}

macro_rules! program {
    ($($key:literal => $trace:ident::$stream:ident,)*) => {
        fn main() {
            use std::io::Write;
            let arguments = Vec::from_iter(std::env::args());
            let run: fn(&str, &[u8], &mut dyn Write) = match arguments[1].as_str() {
                $($key => |action, bytes, out| act!($trace::$stream, action, bytes, out),)*
                key => panic!("no stream class {key}"),
            };
            run(&arguments[2], &std::fs::read(&arguments[3]).unwrap(), &mut std::io::BufWriter::new(std::io::stdout()));
        }
    };
}
