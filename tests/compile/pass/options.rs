//! Each option of the macro.
#![deny(warnings)]

macro_rules! with {
    ($module:ident: $($options:tt)*) => {
        mod $module {
            tsdl_macros::tsdl!(
                text = "typealias integer { size = 16; } := u16; trace { byte_order = le; };
                        stream { event.header := struct { integer { size = 8; } id; }; };",
                text = "event { name = tick; id = 0; fields := struct { u16 a; u16 b; }; }; event { name = tock; id = 1; };",
                $($options)*
            );
        }
    };
}

use tsdl_runtime as renamed;

with!(filtered: events = ["to*"]);
with!(skipping: skip_fields = ["tick.a"]);
with!(reading: writers = false);
with!(writing: readers = false);
with!(deriving: derive = [serde::Serialize, Eq, Hash]);
with!(swapped: byte_order = be);
with!(elsewhere: runtime = crate::renamed);

const TICK: &[u8] = &[0, 1, 0, 2, 0];

macro_rules! first {
    ($module:ident) => {
        $module::Reader::new(TICK).next().unwrap().unwrap().payload()
    };
}

fn main() {
    assert_eq!(first!(filtered), filtered::Payload::Other);
    assert_eq!(first!(skipping), skipping::Payload::Tick(skipping::Tick { b: 2 }));
    assert_eq!(first!(reading), reading::Payload::Tick(reading::Tick { a: 1, b: 2 }));
    assert_eq!(first!(swapped), swapped::Payload::Tick(swapped::Tick { a: 256, b: 512 }));
    assert_eq!(first!(elsewhere), elsewhere::Payload::Tick(elsewhere::Tick { a: 1, b: 2 }));
    assert_eq!(serde_json::to_string(&first!(deriving)).unwrap(), r#"{"Tick":{"a":1,"b":2}}"#);

    let mut bytes = Vec::new();
    writing::Writer::new([0; 8], || 0, &mut bytes, ()).write(&writing::Tick { a: 1, b: 2 }).unwrap();
    assert_eq!(bytes, TICK);
}
