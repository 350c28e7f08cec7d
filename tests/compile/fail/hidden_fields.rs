#![deny(deprecated)]

tsdl_macros::tsdl!(text = "
trace { byte_order = le; };
event { name = log; fields := struct { /*
    string hidden;  * what the comment
    string too;     * is about */
    string text;
}; };
");

fn main() {}
