//! The functions and source lines of addresses.
