tsdl_macros::tsdl!(text = "trace { byte_order = le; }; event { name = log; fields := struct { integer { size = 16; } code; string text; }; };");

fn main() {
    let payload = {
        let bytes = vec![7, 0, b'a', 0];
        Reader::new(&bytes).next().unwrap().unwrap().payload()
    };
    println!("{payload:?}");
}
