tsdl_macros::tsdl!(text = "
typealias integer { size = 8; } := uint8_t;
trace { byte_order = le; };
event { name = log; fields := struct { uint8 code; uint8_t data[length]; }; };
");

fn main() {}
