//! Switching events on and off while a program records.

use tsdl_trace::Recording;

use super::{create, jobs, jobs_in, service, start};

#[test]
fn events_switch_by_pattern_and_by_level() {
    let (_parent, recording) = create(Recording::<service::Schema>::options());
    let write_all = |round: u64| {
        let job = 10 * round;
        recording.write(&service::DbQuery { job }).unwrap();
        recording.write(&service::DbError { job: job + 1 }).unwrap();
        recording.write(&service::Tick { job: job + 2 }).unwrap();
    };
    write_all(0);
    assert_eq!(recording.enable("db:*", false), 2);
    assert!(!recording.is_enabled::<_, service::DbError>());
    write_all(1);
    recording.set_log_level(4);
    recording.enable("db:*", true);
    write_all(2);
    recording.enable("tick", false);
    recording.set_log_level(None);
    write_all(3);
    assert_eq!(jobs_in(recording.path()), [0, 1, 2, 12, 21, 22, 30, 31]);
    assert_eq!(recording.enable("db", false), 0);
}

#[test]
fn a_switch_holds_for_writers_too() {
    let (_parent, recording) = create(Recording::<jobs::Schema>::options());
    let fields = jobs::PacketFields { tid: 1 };
    let mut writer = recording.writer::<jobs::Stream>(fields).unwrap();
    for job in 0..4 {
        recording.enable("job_start", job % 2 == 1);
        writer.write(&start(job)).unwrap();
    }
    assert_eq!(jobs_in(recording.path()), [1, 3]);
}
