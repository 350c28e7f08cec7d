//! Where the members of a struct lie, for finding one without decoding those before it.

use super::size::round_up;
use crate::model::Field;

/// Where a member lies in its struct.
///
/// A segment is a row of members at constant offsets from the first. A new one starts wherever the position depends on
/// data: after a member that has no size, or at one that is aligned more strictly than its segment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemberPlace {
    /// The index of the segment. The first starts where the struct does.
    pub segment: usize,
    /// The bits from the start of the segment.
    pub offset: u64,
}

/// The place of each member of the struct `field`.
pub fn member_places(field: &Field) -> impl Iterator<Item = MemberPlace> {
    let mut segment = 0;
    let mut segment_alignment = field.alignment;
    let mut end_of_previous = Some(0);
    field.members().iter().map(move |member| {
        let offset = match end_of_previous {
            Some(end) if member.alignment <= segment_alignment => round_up(end, member.alignment),
            _ => {
                segment += 1;
                segment_alignment = member.alignment;
                0
            }
        };
        end_of_previous = member.size.map(|size| offset.saturating_add(size));
        MemberPlace { segment, offset }
    })
}

/// The offset in bits of each member from the start of the struct `field`, for as long as that is constant.
pub fn member_offsets(field: &Field) -> impl Iterator<Item = Option<u64>> {
    member_places(field).map(|place| (place.segment == 0).then_some(place.offset))
}
