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

/// Asserts the payload of each `EVENT: PAYLOAD`, in one log.
#[track_caller]
fn assert_payloads(cases: &[(&str, &str)]) {
    let (events, wanted): (Vec<_>, Vec<_>) = cases.iter().copied().unzip();
    assert_eq!(payloads(&events), wanted);
}

#[test]
fn digits_of_a_doubtful_base_stay_text() {
    assert_payloads(&[
        (
            "vendor: addr=1000 flags=1 len=10",
            r#"{"addr":"1000","flags":1,"len":10}"#,
        ),
        (
            "ext4_update_sb: dev 8,1 fsblk 1 flags 10",
            r#"{"dev":"8,1","fsblk":1,"flags":10}"#,
        ),
        (
            "ipi_send_cpumask: cpumask=10 callback=0x10",
            r#"{"cpumask":"10","callback":16}"#,
        ),
        (
            "kfree: call_site=80123456 ptr=    (null)",
            r#"{"call_site":"80123456","ptr":0}"#,
        ),
        (
            "workqueue_queue_work: workqueue=89006300",
            r#"{"workqueue":"89006300"}"#,
        ),
        (
            "console: found, idVendor=1234",
            r#"{"text":"found, idVendor=1234"}"#,
        ),
    ]);
}

#[test]
fn a_word_of_8_or_16_digits_shows_its_base_by_a_letter_or_a_leading_zero() {
    assert_payloads(&[
        (
            "read: value=00001000 at=8000000000001000 name=00000010",
            r#"{"value":4096,"at":9223372036854779904,"name":"00000010"}"#,
        ),
        (
            "read: value=10000000 at=ffff000000000000 name=00000011",
            r#"{"value":268435456,"at":18446462598732840960,"name":"00000011"}"#,
        ),
        ("load: cpus=00000002", r#"{"cpus":"00000002"}"#),
        // Beside such a word, or under a key like these, as many digits are in doubt.
        (
            "write: to=0000a000 value=80001000 len=10",
            r#"{"to":40960,"value":"80001000","len":10}"#,
        ),
        (
            "copy: dst_addr=80001000 irq_mask0=10000000 rate=19200000",
            r#"{"dst_addr":"80001000","irq_mask0":"10000000","rate":19200000}"#,
        ),
    ]);
}

#[test]
fn a_raw_report_may_print_hexadecimal_fields_in_decimal() {
    assert_payloads(&[
        (
            "task_newtask:          pid=12 comm=a clone_flags=18874368 oom_score_adj=0",
            r#"{"pid":12,"comm":"a","clone_flags":"18874368","oom_score_adj":0}"#,
        ),
        (
            "signal_deliver:        sa_handler=0x10 sa_flags=1c",
            r#"{"sa_handler":16,"sa_flags":28}"#,
        ),
        (
            "mm_filemap_add_to_page_cache:  i_ino=20 index=20",
            r#"{"i_ino":"20","index":20}"#,
        ),
        // This has the padding of the default report.
        ("sched_skip_vma_numa:  vm_start=10", r#"{"vm_start":16}"#),
    ]);
}

#[test]
fn a_name_that_looks_like_pairs_stays_whole() {
    assert_payloads(&[
        (
            "sched_process_exec: filename=/a b=c pid=1 old_pid=1",
            r#"{"filename":"/a b=c","pid":1,"old_pid":1}"#,
        ),
        (
            "sched_process_exit: comm=a pid=3  pid=12 prio=120",
            r#"{"comm":"a pid=3 ","pid":12,"prio":120}"#,
        ),
        ("block_unplug: [a=b] 1] 2", r#"{"comm":"a=b] 1","nr_rq":2}"#),
    ]);
}

#[test]
fn payloads_without_equals_signs_have_fields() {
    assert_payloads(&[
        (
            "block_rq_issue: 8,0 WS 4096 () 100 + 8 be,0,4 [dd]",
            r#"{"dev":"8,0","rwbs":"WS","bytes":4096,"cmd":"","sector":100,"nr_sector":8,"ioprio":"be,0,4","comm":"dd"}"#,
        ),
        (
            "block_rq_complete: 8,0 WS (12 00) 100 + 8 [-5]",
            r#"{"dev":"8,0","rwbs":"WS","cmd":"12 00","sector":100,"nr_sector":8,"error":-5}"#,
        ),
        (
            "workqueue_execute_start: work struct 00000010: function f [mod]",
            r#"{"work_struct":16,"function":"f [mod]"}"#,
        ),
        (
            "ext4_free_blocks: dev 8,1 ino 12 mode 0644 block 9 count 1 flags ",
            r#"{"dev":"8,1","ino":12,"mode":420,"block":9,"count":1,"flags":""}"#,
        ),
        (
            "mm_filemap_add_to_page_cache: dev 8:1 ino 12 pfn=0x10 ofs=0 order=0",
            r#"{"dev":"8:1","ino":18,"pfn":16,"ofs":0,"order":0}"#,
        ),
        (
            "io_uring_short_write: ring 10, fpos 1, wanted 2, got 3",
            r#"{"ring":16,"fpos":1,"wanted":2,"got":3}"#,
        ),
        (
            "nvme: cmd=(read slba=8, len=7) result=(host=OK)",
            r#"{"cmd":"read","slba":8,"len":7,"result":"","host":"OK"}"#,
        ),
    ]);
}

#[test]
fn a_message_keeps_lines_that_look_quoted() {
    assert_payloads(&[("bprint: f: a\n> b", r#"{"text":"f: a\n> b"}"#)]);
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
