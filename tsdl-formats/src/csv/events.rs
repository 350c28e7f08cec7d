//! The cells of an event's row.

use tsdl_trace::{Event, Struct, Thread, Value};

use super::{Csv, Table};
use crate::dense_map::PacketCache;
use crate::tables::events::{EventTables, OpenTable};
use crate::tables::format::{Number, TableFormat};
use crate::tables::layout::{self, Route, Routes, SCOPES};
use crate::tables::threads::fill_thread;

#[derive(Default)]
pub struct EventRows {
    /// For each stream, its latest packet and the cells from that, if they are all integers.
    packet_numbers: PacketCache<Option<Vec<Number>>>,
}

impl EventRows {
    /// Adds the row for `event`, if its class has a table.
    #[inline]
    pub fn add(
        &mut self,
        tables: &mut EventTables<Csv>,
        event: &Event,
        thread: Option<&Thread>,
    ) -> anyhow::Result<()> {
        let Some(table) = tables.table_of(event)? else {
            return Ok(());
        };
        let OpenTable {
            format,
            names,
            destinations,
            rows,
            first_trailing,
        } = tables.open(table);
        let destination = destinations.of(event);
        let routes = &destination.routes;

        if let Some(time) = event.time() {
            Csv::time_cell(rows, layout::TIME, time);
        }
        let origin = names.origin(format, event.stream());
        Csv::name_cell(rows, layout::TRACE, &origin.trace);
        Csv::name_cell(rows, layout::STREAM, &origin.stream);

        let [packet_routes, ..] = routes;
        if !packet_routes.is_empty() {
            // Most of a packet's context only frames it, and the rest is nearly always numbers.
            let packet = event.packet();
            let read_numbers = || numbers(packet.context(), packet_routes);
            match self.packet_numbers.get(packet, read_numbers) {
                Some(numbers) => {
                    for (route, &number) in packet_routes.iter().zip(numbers) {
                        Csv::number_cell(rows, route.column, number);
                    }
                }
                None => cells(rows, packet.context(), packet_routes),
            }
        }
        scope_cells::<1>(rows, event, routes);
        scope_cells::<2>(rows, event, routes);
        scope_cells::<3>(rows, event, routes);
        scope_cells::<4>(rows, event, routes);

        Csv::name_cell(
            rows,
            first_trailing + layout::EVENT_NAME,
            &destination.event_name,
        );
        if let Some(thread) = thread {
            fill_thread(format, names, rows, first_trailing + layout::THREAD, thread);
        }
        format.end_row(rows)
    }
}

/// Gives the row its cells from the scope at `INDEX` in [`SCOPES`].
#[inline(always)]
fn scope_cells<const INDEX: usize>(rows: &mut Table, event: &Event, routes: &Routes) {
    if !routes[INDEX].is_empty() {
        cells(rows, event.scope(SCOPES[INDEX].scope), &routes[INDEX]);
    }
}

#[inline(never)]
fn cells(rows: &mut Table, members: Struct, mut routes: &[Route]) {
    members.iter().fold(
        0,
        #[inline(always)]
        |member, (field, value)| {
            if let [route, later_routes @ ..] = routes
                && route.member == member
            {
                rows.set_value(route.column, field, value);
                routes = later_routes;
            }
            member + 1
        },
    );
}

/// The members that `routes` lead from, if they are all integers.
#[cold]
fn numbers(members: Struct, routes: &[Route]) -> Option<Vec<Number>> {
    let number = |route: &Route| match members.member(route.member)? {
        Value::Unsigned(number) => Some(Number::Unsigned(number)),
        Value::Signed(number) => Some(Number::Signed(number)),
        _ => None,
    };
    routes.iter().map(number).collect()
}
