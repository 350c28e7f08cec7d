//! The statements that frame, decode and encode the fields of one scope. They follow the plan's steps and pieces.

pub mod decode;
pub mod encode;
pub mod frame;
pub mod leaves;
mod word;
