//! Generated code needs no prelude, and does not mind what its neighbours are called.
#![deny(warnings)]
#![allow(dead_code, non_camel_case_types)]

#[no_implicit_prelude]
mod hostile {
    pub struct Result;
    pub struct Option;
    pub struct Some;
    pub struct u8;
    pub mod core {}
    pub mod rt {}

    ::tsdl_macros::tsdl!(
        text = "trace { byte_order = le; };
                event { name = reader; fields := struct { enum : integer { size = 8; } { on } type; string self; }; };"
    );
}

fn main() {
    let event = hostile::Reader::new(b"\0me\0").next().unwrap().unwrap();
    assert_eq!(format!("{:?}", event.payload()), r#"Reader2(Reader2 { type_: 0 (on), self_: "me" })"#);
}
