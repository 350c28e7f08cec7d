//! The tables from which the runtime maps a stream's clock to its parents.

use proc_macro2::TokenStream;
use quote::quote;
use tsdl_metadata::model::{Metadata, StreamClass};
use tsdl_metadata::plan::{ClockPlan, Observation};

use super::tokens::{number, option, timebase};

/// Items of `ReadStream`. The stream's event classes are counted from `first_index`.
pub fn items(metadata: &Metadata, stream: &StreamClass, first_index: u32) -> TokenStream {
    let plan = ClockPlan::new(metadata, stream);
    let index = |index: usize| number(index as u64);
    let links = plan.links.iter().map(|link| {
        let (child, is_first, frequency, parent) =
            (option(link.child.map(index)), link.is_first, number(link.frequency), timebase(&link.parent));
        quote!(sys::Link { child: #child, is_first: #is_first, frequency: #frequency, parent: #parent })
    });
    let triggers = plan.triggers.iter().map(|trigger| {
        let (class, link) = (number(first_index + trigger.class), index(trigger.link));
        let slots = match trigger.slots {
            Observation::Point { value, parent } => {
                let (value, parent) = (number(value), number(parent));
                quote!(Point { value: #value, parent: #parent })
            }
            Observation::Frequency(slot) => {
                let slot = number(slot);
                quote!(Frequency(#slot))
            }
        };
        quote!(sys::Trigger { class: #class, link: #link, slots: sys::Observation::#slots })
    });
    let names = stream
        .clock
        .iter()
        .chain(&plan.parents)
        .map(|&clock| &metadata.clocks[clock].name);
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
