//! What one thread counts while it reads its streams.

use tsdl_trace::{ClockGroup, Event, Loss, Lost, Message, Stream};

use crate::dense_map::DenseMap;

#[derive(Default)]
pub struct Tally {
    pub classes: DenseMap<ClassTally>,
    pub streams: DenseMap<StreamTally>,
}

pub struct ClassTally {
    pub name: String,
    pub events: u64,
}

pub struct StreamTally {
    pub stream: Stream,
    pub events: u64,
    pub packets: u64,
    /// The group of the clock that tells `earliest` and `latest`. It is `None` until an event has a time.
    pub clock_group: Option<ClockGroup>,
    pub earliest: i128,
    pub latest: i128,
    pub lost_events: u64,
    pub lost_packets: u64,
    pub has_uncounted_losses: bool,
}

impl Tally {
    #[inline(always)]
    pub fn add(&mut self, message: &Message) {
        match message {
            Message::Event(event) => self.add_event(event),
            Message::PacketBegin(packet, _) => self.stream(packet.stream()).packets += 1,
            Message::Loss(loss) => self.add_loss(loss),
            _ => {}
        }
    }

    #[inline(always)]
    fn add_event(&mut self, event: &Event) {
        let class = self.classes.get(event.class_key(), || ClassTally {
            name: event.class().name().to_owned(),
            events: 0,
        });
        class.events += 1;

        let stream = self.stream(event.stream());
        stream.events += 1;
        if let Some(time) = event.time() {
            if stream.clock_group.is_none() {
                stream.clock_group = event
                    .moment()
                    .map(|moment| event.trace().clock_group(moment.clock));
            }
            stream.earliest = stream.earliest.min(time);
            stream.latest = stream.latest.max(time);
        }
    }

    fn add_loss(&mut self, loss: &Loss) {
        let stream = self.stream(&loss.stream);
        let lost = match loss.kind {
            Lost::Events => &mut stream.lost_events,
            Lost::Packets => &mut stream.lost_packets,
        };
        match loss.count {
            Some(count) => *lost = lost.saturating_add(count),
            None => stream.has_uncounted_losses = true,
        }
    }

    #[inline]
    fn stream(&mut self, stream: &Stream) -> &mut StreamTally {
        self.streams.get(stream.index(), || StreamTally {
            stream: stream.clone(),
            events: 0,
            packets: 0,
            clock_group: None,
            earliest: i128::MAX,
            latest: i128::MIN,
            lost_events: 0,
            lost_packets: 0,
            has_uncounted_losses: false,
        })
    }
}
