tsdl_macros::tsdl!(text = "trace { byte_order = le; }; event { name = log; fields := struct { integer { size = 16; } code; string text; }; };");

fn main() {
    let _ = Log { code: 7u32, text: "".into() };
}
