//! Live sessions, from a scripted relay and from LTTng's.

use std::fs;
use std::io::Write;
use std::time::Duration;

use tsdl_tests::lttng::{AS_CTF_1_8, Release};
use tsdl_tests::process::{Run, assert_lines};
use tsdl_tests::relay::{Relay, ScriptedTrace, Step};
use tsdl_tests::viewer::Viewer;
use tsdl_tests::{corpus, entries};
use tsdl_trace::{Input, Next, Trace, Warning};

use crate::fixtures::{SAMPLE_PACKET, app, samples, starter, starter_trace, values};

fn packet(times: &[u64]) -> Step {
    Step::Packet(samples(times.iter().copied()), times[times.len() - 1])
}

fn trace(created: u64, steps: impl IntoIterator<Item = Step>) -> ScriptedTrace {
    ScriptedTrace {
        created,
        metadata: starter::METADATA.into(),
        steps: steps.into_iter().collect(),
        ..ScriptedTrace::default()
    }
}

fn relay(traces: impl Into<Vec<ScriptedTrace>>) -> Relay {
    Relay {
        traces: traces.into(),
        ..Relay::default()
    }
}

fn attach(url: &str) -> Trace {
    Trace::options()
        .open_all([Input::Live(url.parse().unwrap())])
        .unwrap()
}

#[test]
fn order_holds_across_idle_and_new_streams_that_arrive_in_parts() {
    for part in [0, 1, 7] {
        let traces = [
            trace(
                0,
                [
                    packet(&[1, 5]),
                    Step::Retry,
                    Step::Beacon(10),
                    Step::Beacon(20),
                    packet(&[21, 30]),
                ],
            ),
            trace(
                0,
                [Step::Retry, Step::Retry, packet(&[2, 3]), packet(&[25])],
            ),
            ScriptedTrace {
                metadata: Vec::new(),
                ..trace(
                    10,
                    [Step::Metadata(starter::METADATA.into()), packet(&[12, 22])],
                )
            },
        ];
        let url = Relay {
            part,
            ..relay(traces)
        }
        .start();
        assert_eq!(
            values(attach(&url).events()),
            [1, 2, 3, 5, 12, 21, 22, 25, 30]
        );
    }
}

#[test]
fn a_relay_from_before_ctf_2_is_listed_and_read() {
    let old = || Relay {
        is_old: true,
        ..relay([trace(0, [packet(&[1, 2])])])
    };
    let sessions = tsdl_trace::live::sessions(&old().start().parse().unwrap()).unwrap();
    assert_eq!((&*sessions[0].host, &*sessions[0].name), ("box", "demo"));
    assert_eq!(values(attach(&old().start()).events()), [1, 2]);
}

#[test]
fn a_ctf_2_session_is_listed() {
    let url = Relay {
        is_ctf2: true,
        ..relay([])
    }
    .start();
    let listing = tsdl!("print", url.replace("/host/box/demo", "")).text();
    assert_eq!(listing, format!("{url} (timer 1000 us, 0 viewers)\n"));
}

#[test]
fn metadata_may_be_cut_anywhere() {
    for cut in (0..starter::METADATA.len()).step_by(37) {
        let (first, rest) = starter::METADATA.as_bytes().split_at(cut);
        let steps = [Step::Metadata(rest.into()), packet(&[4])];
        let url = relay([ScriptedTrace {
            metadata: first.into(),
            ..trace(0, steps)
        }])
        .start();
        let events = Vec::from_iter(
            attach(&url)
                .typed::<starter::Schema>()
                .unwrap()
                .map(Result::unwrap),
        );
        let payloads = Vec::from_iter(events.iter().map(|event| event.payload()));
        assert_eq!(
            payloads,
            [starter::Payload::Sample(starter::Sample {
                sensor: 1,
                value: 4
            })],
            "cut at {cut}"
        );
    }
}

#[test]
fn a_domain_that_is_enabled_after_attaching_is_read() {
    let first = trace(
        0,
        [
            packet(&[1]),
            Step::Beacon(10),
            Step::Beacon(20),
            packet(&[30]),
        ],
    );
    let second = ScriptedTrace {
        is_in_second_domain: true,
        ..trace(10, [packet(&[12, 25])])
    };
    assert_eq!(
        values(attach(&relay([first, second]).start()).events()),
        [1, 12, 25, 30]
    );
}

#[test]
fn a_failure_to_give_new_streams_is_no_clean_end() {
    let url = Relay {
        fails_to_announce: true,
        ..relay([trace(0, [packet(&[1])])])
    }
    .start();
    assert_eq!(
        tsdl!("print", url)
            .refusal(&["new streams"])
            .out
            .lines()
            .count(),
        1
    );
}

