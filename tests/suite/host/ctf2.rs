//! Traces whose metadata is CTF 2.
