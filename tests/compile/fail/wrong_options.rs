mod unknown {
    tsdl_macros::tsdl!(text = "trace { byte_order = le; };", writer = false);
}

mod unmatched {
    tsdl_macros::tsdl!(text = "trace { byte_order = le; }; event { name = sched_switch; };", events = ["shed_switch"]);
}

mod only_readers {
    tsdl_macros::tsdl!(text = "trace { byte_order = le; }; event { name = tick; };", writers = false);
}

fn main() {
    let _ = only_readers::Writer::new([0; 8], || 0, Vec::new(), ());
}
