//! What the expressions of filters mean.

use tsdl_tests::process::Run;
use tsdl_tests::{command, folder_with, repository};
use tsdl_trace::{ErrorKind, Trace};

use super::{mixed_trace, selected};
use crate::fixtures::{json, recording};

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

#[test]
fn a_field_is_found_after_strings_and_padding() {
    let metadata = "typealias integer { size = 8; } := u8; typealias integer { size = 32; align = 32; } := u32;
        trace { byte_order = le; }; stream { event.context := struct { u8 number; }; };
        event { name = e; fields := struct {
            u8 first; string a; u8 near; u32 far; string b; struct { string c; u8 last; } inner;
        }; };";
    let mut stream = Vec::new();
    for number in 0..9u8 {
        let text = ["x".repeat(number.into()).as_bytes(), b"\0"].concat();
        let pad = |stream: &mut Vec<u8>| stream.resize(stream.len().next_multiple_of(4), 0xee);
        stream.push(number);
        pad(&mut stream);
        stream.extend([&[9], &text[..], &[number + 10]].concat());
        pad(&mut stream);
        stream.extend([&[number + 20, 0, 0, 0], &text[..], &text, &[number + 30]].concat());
    }
    let trace = folder_with(&[("metadata", metadata.as_bytes()), ("stream", &stream)]);
    for number in 0..9 {
        let text = "x".repeat(number as usize);
        for filter in [
            format!("near == {}", number + 10),
            format!("far & 0xff == {}", number + 20),
            format!(r#"b == "{text}""#),
            format!(r#"inner.c == "{text}" && inner.last == {}"#, number + 30),
        ] {
            assert_eq!(
                selected(trace.path(), &[&filter]).unwrap(),
                [number],
                "{filter}"
            );
        }
    }
}
