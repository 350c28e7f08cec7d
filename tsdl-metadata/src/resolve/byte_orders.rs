//! Refusing bit fields of both byte orders within one byte, whose bits would overlap.

use crate::declarations::Declarations;
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::model::{Field, Metadata};
use crate::plan::{KnownAlignment, Piece, StreamPlan, cut};

pub fn check(declarations: &Declarations, metadata: &Metadata, diagnostics: &mut Diagnostics) {
    for (stream, declared) in metadata.streams.iter().zip(&declarations.streams) {
        let plan = StreamPlan::new(metadata, stream);
        let mut check = |scope, start, span| diagnostics.take(check_scope(scope, start, span));
        check(&stream.packet_context, plan.packet_context, declared.span);
        check(&stream.header, plan.header, declared.span);
        check(&stream.common_context, plan.common_context, declared.span);
        for (event, declared) in stream.events.iter().zip(&declared.events) {
            let entries = plan.entries(event);
            check(
                &event.specific_context,
                entries.specific_context,
                declared.span,
            );
            check(&event.payload, entries.payload, declared.span);
        }
    }
}

fn check_scope(scope: &Option<Field>, start: KnownAlignment, span: Span) -> Result<(), Diagnostic> {
    let is_bit_field = |field: &Field| field.alignment < 8 && field.scalar().is_some();
    if let Some(scope) = scope
        && scope.any(&is_bit_field)
        && let Some(field) = first_clash(scope, start)
    {
        let message = format!("`{}` changes the byte order within a byte", field.name());
        let help = "the two orders fill a byte from opposite ends: give the field `align = 8`";
        return Err(Diagnostic::error(message).at(span).help(help));
    }
    Ok(())
}

fn first_clash(field: &Field, start: KnownAlignment) -> Option<&Field> {
    cut(field, start).into_iter().find_map(|piece| match piece {
        Piece::Run(run) => run.mixed_orders(),
        Piece::Single(field, start) => field.children().find_map(|child| first_clash(child, start)),
        Piece::Align(_) => None,
    })
}
