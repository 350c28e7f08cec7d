//! Filters, exclusions, relative times and `tsdl schema`.

use std::path::Path;

use tempfile::TempDir;
use tsdl_tests::process::Run;
use tsdl_tests::{command, folder_with, repository};
use tsdl_trace::{Error, ErrorKind, Trace};

use crate::fixtures::{bare_trace, json, recording, samples, saved_forms, starter_trace};

const METADATA: &str = r#"
typealias integer { size = 8; } := u8;
trace { byte_order = le; };
stream {
    event.header := struct { u8 id; };
    event.context := struct {
        u8 number;
        enum : u8 { none, number, text } __app_db_user_tag;
        variant <__app_db_user_tag> { struct {} none; u8 number; string text; } __app_db_user;
    };
};
event { name = numbers; id = 0; context := struct { u8 own; }; fields := struct {
    integer { size = 8; signed = true; } small;
    integer { size = 64; } large;
    integer { size = 3; align = 1; } low;
    integer { size = 5; align = 1; signed = true; } high;
    integer { size = 16; byte_order = be; } port;
    floating_point { exp_dig = 8; mant_dig = 24; align = 8; } ratio;
    enum : u8 { idle, busy = 1 ... 5, late = 5 } state;
}; };
event { name = texts; id = 1; fields := struct {
    integer { size = 8; encoding = UTF8; } comm[4];
    string path;
    string other;
    u8 small;
    u8 len;
    struct { u8 id; u8 pair[2]; } users[len];
}; };
"#;

/// Two events of each class, numbered from 0 by their context.
fn mixed_trace() -> TempDir {
    let stream: [&[u8]; _] = [
        b"\0\x00\0\x07",
        b"\xff",
        &u64::MAX.to_le_bytes(),
        b"\xfd\x00\x50",
        &0.5f32.to_le_bytes(),
        b"\0",
        b"\0\x01\x01\x09\x08",
        b"\x05",
        &(1u64 << 40).to_le_bytes(),
        b"\x0a\x01\xbb",
        &f32::NAN.to_le_bytes(),
        b"\x05",
        b"\x01\x02\x02ann\0",
        b"ab\0x/a*b.log\0/a*b.log\0\x05\x02\x01\x02\x03\x04\x05\x06",
        b"\x01\x03\0",
        b"abcd/axb.txt\0\xff\"\\\0\x00\x00",
    ];
    folder_with(&[
        ("metadata", METADATA.as_bytes()),
        ("stream", &stream.concat()),
    ])
}

/// The numbers of the events that any of `filters` selects.
fn selected(trace: &Path, filters: &[&str]) -> Result<Vec<u64>, Error> {
    let options = filters
        .iter()
        .fold(Trace::options(), |options, filter| options.filter(*filter));
    let events = options.open(trace)?.events().map(Result::unwrap);
    let numbers = events.map(|event| {
        event
            .common_context()
            .get("number")
            .unwrap()
            .as_u64()
            .unwrap()
    });
    Ok(numbers.collect())
}

#[track_caller]
fn assert_selections(cases: &[(&str, &[u64])]) {
    let trace = mixed_trace();
    for &(filter, numbers) in cases {
        assert_eq!(
            selected(trace.path(), &[filter]).unwrap(),
            numbers,
            "{filter}"
        );
    }
}

#[test]
fn integers_are_signed_and_have_64_bits() {
    assert_selections(&[
        ("small == -1", &[0]),
        ("small == 0xffffffffffffffff", &[0]),
        ("small == 0xff", &[]),
        ("large == -1 && large < 0", &[0]),
        ("large == 1 << 40", &[1]),
        ("large >> 60 == 15", &[0]),
        ("low == 5 && high == -1", &[0]),
        ("low == 2 && high == 1", &[1]),
        ("port == 0120ul", &[0]),
        ("443 <= port", &[1]),
        ("~small == 0", &[0]),
        ("-small > 0", &[0]),
        ("!small", &[3]),
        ("small", &[0, 1, 2]),
    ]);
}

#[test]
fn floats_compare_as_in_c() {
    assert_selections(&[
        ("ratio == .5", &[0]),
        ("ratio < 1", &[0]),
        ("ratio != 5e-1f", &[1]),
        ("ratio >= 0 || ratio < 0", &[0]),
        ("-ratio == -0.5", &[0]),
        ("port > 80.5", &[1]),
    ]);
}

