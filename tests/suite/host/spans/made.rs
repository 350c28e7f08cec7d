//! Small traces for the tests of threads, spans and timelines.

use std::collections::BTreeMap;

use tempfile::TempDir;
use tsdl_tests::folder_with;

/// An ftrace log, as the file `log` of a new folder.
pub fn log(text: &str) -> TempDir {
    folder_with(&[("log", text.as_bytes())])
}

/// A trace like LTTng's, with a stream for each CPU. Its events are written as `name field=value ...`.
///
/// A value is a number or else text. A field that starts with `$` is a context, and all events must have the same.
#[derive(Default)]
pub struct Made {
    environment: String,
    context: String,
    /// The declaration of each class's name and payload.
    classes: Vec<String>,
    streams: BTreeMap<u32, Stream>,
}

#[derive(Default)]
struct Stream {
    closed_packets: Vec<u8>,
    events: Vec<u8>,
    begin: u64,
    end: u64,
    discarded: u64,
}

impl Stream {
    fn close_packet(&mut self, cpu: u32) {
        let bits = 8 * (48 + self.events.len() as u64);
        for field in [bits, bits, self.begin, self.end, self.discarded, cpu.into()] {
            self.closed_packets.extend(field.to_le_bytes());
        }
        self.closed_packets.append(&mut self.events);
        self.begin = self.end;
    }
}

impl Made {
    pub fn new(tracer: &str, host: &str) -> Self {
        Self {
            environment: format!(r#"tracer_name = "{tracer}"; hostname = "{host}";"#),
            ..Self::default()
        }
    }

    pub fn kernel() -> Self {
        Self::new("lttng-modules", "box")
    }

    pub fn user() -> Self {
        Self::new("lttng-ust", "box")
    }

    /// Adds an event at `time`, in nanoseconds.
    pub fn event(mut self, time: u64, cpu: u32, text: &str) -> Self {
        let (name, fields) = text.split_once(' ').unwrap_or((text, ""));
        let mut bytes = Vec::new();
        let mut payload = String::new();
        self.context.clear();
        for (field, value) in fields
            .split_whitespace()
            .map(|field| field.split_once('=').unwrap())
        {
            let ty = if let Ok(number) = value.parse::<i64>() {
                bytes.extend(number.to_le_bytes());
                "i64"
            } else {
                bytes.extend(value.bytes().chain([0]));
                "string"
            };
            match field.strip_prefix('$') {
                Some(field) => self.context += &format!("{ty} {field}; "),
                None => payload += &format!("{ty} {field}; "),
            }
        }
        let class = format!(r#"name = "{name}"; fields := struct {{ {payload} }};"#);
        if !self.classes.contains(&class) {
            self.classes.push(class.clone());
        }
        let id = self
            .classes
            .iter()
            .position(|known| *known == class)
            .unwrap();

        let stream = self.streams.entry(cpu).or_default();
        stream.events.extend((id as u64).to_le_bytes());
        stream.events.extend(time.to_le_bytes());
        stream.events.extend(bytes);
        stream.end = time;
        self
    }

    /// Adds a switch between two threads, which are called `t` and their ids.
    pub fn switch(self, time: u64, cpu: u32, previous: u32, next: u32) -> Self {
        let text = format!(
            "sched_switch prev_comm=t{previous} prev_tid={previous} prev_state=1 next_comm=t{next} next_tid={next}"
        );
        self.event(time, cpu, &text)
    }

    /// Ends the packet of `cpu`. The next one reports that events were discarded.
    pub fn loss(mut self, cpu: u32) -> Self {
        let stream = self.streams.entry(cpu).or_default();
        stream.close_packet(cpu);
        stream.discarded += 3;
        self
    }

    pub fn folder(self) -> TempDir {
        let mut metadata = format!(
            "/* CTF 1.8 */ trace {{ major = 1; minor = 8; byte_order = le; }}; env {{ {} }}; clock {{ name = c; }};
             typealias integer {{ size = 64; }} := u64; typealias integer {{ size = 64; signed = true; }} := i64;
             typealias integer {{ size = 64; map = clock.c.value; }} := time;
             stream {{
                 packet.context := struct {{
                     u64 packet_size; u64 content_size; time timestamp_begin; time timestamp_end;
                     u64 events_discarded; u64 cpu_id;
                 }};
                 event.header := struct {{ u64 id; time timestamp; }};
                 event.context := struct {{ {} }};
             }};",
            self.environment, self.context
        );
        for (id, class) in self.classes.iter().enumerate() {
            metadata += &format!("event {{ id = {id}; {class} }};\n");
        }
        let folder = folder_with(&[("metadata", metadata.as_bytes())]);
        for (cpu, mut stream) in self.streams {
            stream.end = u32::MAX.into();
            stream.close_packet(cpu);
            std::fs::write(
                folder.path().join(format!("cpu_{cpu}")),
                stream.closed_packets,
            )
            .unwrap();
        }
        folder
    }
}
