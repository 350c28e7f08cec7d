//! The types and the values of fields.

use super::print;

/// The payload of each of these `EVENT: PAYLOAD`s, in one log.
fn payloads(events: &[&str]) -> Vec<String> {
    let lines = events
        .iter()
        .map(|event| format!("a-1 [000] 1.0: {event}\n"));
    let printed = print(String::from_iter(lines).as_bytes());
    assert_eq!(printed.messages, "");
    Vec::from_iter(
        printed
            .events
            .iter()
            .map(|event| event["payload"].to_string()),
    )
}

#[test]
fn a_column_has_one_type_and_loses_nothing() {
    assert_eq!(
        payloads(&[
            "e: t=5 [ms] v=1.25 n=007 l={1 2}",
            "e: t=900 [us] v=-2 n=3 l={}"
        ]),
        [
            r#"{"t":"5 [ms]","v":1.25,"n":"007","l_length":2,"l":[1,2]}"#,
            r#"{"t":"900 [us]","v":-2.0,"n":"3","l_length":0,"l":[]}"#,
        ]
    );
    assert_eq!(
        payloads(&[
            "e: a=0.5 b=-1",
            "e: a=9007199254740993 b=18446744073709551615"
        ]),
        [
            r#"{"a":"0.5","b":"-1"}"#,
            r#"{"a":"9007199254740993","b":"18446744073709551615"}"#
        ]
    );
}

#[test]
fn bare_hexadecimal_is_told_by_the_kernels_format_or_by_a_probes_other_lines() {
    assert_eq!(
        payloads(&[
            "task_newtask: pid=10 comm=a clone_flags=100 oom_score_adj=0",
            "old: (f+0x0/0x9) dfd=3 flags=10",
            "old: (f+0x0/0x9) dfd=ff flags=0",
            r#"new: (f+0x0/0x9) op="add" n=10 name=0x10"#,
        ]),
        [
            r#"{"pid":10,"comm":"a","clone_flags":256,"oom_score_adj":0}"#,
            r#"{"location":"f+0x0/0x9","dfd":3,"flags":16}"#,
            r#"{"location":"f+0x0/0x9","dfd":255,"flags":0}"#,
            r#"{"location":"f+0x0/0x9","op":"add","n":10,"name":16}"#,
        ]
    );
}

#[test]
fn a_stack_is_one_event_in_every_form() {
    assert_eq!(
        payloads(&[
            "<stack trace>\n => a\n\n => b",
            "kernel_stack:   <stack trace >\n=> c (ffff12)",
            "<user stack trace>\n =>  <00007f>",
            "block_lat: pid=2 stack=STACK:\n=> d+0x1/0x2",
        ]),
        [
            r#"{"frames_length":2,"frames":["a","b"]}"#,
            r#"{"frames_length":1,"frames":["c (ffff12)"]}"#,
            r#"{"frames_length":1,"frames":["<00007f>"]}"#,
            r#"{"pid":2,"stack_length":1,"stack":["d+0x1/0x2"]}"#,
        ]
    );
}

#[test]
fn random_pairs_come_back_whatever_separates_them() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut lines = Vec::new();
    let mut wanted = Vec::new();
    for _ in 0..300 {
        let (signed, word, float) = (rng.i64(..), rng.u64(..), f64::from(rng.i16(..)) + 0.25);
        let text = ["two words", "a=b c", "x, y", ""][rng.usize(..4)];
        let pairs = [
            format!("s={signed}"),
            format!("w={word:#x}"),
            format!("t=\"{text}\""),
            format!("f={float}"),
        ];
        lines.push(format!(
            "e: {}",
            pairs.join([" ", ", ", ",", "; ", "  "][rng.usize(..5)])
        ));
        wanted.push(serde_json::json!({"s": signed, "w": word, "t": text, "f": float}).to_string());
    }
    assert_eq!(
        payloads(&Vec::from_iter(lines.iter().map(String::as_str))),
        wanted
    );
}

#[test]
fn beyond_the_most_classes_a_line_is_kept_as_text() {
    let lines = Vec::from_iter((0..10_002).map(|number| format!("e{number}: a=1")));
    let payloads = payloads(&Vec::from_iter(lines.iter().map(String::as_str)));
    assert_eq!(payloads[9_999], r#"{"a":1}"#);
    assert_eq!(payloads[10_001], r#"{"event":"e10001","text":"a=1"}"#);
}
