//! Holding the model against its two ways back: printed text, and declarations.

use std::sync::Arc;

use tsdl_metadata::Source;
use tsdl_metadata::declarations::{Declarations, FieldType, Visitor};
use tsdl_metadata::model::Metadata;

/// Takes the names from types, which printed metadata leaves out.
struct ForgetTypeNames;

impl Visitor for ForgetTypeNames {
    fn field_type(&mut self, ty: &mut FieldType) {
        match ty {
            FieldType::Struct(inner) => Arc::make_mut(&mut inner.body).name = None,
            FieldType::Variant { options, .. } => Arc::make_mut(options).name = None,
            FieldType::Enumeration { enumeration, .. } => Arc::make_mut(enumeration).name = None,
            _ => {}
        }
    }
}

/// `metadata` without what its text does not keep: the names of types, and the structs that no scope uses.
fn printable_part(metadata: &Metadata) -> Metadata {
    let mut declarations = Declarations::from(metadata);
    declarations.structs.clear();
    let mut scopes = vec![&mut declarations.packet_header];
    for stream in &mut declarations.streams {
        // Packets that carry no id can only belong to the class 0.
        if !metadata.has_stream_ids() {
            stream.id = 0;
        }
        scopes.extend([
            &mut stream.packet_context,
            &mut stream.header,
            &mut stream.common_context,
        ]);
        for event in &mut stream.events {
            scopes.extend([&mut event.specific_context, &mut event.payload]);
        }
    }
    for scope in scopes.into_iter().flatten() {
        Arc::make_mut(&mut scope.body).name = None;
        scope.visit_mut(&mut ForgetTypeNames);
    }
    declarations.resolve().unwrap()
}

/// Asserts that the declarations of the model in `source` resolve to an equal model, and that its text parses to one.
pub fn assert_model_round_trips(what: &str, source: &Source) {
    let metadata = source.parse().unwrap().metadata;
    let resolved = Declarations::from(&metadata).resolve().unwrap();
    assert_same(&format!("{what}, resolved again"), &resolved, &metadata);
    let printed = Source::from_bytes("printed", metadata.to_string().as_bytes());
    let parsed = printed.parse().unwrap().metadata;
    assert_same(
        &format!("{what}, parsed again"),
        &parsed,
        &printable_part(&metadata),
    );
}

fn assert_same(what: &str, found: &Metadata, expected: &Metadata) {
    if found != expected {
        crate::process::assert_lines(what, &format!("{found:#?}"), &format!("{expected:#?}"));
        panic!("{what}: the models differ");
    }
}