#[test]
fn a_session_that_ends_before_it_offers_a_stream_is_a_warning() {
    let mut events = attach(&relay([]).start()).events();
    assert_eq!(events.by_ref().count(), 0);
    assert_eq!(events.warnings(), [Warning::NoLiveStreams]);
}

#[test]
fn a_stream_has_the_id_of_its_packets() {
    let stream = fs::read(crate::fixtures::recording().join("channel_0")).unwrap();
    let scripted = ScriptedTrace {
        metadata: app::METADATA.into(),
        ..trace(0, [Step::Packet(stream, 0)])
    };
    let event = attach(&relay([scripted]).start())
        .events()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(
        (event.stream().name(), event.stream().id()),
        ("stream-1", 0)
    );
}

#[test]
fn an_idle_session_times_out() {
    let url = relay([trace(0, std::iter::repeat_n(Step::Retry, 10_000))]).start();
    assert!(matches!(
        attach(&url)
            .events()
            .next_timeout(Duration::from_millis(20)),
        Next::TimedOut
    ));
}

#[test]
fn a_wrong_name_or_a_taken_session_is_an_error() {
    tsdl!("print", relay([]).start().replace("demo", "dmeo")).refusal(&["dmeo", "host/box/demo"]);
    tsdl!(
        "print",
        Relay {
            is_taken: true,
            ..relay([])
        }
        .start()
    )
    .refusal(&["another viewer"]);
    assert!(
        tsdl!("print", relay([]).start().replace("/host/box/demo", ""))
            .text()
            .contains("host/box/demo")
    );
}

#[test]
fn events_are_printed_before_the_relays_failure() {
    for (reply, word) in [
        (vec![], "closed"),
        (vec![0; 20], "closed"),
        (vec![0xff; 64], "malformed"),
    ] {
        let url = relay([trace(0, [packet(&[1, 2]), Step::Raw(reply)])]).start();
        assert_eq!(tsdl!("print", url).refusal(&[word]).out.lines().count(), 2);
    }
}

#[test]
#[cfg(unix)]
fn output_is_prompt_and_an_interrupt_ends_cleanly() {
    let steps = [packet(&[1])]
        .into_iter()
        .chain(std::iter::repeat_n(Step::Retry, 10_000));
    let mut viewer = Viewer::start(tsdl!("print", relay([trace(0, steps)]).start()));
    assert!(viewer.lines(1)[0].contains("value = 1"));
    viewer.signal("INT");
    assert_eq!(viewer.finish(), (vec![], Some(0)));
}

#[test]
#[cfg(unix)]
fn a_followed_folder_is_printed_as_it_grows() {
    let folder = starter_trace(&[]);
    let bytes = samples(1..=6);
    let mut viewer = Viewer::start(tsdl!("print", "--follow", folder.path()));
    let mut file = fs::File::create(folder.path().join("stream")).unwrap();
    let mut printed = Vec::new();
    for (part, events) in [
        (&bytes[..SAMPLE_PACKET + 5], 4),
        (&bytes[SAMPLE_PACKET + 5..], 2),
    ] {
        file.write_all(part).unwrap();
        printed.extend(viewer.lines(events));
    }
    viewer.signal("INT");
    assert_eq!(viewer.finish(), (vec![], Some(0)));
    assert_lines(
        "followed",
        &printed.join("\n"),
        &tsdl!("print", folder.path()).text(),
    );
}

#[test]
#[ignore = "needs the corpus"]
fn a_trace_that_appears_while_another_is_idle_is_in_order() {
    let script: serde_json::Value =
        serde_json::from_slice(&fs::read(corpus("live/new-streams.json")).unwrap()).unwrap();
    let traces = script[0]["traces"]
        .as_array()
        .unwrap()
        .iter()
        .map(|scripted| {
            let folder = corpus("live/new-streams").join(scripted["path"].as_str().unwrap());
            let index = entries(&folder.join("index")).remove(0);
            let name = index.file_stem().unwrap().to_str().unwrap();
            let (stream, index) = (
                fs::read(folder.join(name)).unwrap(),
                fs::read(&index).unwrap(),
            );
            let packets = index[16..].chunks(56).map(|entry| {
                let [offset, bits, end] =
                    [0, 8, 32].map(|at| u64::from_be_bytes(entry[at..at + 8].try_into().unwrap()));
                Step::Packet(stream[offset as usize..][..bits as usize / 8].to_vec(), end)
            });
            let beacons = scripted["beacons"][name].as_array().into_iter().flatten();
            ScriptedTrace {
                created: scripted["creation-timestamp"].as_u64().unwrap(),
                metadata: fs::read(folder.join("metadata")).unwrap(),
                steps: packets
                    .chain(beacons.map(|time| Step::Beacon(time.as_u64().unwrap())))
                    .collect(),
                ..ScriptedTrace::default()
            }
        });
    let printed = tsdl!(
        "print",
        "--format=details",
        relay(Vec::from_iter(traces)).start()
    )
    .text();
    assert_eq!(
        printed,
        fs::read_to_string(corpus("live/new-streams.expected.txt")).unwrap()
    );
}

