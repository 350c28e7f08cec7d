//! Writing to one recording from threads that come and go.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::thread;

use tsdl_trace::{Recording, Trace};

use super::{create, jobs, jobs_in, service, size_of_folder, start};

#[test]
fn threads_that_follow_each_other_share_a_file_and_keep_their_own_ids_and_names() {
    let (_parent, recording) = create(Recording::<service::Schema>::options());
    for job in 0..200 {
        thread::scope(|scope| {
            let named = thread::Builder::new().name(format!("worker-{job}-éé"));
            let work = || recording.write(&service::DbQuery { job }).unwrap();
            named.spawn_scoped(scope, work).unwrap().join().unwrap();
        });
    }
    let trace = Trace::open(recording.path()).unwrap();
    assert_eq!(trace.streams().len(), 1);
    assert!(size_of_folder(recording.path()) < 40_000);
    let mut thread_ids = BTreeSet::new();
    for (job, event) in trace.events().map(Result::unwrap).enumerate() {
        let packet = event.packet().context();
        let context = event.common_context();
        let process_id = packet.get("vpid").unwrap().as_u64().unwrap();
        assert_eq!(process_id, u64::from(std::process::id()));
        let name = packet.get("thread_name").unwrap().as_str().unwrap();
        assert_eq!(name, format!("worker-{job}-éé"));
        let short_name = context.get("procname").unwrap().as_str().unwrap();
        assert!(name.starts_with(short_name) && (11..=12).contains(&short_name.len()));
        thread_ids.insert(context.get("vtid").unwrap().as_u64().unwrap());
    }
    assert_eq!(thread_ids.len(), 200);
}

#[test]
fn a_thread_can_write_while_its_locals_are_dropped() {
    struct Farewell(Arc<Recording<jobs::Schema>>);
    impl Drop for Farewell {
        fn drop(&mut self) {
            self.0.write(&start(1)).unwrap();
        }
    }
    thread_local!(static FAREWELL: Cell<Option<Farewell>> = const { Cell::new(None) });

    let (parent, recording) = create(Recording::<jobs::Schema>::options());
    let recording = Arc::new(recording);
    let work = move || {
        FAREWELL.set(Some(Farewell(Arc::clone(&recording))));
        recording.write(&start(0)).unwrap();
    };
    thread::spawn(work).join().unwrap();
    assert_eq!(jobs_in(parent.path()), [0, 1]);
}
