//! Traces whose clocks are unrelated, and the options that line them up.

use tempfile::TempDir;
use tsdl_tests::folder_with;
use tsdl_tests::process::Run;

use crate::fixtures::{json, samples, starter};

/// The traces `a`, with samples at 1 and 3 s, and `b`, with one at 2 s. Their clocks have these attributes.
fn two_traces(clocks: [&str; 2]) -> TempDir {
    let [a, b] =
        clocks.map(|attributes| starter::METADATA.replace("absolute = false;", attributes));
    let a_stream = samples([1_000_000, 3_000_000]);
    let b_stream = samples([2_000_000]);
    folder_with(&[
        ("a/metadata", a.as_bytes()),
        ("a/s", &a_stream),
        ("b/metadata", b.as_bytes()),
        ("b/s", &b_stream),
    ])
}

/// The time of each event in milliseconds.
fn times(folder: &TempDir, arguments: &[&str]) -> Vec<i64> {
    let printed = tsdl!("print", "--format=json")
        .args(arguments)
        .current_dir(folder)
        .text();
    json(&printed)
        .iter()
        .map(|event| event["time_ns"].as_i64().unwrap() / 1_000_000)
        .collect()
}

#[test]
fn only_clocks_with_the_same_origin_are_merged() {
    let one = r#"uuid = "11111111-1111-1111-1111-111111111111";"#;
    let other = r#"uuid = "22222222-2222-2222-2222-222222222222";"#;
    for clocks in [[one, one], ["absolute = true;"; 2]] {
        assert_eq!(
            times(&two_traces(clocks), &["."]),
            [1000, 2000, 3000],
            "{clocks:?}"
        );
    }
    for clocks in [["", ""], [one, other], [one, ""], ["", "absolute = true;"]] {
        assert_eq!(
            times(&two_traces(clocks), &["."]),
            [1000, 3000, 2000],
            "{clocks:?}"
        );
    }
    assert_eq!(
        times(&two_traces(["", ""]), &["b", "a"]),
        [2000, 1000, 3000]
    );
}

#[test]
fn unrelated_traces_have_no_delta_between_them_and_a_span_each() {
    let folder = two_traces(["", ""]);
    let printed = tsdl!("print", folder.path()).outcome();
    assert_eq!(
        (printed.code, printed.out.matches("(+?.?????????)").count()),
        (Some(0), 2)
    );
    assert!(
        printed.err.lines().count() == 1 && printed.err.contains("unrelated"),
        "{}",
        printed.err
    );
    let stats = tsdl!("stats", folder.path()).text();
    assert_eq!(
        Vec::from_iter(stats.lines().filter(|line| line.starts_with("Span"))),
        ["Span    2.000000000 s", "Span    0.000000000 s"]
    );
}

#[test]
fn options_line_traces_up() {
    let folder = two_traces(["", ""]);
    assert_eq!(
        times(&folder, &[".", "--clock-force-correlate"]),
        [1000, 2000, 3000]
    );
    assert_eq!(
        times(&folder, &[".", "--clock-offset", "b=-1.5"]),
        [500, 1000, 3000]
    );
    assert_eq!(
        times(&folder, &["a", "b", "--clock-offset-ns", "a=2000000"]),
        [1002, 2000, 3002]
    );
    assert_eq!(
        times(
            &folder,
            &[".", "--clock-offset", "10", "--clock-offset-ns", "-1000000"]
        ),
        [10_999, 12_999, 11_999]
    );
    assert_eq!(
        tsdl!("print", "a", "--clock-offset=b=1")
            .current_dir(&folder)
            .outcome()
            .code,
        Some(2)
    );

    tsdl!(
        "convert",
        "a",
        "b",
        "--clock-offset=b=-1.5",
        "--to=ctf",
        "-o",
        "copy"
    )
    .current_dir(&folder)
    .text();
    assert_eq!(times(&folder, &["copy"]), [500, 1000, 3000]);
}

#[test]
fn cpel_puts_unrelated_traces_one_after_the_other() {
    let folder = two_traces(["", ""]);
    tsdl!("convert", "a", "b", "--to=cpel", "-o", "cpel")
        .current_dir(&folder)
        .text();
    assert_eq!(times(&folder, &["cpel"]), [0, 2000, 3000]);
}
