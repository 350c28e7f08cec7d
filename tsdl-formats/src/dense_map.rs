//! Tables that are filled as they are used.

pub use tsdl_analysis::DenseMap;
use tsdl_trace::Packet;

/// For each stream, a value that is worked out once for its current packet.
pub(crate) struct PacketCache<T>(DenseMap<CachedPacket<T>>);

struct CachedPacket<T> {
    packet: Packet,
    value: T,
}

impl<T> Default for PacketCache<T> {
    fn default() -> Self {
        Self(DenseMap::default())
    }
}

impl<T> PacketCache<T> {
    /// What `make` gives for `packet`. It is kept until the stream has another packet.
    #[inline(always)]
    pub fn get(&mut self, packet: &Packet, make: impl FnOnce() -> T) -> &T {
        let slot = self.0.slot(packet.stream().index());
        if slot
            .as_ref()
            .is_some_and(|cached| !cached.packet.is(packet))
        {
            *slot = None;
        }
        let cached = slot.get_or_insert_with(|| CachedPacket {
            packet: packet.clone(),
            value: make(),
        });
        &cached.value
    }
}
