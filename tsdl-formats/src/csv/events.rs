//! The cells of an event's row.

use tsdl_trace::model::Field;
use tsdl_trace::{Struct, Value, Walker};

use super::{Csv, Table};
use crate::tables::backlog::{EventFormat, Sources};
use crate::tables::block::Row;
use crate::tables::events::OpenTable;
use crate::tables::format::{Number, TableFormat};
use crate::tables::layout::{self, Route, SCOPES};

impl EventFormat for Csv {
    fn frees_its_parts(&self) -> bool {
        true
    }

    fn add_rows(mut table: OpenTable<Self>, rows: &[Row], sources: &Sources<Self>) {
        for alike in rows.chunk_by(|row, next| row.class_key == next.class_key) {
            let class = sources.class(&alike[0]);
            let types = SCOPES.map(|scope| class.scope(scope.scope).unwrap_or(Field::empty()));
            for row in alike {
                add_row(&mut table, row, &types, sources);
            }
        }
    }
}

/// Adds a row whose [`SCOPES`] have these `types`.
#[inline(always)]
fn add_row(table: &mut OpenTable<Csv>, row: &Row, types: &[&Field], sources: &Sources<Csv>) {
    let OpenTable { format, rows, .. } = table;
    let destination = table.destinations.of(row.class_key);
    if let Some(time) = row.time() {
        Csv::time_cell(rows, layout::TIME, time);
    }
    let origin = sources.origin(row);
    Csv::name_cell(rows, layout::TRACE, &origin.trace);
    Csv::name_cell(rows, layout::STREAM, &origin.stream);

    // Most of a packet's context only frames it, and the rest is nearly always numbers.
    let [packet_routes, ..] = &destination.routes;
    let packet = sources.excerpt(row).packet();
    let read_numbers = || numbers(packet.context(), packet_routes);
    let packet_numbers = format.packet_numbers.get(packet, read_numbers);
    for (route, &number) in packet_routes.iter().zip(packet_numbers.iter().flatten()) {
        Csv::number_cell(rows, route.column, number);
    }
    let first_scope = usize::from(packet_numbers.is_some());
    for (index, routes) in destination.routes.iter().enumerate().skip(first_scope) {
        if !routes.is_empty() {
            cells(
                rows,
                sources.walker(row, SCOPES[index].scope),
                types[index],
                routes,
            );
        }
    }

    let trailing = table.first_trailing;
    Csv::name_cell(rows, trailing + layout::EVENT_NAME, &destination.event_name);
    sources
        .thread(row)
        .fill::<Csv>(rows, trailing + layout::THREAD);
    format.end_row(rows);
}

/// Gives the row its cells from the `scope` that comes next.
#[inline(always)]
fn cells<'a>(rows: &mut Table, mut walker: Walker<'a>, scope: &'a Field, routes: &[Route]) {
    walker.cursor.align(scope.alignment);
    let members = scope.members();
    let mut next = 0;
    for route in routes {
        for unwanted in &members[next..route.member] {
            walker.skip(unwanted);
        }
        next = route.member + 1;
        let field = &members[route.member];
        walker.take_into(
            field,
            next == members.len(),
            #[inline(always)]
            |value| rows.set_value(route.column, field, value),
        );
    }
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
