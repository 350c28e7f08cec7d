//! Files as people send them: compressed, within the kernel's log, large, or in another format.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use tsdl_tests::folder_with;
use tsdl_tests::process::Run;

use super::{LOG, print};
use crate::fixtures::json;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstandard(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

fn atrace(bytes: &[u8]) -> Vec<u8> {
    let heading = b"capturing trace... done\nTRACE:\n".to_vec();
    let mut encoder = ZlibEncoder::new(heading, Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A log whose events count from 0, each with a long text.
fn counting_log(count: u64) -> String {
    let text = "x".repeat(300);
    String::from_iter((0..count).map(|n| format!("a-1 [000] {n}: e: n={n} text={text}\n")))
}

#[test]
fn a_compressed_log_reads_as_it_is() {
    let plain = print(LOG.as_bytes());
    let (first, second) = LOG.as_bytes().split_at(100);
    for log in [
        [gzip(first), gzip(second)].concat(),
        [zstandard(first), zstandard(second)].concat(),
        atrace(LOG.as_bytes()),
        gzip(&atrace(LOG.as_bytes())),
    ] {
        assert_eq!(print(&log), plain);
    }
}

#[test]
fn a_compressed_log_that_is_cut_off_gives_its_whole_events_and_an_error() {
    let log = counting_log(2000);
    for compress in [gzip, zstandard, atrace] {
        let bytes = compress(log.as_bytes());
        let folder = folder_with(&[("log", &bytes[..bytes.len() * 3 / 4])]);
        let outcome = tsdl!("print", "--format=json", folder.path().join("log")).outcome();
        assert_eq!(outcome.code, Some(1));
        assert!(
            outcome.err.contains("nothing after line"),
            "{}",
            outcome.err
        );
        let events = json(&outcome.out);
        assert!(events.len() > 1000, "{}", events.len());
        assert_eq!(
            events.last().unwrap()["payload"]["text"]
                .as_str()
                .unwrap()
                .len(),
            300
        );
    }
}

#[test]
fn another_format_is_named_with_the_command_that_converts_it() {
    let mut archive = vec![0; 512];
    archive[257..263].copy_from_slice(b"ustar\0");
    archive.extend(LOG.as_bytes());
    let perf_script = b"  Web Content    41 [000]    10.000100: sched:sched_waking: comm=a pid=4\n";
    let cases: [(&[u8], [&str; 2]); 7] = [
        (&archive, ["tar archive", "tar -xf input"]),
        (&gzip(&archive), ["tar archive", "tar -xf input"]),
        (b"PK\x03\x04\x14\0", ["zip archive", "unzip input"]),
        (b"\x17\x08\x44tracing6\0", ["trace.dat", "trace-cmd report"]),
        (
            b"PERFILE2\x68\0",
            ["perf.data", "perf data convert --to-ctf"],
        ),
        (perf_script, ["perf script", "perf data convert --to-ctf"]),
        (b"elog v0\0\0\0\x10", ["elog", "c2cpel"]),
    ];
    for (bytes, wanted) in cases {
        let folder = folder_with(&[("input", bytes)]);
        for command in ["print", "check"] {
            tsdl!(command, "input")
                .current_dir(&folder)
                .refusal(&wanted);
        }
    }
}

#[test]
fn a_dump_is_found_among_the_kernels_other_messages() {
    let boot = "[    0.100000] usb 1-1: new device\n".repeat(3000);
    let dump = "\
[   52.100000] Dumping ftrace buffer:
[   52.100010] ---------------------------------
[   52.100020]     demo-41        0d..2. 51000100us : <stack trace>
[   52.100021]  => schedule
[   52.100030]   <idle>-0         1d..2. 51000200us+: cpu_idle: state=1 cpu_id=1
[   52.100040] ---------------------------------
[   52.100050] Kernel panic - not syncing
";
    let printed = print(format!("{boot}{dump}").as_bytes());
    assert_eq!(printed.messages, "");
    let events = printed
        .events
        .iter()
        .map(|event| format!("{} {}", event["time_ns"], event["payload"]));
    assert_eq!(
        Vec::from_iter(events),
        [
            r#"51000100000 {"frames_length":1,"frames":["schedule"]}"#,
            r#"51000200000 {"state":1,"cpu_id":1}"#
        ]
    );
    let folder = folder_with(&[("log", boot.as_bytes())]);
    tsdl!("print", folder.path().join("log")).refusal(&["holds no dump"]);
}

#[test]
fn a_log_that_outgrows_memory_keeps_every_event_also_as_cpel() {
    let count = 40_000;
    let folder = folder_with(&[("log", counting_log(count).as_bytes())]);
    tsdl!("convert", "log", "--to=cpel", "-o", "log.cpel")
        .current_dir(&folder)
        .text();
    let printed = tsdl!("print", "log.cpel").current_dir(&folder).text();
    assert_eq!(printed.lines().count() as u64, count);
    for (n, line) in printed.lines().enumerate() {
        assert!(line.contains(&format!("n = {n},")), "{line}");
    }
}
