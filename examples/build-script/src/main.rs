//! Adds up the batches in one stream, where its bytes lie: no copy and no allocation.

mod app {
    include!(concat!(env!("OUT_DIR"), "/metadata.rs"));
}

static STREAM: &[u8] = include_bytes!("../../recording/channel_0");

fn main() -> Result<(), tsdl_runtime::ReadError> {
    let mut batches = 0;
    let mut bytes = 0;
    for event in app::Reader::new(STREAM) {
        if let app::Payload::AppBatch(batch) = event?.payload() {
            batches += 1;
            bytes += batch.sizes.iter().map(u64::from).sum::<u64>();
        }
    }
    println!("{batches} batches held {bytes} bytes");
    Ok(())
}
