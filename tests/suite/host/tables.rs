//! Tables of wide and large traces.