#[test]
#[ignore = "needs LTTng"]
fn a_million_events_arrive_as_the_relay_stores_them() {
    assert_arrive_as_stored(Release::New, &[]);
}

#[test]
#[ignore = "needs LTTng"]
fn a_new_relay_serves_ctf_1_8() {
    assert_arrive_as_stored(Release::New, &[AS_CTF_1_8]);
}

#[test]
#[ignore = "needs LTTng"]
fn an_old_relay_is_served() {
    assert_arrive_as_stored(Release::Old, &[]);
}

/// Asserts that code generated from CTF 1.8 finds the same million events in a session and in the relay's folder.
fn assert_arrive_as_stored(release: Release, settings: &[(&str, &str)]) {
    let lines = |trace: Trace| -> String {
        let events = trace.typed::<app::Schema>().unwrap().map(Result::unwrap);
        let mut events = Vec::from_iter(events.map(|event| {
            (
                event.time(),
                format!("{} {:?}", event.dynamic().stream().id(), event.payload()),
            )
        }));
        assert!(events.is_sorted_by_key(|event| event.0));
        events.sort();
        events.iter().map(|event| format!("{event:?}\n")).collect()
    };
    let stored = tempfile::tempdir().unwrap();
    let mut session = release.live(
        stored.path(),
        &["--tracefile-size=4M", "--tracefile-count=1000"],
        settings,
    );
    let trace = attach(&session.address);
    let viewer = std::thread::spawn(move || lines(trace));
    for order in [
        "app 2 200000",
        "app 1 100000",
        "app 2 250000",
        "lttng destroy",
    ] {
        session.order(order);
    }
    let live = viewer.join().unwrap();
    session.order("save");
    assert_eq!(live.lines().count(), 1_000_000);
    assert_lines(
        "live and stored",
        &live,
        &lines(Trace::open(&stored).unwrap()),
    );
}

#[test]
#[ignore = "needs LTTng"]
fn buffers_of_each_process_come_with_a_warning_that_streams_may_be_missed() {
    for release in Release::ALL {
        let stored = tempfile::tempdir().unwrap();
        let mut session = release.live(stored.path(), &["--buffers-pid"], &[]);
        let trace = attach(&session.address);
        let viewer = std::thread::spawn(move || {
            let mut events = trace.events();
            (
                events.by_ref().map(Result::unwrap).count(),
                format!("{:?}", events.warnings()),
            )
        });
        for order in [
            "app 1 10 1",
            "app 1 10",
            "app 1 10",
            "app 1 10 1",
            "lttng destroy",
        ] {
            session.order(order);
        }
        let (count, warnings) = viewer.join().unwrap();
        assert!(
            count >= 10 && warnings.contains("Process"),
            "{release:?}: {count} events; {warnings}"
        );
    }
}

#[test]
#[ignore = "needs LTTng"]
fn earlier_events_are_printed_only_from_the_start() {
    for (release, options, earlier) in [
        (Release::Old, &[][..], 0),
        (Release::Old, &["--from-start"], 30),
        (Release::New, &[], 0),
        (Release::New, &["--from-start"], 30),
    ] {
        let stored = tempfile::tempdir().unwrap();
        let mut session = release.live(stored.path(), &[], &[]);
        for order in ["app 1 30", "lttng stop", "lttng start"] {
            session.order(order);
        }
        let viewer = Viewer::start(tsdl!("print", session.address).args(options));
        let is_viewed = || {
            tsdl_trace::live::sessions(&session.address.parse().unwrap()).unwrap()[0].viewers == 1
        };
        assert!((0..2000).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            is_viewed()
        }));
        session.order("app 1 5");
        session.order("lttng destroy");
        let (lines, status) = viewer.finish();
        assert_eq!((lines.len(), status), (earlier + 5, Some(0)));
    }
}
