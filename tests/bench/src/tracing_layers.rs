//! `tsdl-tracing` beside the other layers that write to a file.

use std::fs::File;
use std::hint::black_box;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Mutex;

use tracing::subscriber::with_default;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry;

use crate::timing::{Rows, once};

const CALLS: u64 = 300_000;
const RUNS: usize = 7;
const PATHS: [&str; 4] = ["/", "/login", "/api/orders/1042", "/static/styles/main.css"];

/// Runs a workload under a layer that writes to the path, and waits until the layer has handed all to the kernel.
type Contender = fn(&Path, fn());

const PEERS: [(&str, Contender); 3] = [
    ("tracing-subscriber's `fmt`", fmt),
    ("tracing-chrome", chrome),
    ("tracing-perfetto", perfetto),
];

fn events() {
    for id in 0..CALLS {
        let path = black_box(PATHS[id as usize % PATHS.len()]);
        tracing::info!(id, path, status = 200, "request");
    }
}

fn spans() {
    for id in 0..CALLS {
        let path = black_box(PATHS[id as usize % PATHS.len()]);
        let _entered = tracing::info_span!("request", id, path).entered();
    }
}

fn buffered(path: &Path) -> Mutex<impl Write + use<>> {
    Mutex::new(BufWriter::new(File::create(path).unwrap()))
}

fn ours(path: &Path, workload: fn()) {
    let layer = tsdl_tracing::layer(path).unwrap();
    with_default(registry().with(layer), workload);
}

/// A span is one line, with its duration, when it closes.
fn fmt(path: &Path, workload: fn()) {
    let layer = tracing_subscriber::fmt::layer()
        .with_ansi(false)
        .with_span_events(FmtSpan::CLOSE)
        .with_writer(buffered(path));
    with_default(registry().with(layer), workload);
}

fn chrome(path: &Path, workload: fn()) {
    let builder = tracing_chrome::ChromeLayerBuilder::new();
    let (layer, _flushes_on_drop) = builder.file(path).include_args(true).build();
    with_default(registry().with(layer), workload);
}

fn perfetto(path: &Path, workload: fn()) {
    let layer = tracing_perfetto::PerfettoLayer::new(buffered(path)).with_debug_annotations(true);
    with_default(registry().with(layer), workload);
}

fn time(contender: Contender, workload: fn()) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    once(|| contender(&folder.path().join("trace"), workload))
}

pub fn run() {
    for (interface, workload) in [("an event", events as fn()), ("a span", spans)] {
        // The layers take turns, so that a slow spell of the host meets them all.
        let mut our_least = f64::INFINITY;
        let mut their_least = [f64::INFINITY; PEERS.len()];
        for _ in 0..RUNS {
            our_least = our_least.min(time(ours, workload));
            for ((_, peer), least) in PEERS.into_iter().zip(&mut their_least) {
                *least = least.min(time(peer, workload));
            }
        }
        let interface = format!("`tsdl-tracing`, {interface}");
        let rows = Rows::per_event("server", CALLS as usize);
        for ((name, _), theirs) in PEERS.into_iter().zip(their_least) {
            rows.add(&interface, our_least, (name, theirs), Some(5.0));
        }
    }
}
