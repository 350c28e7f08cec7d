//! `fuzz-corpus seed FOLDER` writes valid input for each fuzz target.
//! `fuzz-corpus compile FOLDER` compiles the code of each metadata in it that is accepted.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;

use tsdl_codegen::Builder;
use tsdl_tests::driver::Compiler;
use tsdl_tests::random::RandomTrace;
use tsdl_tests::relay::{Relay, ScriptedTrace, Step};
use tsdl_tests::{entries, repository};
use tsdl_trace::{Input, Trace};

fn main() {
    match &Vec::from_iter(std::env::args().skip(1))[..] {
        [action, folder] if action == "seed" => seed(Path::new(folder)),
        [action, folder] if action == "compile" => compile(Path::new(folder)),
        _ => panic!("usage: fuzz-corpus seed|compile FOLDER"),
    }
}

fn seed(folder: &Path) {
    let read = |path| fs::read(repository(path)).unwrap();
    let mut count = 0;
    let mut add = |target: &str, bytes: &[u8]| {
        count += 1;
        fs::create_dir_all(folder.join(target)).unwrap();
        fs::write(folder.join(target).join(format!("seed-{count}")), bytes).unwrap();
    };
    for trace in (0..20).map(RandomTrace::new) {
        add("tsdl", trace.metadata.as_bytes());
        add(
            "interpreter",
            &[trace.metadata.as_bytes(), &[0], &trace.stream].concat(),
        );
    }
    for trace in (RandomTrace::FIRST_OF_CTF2..)
        .take(60)
        .map(RandomTrace::new)
    {
        // The target puts its own preamble first.
        let (_, fragments) = trace.metadata.split_once('\n').unwrap();
        add("ctf2", fragments.as_bytes());
        add(
            "interpreter",
            &[trace.metadata.as_bytes(), &[0], &trace.stream].concat(),
        );
    }
    for path in [
        "examples/clocks/metadata",
        "examples/server/metadata",
        "tests/compile/names.tsdl",
        "tests/bench/packed.tsdl",
    ] {
        add("tsdl", &read(path));
        add(
            "interpreter",
            &[
                read(path),
                vec![0],
                Vec::from_iter((0..200).map(|index| index % 3)),
            ]
            .concat(),
        );
    }
    add("packets", &read("examples/recording/metadata")[4..]);
    add("generated", &read("examples/recording/channel_0")[..4096]);
    add("live", &replies(RandomTrace::new(2)));
    add("ftrace", &read("examples/clock-rates/ftrace.txt"));
    add(
        "ftrace",
        b"<html><!-- BEGIN TRACE --><script class=\"trace-data\">\nCPU:1 [LOST 5 EVENTS]\n\
        sh-9 (9) [000] 2.5: sched_switch: a:9 [120] S ==> b:0 [120]\nsh-9 0d..3 2.6: tracing_mark_write: C|1|n|3\n\
        sh-9 [000] 27: bprint: f: mine: a={1 2} b=0x1f\n</script>",
    );
    let log = folder.join("cpel/seed-0");
    fs::create_dir_all(folder.join("cpel")).unwrap();
    let mut arguments =
        Vec::from(["tsdl", "convert", "--to=cpel", "--force", "-o"].map(OsString::from));
    arguments.push(log.into());
    arguments.push(repository("examples/clock-rates/trace").into());
    tsdl_cli::run(arguments);
}

/// All that a relay sends to a viewer of `trace`.
fn replies(trace: RandomTrace) -> Vec<u8> {
    let steps = [Step::Beacon(1), Step::Retry, Step::Packet(trace.stream, 2)].into();
    let traces = vec![ScriptedTrace {
        metadata: trace.metadata.into(),
        steps,
        ..ScriptedTrace::default()
    }];
    let relay_url = Relay {
        traces,
        ..Relay::default()
    }
    .start();
    let mut relay = TcpStream::connect(relay_url.split('/').nth(2).unwrap()).unwrap();
    // The viewer talks to a proxy, which keeps what it passes on.
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("net://{}/host/box/demo", proxy.local_addr().unwrap());
    std::thread::spawn(move || {
        Trace::options()
            .open_all([Input::Live(url.parse().unwrap())])
            .unwrap()
            .events()
            .count()
    });

    let (mut viewer, _) = proxy.accept().unwrap();
    let mut requests = viewer.try_clone().unwrap();
    let mut forward = relay.try_clone().unwrap();
    std::thread::spawn(move || {
        io::copy(&mut requests, &mut forward).and(forward.shutdown(std::net::Shutdown::Write))
    });
    let mut replies = Vec::new();
    let mut chunk = [0; 1 << 16];
    while let Ok(len @ 1..) = relay.read(&mut chunk) {
        viewer.write_all(&chunk[..len]).unwrap();
        replies.extend(&chunk[..len]);
    }
    replies
}

fn compile(folder: &Path) {
    let valid = Vec::from_iter(
        entries(&folder.join("tsdl"))
            .into_iter()
            .map(Builder::new)
            .filter(|builder| builder.build().is_ok()),
    );
    let compiler = Compiler::debug();
    for builders in valid.chunks(100) {
        compiler.check(builders.iter().cloned(), "2024");
    }
    println!("the code of {} valid inputs compiles", valid.len());
}