#[test]
fn bitwise_operators_bind_more_tightly_than_comparisons() {
    let all: &[u64] = &[0, 1, 2, 3];
    assert_selections(&[
        ("2 & 2 == 2", all),
        ("1 | 2 ^ 3 & 1 << 1 == 1", all),
        ("8 >> 1 >> 1 == 2", all),
        ("3 > 2 == 1", all),
        ("1 || 0 && 0", all),
        ("(1 || 0) && 0", &[]),
        ("!0 == 2", &[]),
        ("port & 0xf0 == 0x50 /* HTTP */", &[0]),
    ]);
}

#[test]
fn text_matches_patterns_and_other_text() {
    assert_selections(&[
        (r#"comm == "ab""#, &[2]),
        (r#"comm == "abcd""#, &[3]),
        (r#"comm == "ab*""#, &[2, 3]),
        (r#"comm == "*x""#, &[]),
        (r#"comm == "a?""#, &[]),
        (r#"path == "/a*b.*""#, &[2, 3]),
        (r#"path == "/a\*b.*""#, &[2]),
        (r#""*.log" != path"#, &[3]),
        (r#"other == "*\"\\""#, &[3]),
        ("comm == 'ab'", &[2]),
        ("path == other", &[2]),
        (r#"comm > "ab""#, &[3]),
        ("comm[1] == 98", &[2, 3]),
    ]);
}

#[test]
fn an_enumeration_is_its_integer_or_any_of_its_labels() {
    assert_selections(&[
        ("state >= 5", &[1]),
        (r#"state == "idle""#, &[0]),
        (r#"state == "busy" && state == "l*""#, &[1]),
        (r#"state != "late""#, &[0]),
    ]);
}

#[test]
fn contexts_members_and_elements_are_reached() {
    assert_selections(&[
        ("$ctx.number >= 2", &[2, 3]),
        ("$ctx.own == 8", &[1]),
        ("$app.db:user == 9", &[1]),
        (r#"$app.db:user == "a*""#, &[2]),
        ("$app.db:user.number != 0", &[1]),
        ("users[1].id == 4 && users[0].pair[1] == 3", &[2]),
        ("`len` == 0", &[3]),
    ]);
}

#[test]
fn optionals_booleans_and_wide_text_are_compared() {
    let byte = |kind| {
        format!(r#"{{"type":"fixed-length-{kind}","length":8,"byte-order":"little-endian"}}"#)
    };
    let (number, flag) = (byte("unsigned-integer"), byte("boolean"));
    let fragments = [
        r#"{"type":"preamble","version":2}"#.to_owned(),
        format!(
            r#"{{"type":"data-stream-class","event-record-common-context-field-class":
                {{"type":"structure","member-classes":[{{"name":"number","field-class":{number}}}]}}}}"#
        ),
        format!(
            r#"{{"type":"event-record-class","name":"e","payload-field-class":{{"type":"structure","member-classes":[
                {{"name":"has","field-class":{flag}}},
                {{"name":"user","field-class":{{"type":"optional","selector-field-location":{{"path":["has"]}},
                    "field-class":{{"type":"structure","member-classes":[{{"name":"id","field-class":{number}}}]}}}}}},
                {{"name":"wide","field-class":{{"type":"null-terminated-string","encoding":"utf-16le"}}}}]}}}}"#
        ),
    ];
    let metadata = fragments
        .map(|fragment| format!("\x1e{fragment}\n"))
        .concat();
    let stream = b"\0\x07\x09\xe9\0a\0\0\0\x01\0b\0\0\0";
    let trace = folder_with(&[("metadata", metadata.as_bytes()), ("stream", stream)]);
    for (filter, number) in [
        ("has == 1", 0),
        ("!has", 1),
        ("user.id != 0", 0),
        (r#"wide == "é*""#, 0),
    ] {
        assert_eq!(
            selected(trace.path(), &[filter]).unwrap(),
            [number],
            "{filter}"
        );
    }
}

#[test]
fn a_missing_field_or_a_failure_makes_the_whole_filter_false() {
    assert_selections(&[
        ("small == 5 || port == 80", &[0, 1]),
        ("!(port == 80)", &[1]),
        ("!(users[0].id == 9)", &[2]),
        ("users[0].id == 9 || 1", &[2]),
        ("len == 0 || users[0].id == 1", &[2, 3]),
        ("!(1 << small == 0)", &[1, 2, 3]),
        ("1 >> 64 == 0 || 1", &[]),
    ]);
    let trace = mixed_trace();
    assert_eq!(
        selected(trace.path(), &["port == 80", "len == 0"]).unwrap(),
        [0, 3]
    );
}

#[test]
fn a_filter_that_cannot_hold_is_refused_with_the_reason() {
    let trace = mixed_trace();
    let deep = "(".repeat(100_000);
    let long = "1".to_owned() + &" | 1".repeat(100_000);
    for (filter, words) in [
        ("prot == 80", "did you mean `port`?"),
        ("number == 1", "did you mean `$ctx.number`?"),
        ("$ctx.port == 1", "did you mean `port`?"),
        ("$ctx.numbr == 1", "did you mean `$ctx.number`?"),
        ("users.pair == 1", "did you mean `users[0].pair`?"),
        ("comm == postgres", "give it double quotes"),
        ("port == 80 || len == 0", "no event has all the fields"),
        ("comm == 1", "`comm` is text, where a number is needed"),
        (
            r#"port == "80""#,
            "`port` is an integer, where text is needed",
        ),
        (
            "ratio & 1",
            "`ratio` is a float, where an integer is needed",
        ),
        ("users == 1", "`users` is an array"),
        (r#"comm < "a*""#, "by `==` or `!=`"),
        (
            "port = 80",
            "at `= 80`: expected an operator\n = help: compare with `==`",
        ),
        ("port + 1 == 2", "no arithmetic"),
        (".vtid == 1", "single quotes"),
        ("port ==", "at its end"),
        ("", "expected a field"),
        ("(port", "expected `)`"),
        ("users[len]", "an index is a constant"),
        ("port == 18446744073709551616", "no number of up to 64 bits"),
        ("port == 09", "no number"),
        (r#"comm == "a"#, "has no end"),
        (r#"comm == "\n""#, "unknown escape"),
        (&deep, "nested over 100 deep"),
        (&long, "nested over 100 deep"),
    ] {
        let error = selected(trace.path(), &[filter]).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Selection(_)), "{error}");
        assert!(error.to_string().contains(words), "{filter:.80}: {error}");
    }
}

#[test]
fn no_text_makes_a_filter_panic() {
    let words = [
        "small",
        "users",
        "comm",
        "ratio",
        "state",
        "$app.db:user",
        "$",
        ".",
        "id",
        "[",
        "]",
        "0",
        "64",
        "-",
        "!",
        "~",
        "(",
        ")",
        "==",
        "<",
        "<<",
        "&",
        "&&",
        "||",
        "\"",
        "*",
        "\\",
        "é",
        "`",
        "1e",
        "/*",
        " ",
    ];
    let trace = mixed_trace();
    let mut random = fastrand::Rng::with_seed(7);
    let mut accepted = 0;
    for _ in 0..3000 {
        let len = random.usize(1..6);
        let filter: String = (0..len)
            .map(|_| words[random.usize(..words.len())])
            .collect();
        match selected(trace.path(), &[&filter]) {
            Ok(_) => accepted += 1,
            Err(error) => assert!(
                matches!(error.kind(), ErrorKind::Selection(_)),
                "{filter}: {error}"
            ),
        }
    }
    assert!(accepted > 50, "{accepted}");
}

/// A filter on `id` and `load`, and what it means.
struct RandomFilter {
    text: String,
    value: Box<dyn Fn(i64, i64) -> i64>,
}

fn random_filter(random: &mut fastrand::Rng, depth: u32) -> RandomFilter {
    type Operator = (&'static str, fn(i64, i64) -> i64);
    const OPERATORS: [Operator; 11] = [
        ("&", |a, b| a & b),
        ("|", |a, b| a | b),
        ("^", |a, b| a ^ b),
        ("==", |a, b| (a == b).into()),
        ("!=", |a, b| (a != b).into()),
        ("<", |a, b| (a < b).into()),
        ("<=", |a, b| (a <= b).into()),
        (">", |a, b| (a > b).into()),
        (">=", |a, b| (a >= b).into()),
        ("&&", |a, b| (a != 0 && b != 0).into()),
        ("||", |a, b| (a != 0 || b != 0).into()),
    ];
    if depth == 0 {
        let constant = random.i64(-5..100);
        let (text, value): (_, Box<dyn Fn(i64, i64) -> i64>) = match random.u8(..3) {
            0 => ("id".to_owned(), Box::new(|id, _| id)),
            1 => ("load".to_owned(), Box::new(|_, load| load)),
            _ => (constant.to_string(), Box::new(move |_, _| constant)),
        };
        return RandomFilter { text, value };
    }
    let (symbol, apply) = OPERATORS[random.usize(..OPERATORS.len())];
    let depths = [random.u32(..depth), random.u32(..depth)];
    let [left, right] = depths.map(|depth| random_filter(random, depth));
    RandomFilter {
        text: format!("({} {symbol} {})", left.text, right.text),
        value: Box::new(move |id, load| apply((left.value)(id, load), (right.value)(id, load))),
    }
}

#[test]
fn random_filters_select_what_they_say() {
    let ticks = |filter: &str| -> Vec<[i64; 2]> {
        let trace = Trace::options()
            .events(["app:tick"])
            .filter(filter)
            .open(recording())
            .unwrap();
        let events = trace.events().map(Result::unwrap);
        events
            .map(|event| {
                ["id", "load"].map(|name| event.payload().get(name).unwrap().as_i64().unwrap())
            })
            .collect()
    };
    let all = ticks("1");
    assert_eq!(all.len(), 109);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..150 {
        let filter = random_filter(&mut random, 4);
        let mut wanted = all.clone();
        wanted.retain(|&[id, load]| (filter.value)(id, load) != 0);
        assert_eq!(ticks(&filter.text), wanted, "{}", filter.text);
    }
}

#[test]
fn every_command_takes_a_filter() {
    let filter = r#"--filter=status == 500 && $ctx.cpu_id == 1 && $ctx.procname == "a*""#;
    let mut wanted = json(&tsdl!("print", "--format=json", recording()).text());
    wanted.retain(|event| {
        event["payload"]["status"] == 500 && event["packet_context"]["cpu_id"] == 1
    });
    assert!(!wanted.is_empty());
    assert_eq!(
        json(&tsdl!("print", "--format=json", recording(), filter).text()),
        wanted
    );
    assert!(
        tsdl!("stats", recording(), filter)
            .text()
            .starts_with(&format!("Events  {} in", wanted.len()))
    );

    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("copy");
    tsdl!("convert", recording(), filter, "--to=ctf", "-o", copy).text();
    assert_eq!(tsdl!("print", copy).text().lines().count(), wanted.len());
}

#[test]
fn a_selection_that_names_nothing_is_a_wrong_call() {
    for (options, words) in [
        (&["--filter=stats == 500"][..], "did you mean `status`?"),
        (
            &["--filter=status == 500", "--events=app:tick"],
            "`app:request` has it, and is not selected",
        ),
        (&["--exclude=app:tock"], "did you mean `app:tick`?"),
        (&["--exclude=app:*"], "every event is excluded"),
    ] {
        let outcome = tsdl!("print", recording()).args(options).outcome();
        assert_eq!((outcome.code, outcome.out.as_str()), (Some(2), ""));
        assert!(outcome.err.contains(words), "{}", outcome.err);
    }
}

#[test]
fn an_exclusion_wins() {
    let printed = tsdl!(
        "print",
        recording(),
        "--events=app:*t*",
        "--exclude=*:tick",
        "--exclude=*:b*"
    )
    .text();
    assert_eq!(printed.lines().count(), 107);
    assert!(printed.lines().all(|line| line.contains(" app:request: ")));
}

#[test]
fn a_thread_is_selected_beside_a_filter() {
    let by_context = tsdl!(
        "print",
        recording(),
        "--filter=$ctx.vtid == 28362 && status == 500"
    )
    .text();
    assert!(!by_context.is_empty());
    for tid in ["--tid=28362", "--tid=1,0x6eca"] {
        assert_eq!(
            tsdl!("print", recording(), tid, "--filter=status == 500").text(),
            by_context
        );
    }
}

/// The values of the samples that `options` select, which are their times in microseconds.
fn sample_values(trace: &TempDir, options: &[&str]) -> Vec<u64> {
    let events = json(
        &tsdl!("print", "--format=json", trace.path())
            .args(options)
            .text(),
    );
    events
        .iter()
        .map(|event| event["payload"]["value"].as_u64().unwrap())
        .collect()
}

#[test]
fn a_relative_time_counts_from_the_first_event_and_then_from_the_begin() {
    let trace = starter_trace(&[
        &samples([7000, 9000, 11_000]),
        &samples([6000, 8000, 10_000]),
    ]);
    assert_eq!(
        sample_values(&trace, &["--begin=+2ms", "--end=+1ms"]),
        [8000, 9000]
    );
    assert_eq!(sample_values(&trace, &["--end", "+1000us"]), [6000, 7000]);
    assert_eq!(
        sample_values(&trace, &["-b", "0.01", "-e", "+1"]),
        [10_000, 11_000]
    );
    assert_eq!(sample_values(&trace, &["-t", "[+0.004s,+0]"]), [10_000]);
    // The first event counts even if it is not selected.
    assert_eq!(
        sample_values(&trace, &["--filter=value > 7000", "--end=+2ms"]),
        [8000]
    );
}

#[test]
fn the_intersection_of_streams_is_the_time_that_all_cover() {
    let trace = starter_trace(&[&samples([1, 5, 6, 9]), &samples([4, 7, 12])]);
    assert_eq!(
        sample_values(&trace, &["--stream-intersection"]),
        [4, 5, 6, 7, 9]
    );
    assert_eq!(
        sample_values(&trace, &["--stream-intersection", "--end=+5us"]),
        [4, 5, 6]
    );

    let apart = starter_trace(&[&samples([1, 2]), &samples([3, 4])]);
    let outcome = tsdl!("print", apart.path(), "--stream-intersection").outcome();
    assert_eq!(outcome.code, Some(2));
    assert!(outcome.err.contains("no time in common"), "{}", outcome.err);
}

#[test]
fn the_schema_gives_the_names_for_filters_and_for_rust() {
    let trace = bare_trace(
        "app:Log In",
        "enum : u8 { no, yes = 1 ... 3 } type; u8 len; struct { string who; } users[len];",
        b"",
    );
    let wanted = "\
Trace trace-0, stream class 0

app:Log In (id 0, struct AppLogIn)
  type          unsigned 8-bit enumeration  type_: AppLogInType
                  \"no\" = 0
                  \"yes\" = 1 to 3
  len           unsigned 8-bit integer
";
    let printed = tsdl!("schema", trace.path()).text();
    assert!(printed.starts_with(wanted), "{printed}");
    assert!(printed.ends_with("  users[0].who  string\n"), "{printed}");
}

#[test]
fn every_field_in_the_schema_can_be_filtered_on() {
    let trace = mixed_trace();
    let printed = tsdl!("schema", trace.path()).text();
    let mut tested = 0;
    for line in printed
        .lines()
        .filter(|line| line.contains("-bit integer") && !line.contains("array"))
    {
        let name = line.split_whitespace().next().unwrap();
        let numbers = selected(trace.path(), &[&format!("{name} == {name}")]).unwrap();
        assert!(!numbers.is_empty(), "{name}");
        tested += 1;
    }
    assert_eq!(tested, 11, "{printed}");
}

#[test]
fn the_schema_takes_any_input_and_a_selection() {
    let printed = tsdl!("schema", recording(), "--events=*:tick").text();
    assert!(
        printed.contains("$ctx.procname") && printed.contains("load: i"),
        "{printed}"
    );
    assert!(!printed.contains("app:request"));
    let radio = repository("tests/generated/radio.tsdl");
    assert!(tsdl!("schema", radio).text().contains("struct "));
    let log = repository("examples/clock-rates/ftrace.txt");
    assert!(tsdl!("schema", log).text().contains("clock_set_rate"));
    assert!(tsdl!("schema", "--raw", log).text().contains("trace {"));
}

#[test]
fn raw_metadata_is_shown_even_if_it_is_invalid() {
    let text = "trace { /* unfinished */\n";
    for form in saved_forms(text) {
        let folder = folder_with(&[("metadata", &form)]);
        let printed = tsdl!("schema", "--raw", folder.path()).text();
        assert_eq!(printed.trim_end(), text.trim_end());
    }
    let unpacked = tsdl!("schema", "--raw", recording()).text();
    assert!(unpacked.starts_with("/* CTF 1.8 */") && !unpacked.contains('\0'));
}

#[test]
#[ignore = "needs LTTng"]
fn a_filter_selects_what_lttng_records_with_it() {
    let filters = [
        r#"status == 500 && path == "/static/*" || ms > 400.5"#,
        r#"path != "*s*s" && $ctx.procname == "ap*""#,
        "id & 3 == 1 && load >= 0x20",
        // LTTng 2.13 reads past the end of a sequence, against its manual, so these stay within it.
        "(id == 17 || id == 25) && sizes[2] >> 1 > 0100",
        "id == 27 && !(sizes[3] == 0)",
        "id < 20 || load < 50",
        "~id >> 60 == 15 && -id < -90",
    ];
    let folder = tempfile::tempdir().unwrap();
    let script = repository("tests/lttng/record-filtered");
    command!(script, folder.path()).args(filters).text();
    let payloads = |trace: &str, options: &[&str]| {
        let printed = tsdl!("print", "--format=json", folder.path().join(trace))
            .args(options)
            .text();
        Vec::from_iter(
            json(&printed)
                .into_iter()
                .map(|event| event["payload"].clone()),
        )
    };
    for (index, filter) in filters.iter().enumerate() {
        let recorded = payloads(&format!("{}", index + 1), &[]);
        assert!(!recorded.is_empty(), "{filter}");
        assert_eq!(payloads("0", &["--filter", filter]), recorded, "{filter}");
    }
}
