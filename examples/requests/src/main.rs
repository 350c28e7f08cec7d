//! Finds the failed requests in a recording of `tests/lttng/app.c`: the one beside this example, or any other.

mod app {
    tsdl_macros::tsdl!("../recording/metadata");
}

fn main() -> Result<(), tsdl_trace::Error> {
    let folder = std::env::args()
        .nth(1)
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../recording").to_owned());
    let mut requests = 0;
    let mut failures = 0;

    for event in tsdl_trace::Trace::open(folder)?.typed::<app::Schema>()? {
        if let app::Payload::AppRequest(app::AppRequest {
            id,
            path,
            status,
            ms,
        }) = event?.payload()
        {
            requests += 1;
            if status == 500 {
                failures += 1;
                println!("request {id} for {path} failed after {ms} ms");
            }
        }
    }
    println!("{failures} of {requests} requests failed");
    Ok(())
}
