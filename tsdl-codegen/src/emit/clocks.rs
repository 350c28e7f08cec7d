//! The tables from which the runtime maps a stream's clock to its parents.

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::Metadata;
use tsdl_metadata::plan::{ClockPlan, Observation};

use super::streams::Stream;
use crate::tokens::{index, number, option, timebase};

/// The items of `ReadStream` that concern clocks.
pub fn items(metadata: &Metadata, stream: &Stream) -> TokenStream {
    let plan = ClockPlan::new(metadata, stream.class);
    let links = plan.links.iter().map(|link| {
        let child = option(link.child.map(index));
        let is_first = link.is_first;
        let frequency = number(link.frequency);
        let parent = timebase(&link.parent);
        quote!(sys::Link { child: #child, is_first: #is_first, frequency: #frequency, parent: #parent })
    });
    let triggers = plan.triggers.iter().map(|trigger| {
        let class = number(stream.first_event_index + trigger.class);
        let link = index(trigger.link);
        let slots = observation(trigger.slots);
        quote!(sys::Trigger { class: #class, link: #link, slots: #slots })
    });
    let clocks = stream.class.clock.iter().chain(&plan.parents);
    let names = clocks.map(|&clock| &metadata.clocks[clock].name);
    let count = index(plan.links.len());
    quote! {
        const LINKS: &'static [sys::Link] = &[#(#links),*];
        const CLOCK_NAMES: &'static [&'static str] = &[#(#names),*];
        const TRIGGERS: &'static [sys::Trigger] = &[#(#triggers),*];
        type PerLink<T: ::core::marker::Copy> = [T; #count];

        #[inline]
        fn per_link<T: ::core::marker::Copy>(value: T) -> Self::PerLink<T> { [value; #count] }
    }
}

fn observation(slots: Observation) -> TokenStream {
    match slots {
        Observation::Point { value, parent } => {
            let value = number(value);
            let parent = number(parent);
            quote!(sys::Observation::Point { value: #value, parent: #parent })
        }
        Observation::Frequency(slot) => {
            let slot = number(slot);
            quote!(sys::Observation::Frequency(#slot))
        }
    }
}
