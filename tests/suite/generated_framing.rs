//! Generated readers find classes and options as the interpreter does.

use tsdl_runtime::Fault;

/// So many ids that lie so far apart that they are searched for in a table.
mod sparse {
    tsdl_macros::tsdl!(
        text = r#"
        trace { byte_order = le; };
        stream { event.header := struct { integer { size = 16; } id; }; };
        event { name = a; id = 900; fields := struct { integer { size = 8; } value; }; };
        event { name = b; id = 800; }; event { name = c; id = 700; }; event { name = d; id = 600; };
        event { name = e; id = 500; }; event { name = f; id = 400; }; event { name = g; id = 300; };
        event { name = h; id = 200; }; event { name = i; id = 100; };"#
    );
}

/// `user` is there if `maybe` is true, and `maybe` is there if `has` is.
mod nested_options {
    tsdl_macros::tsdl!(
        text = "\x1e{\"type\": \"preamble\", \"version\": 2}
        \x1e{\"type\": \"field-class-alias\", \"name\": \"truth\", \"field-class\":
            {\"type\": \"fixed-length-boolean\", \"length\": 8, \"byte-order\": \"little-endian\"}}
        \x1e{\"type\": \"data-stream-class\"}
        \x1e{\"type\": \"event-record-class\", \"name\": \"e\", \"payload-field-class\": {\"type\": \"structure\", \"member-classes\": [
            {\"name\": \"has\", \"field-class\": \"truth\"},
            {\"name\": \"maybe\", \"field-class\":
                {\"type\": \"optional\", \"selector-field-location\": {\"path\": [\"has\"]}, \"field-class\": \"truth\"}},
            {\"name\": \"user\", \"field-class\":
                {\"type\": \"optional\", \"selector-field-location\": {\"path\": [\"maybe\"]}, \"field-class\": \"truth\"}}]}}"
    );
}

#[test]
fn sparse_ids_find_their_classes_and_no_others() {
    let [a, e, i, unknown] = [900, 500, 100, 501].map(u16::to_le_bytes);
    let stream = [&i[..], &a, &[7], &e, &unknown].concat();
    let names = sparse::Reader::new(&stream).map(|item| match item {
        Ok(event) => Ok(event.class().name()),
        Err(error) => Err(error.fault),
    });
    assert_eq!(
        Vec::from_iter(names),
        [Ok("i"), Ok("a"), Ok("e"), Err(Fault::EventId(501))]
    );
}

#[test]
fn a_selector_in_an_absent_option_selects_nothing() {
    let mut reader = nested_options::Reader::new(&[1, 1, 1, 0, 1]);
    assert!(reader.next().unwrap().is_ok());
    assert_eq!(reader.next().unwrap().unwrap_err().fault, Fault::AbsentTag);
}
