//! Typed expressions, and their OpenCL C. Nothing here needs a device.

pub mod derivation;
pub mod errors;
pub mod formula;
pub mod function;
pub mod operation;
pub mod slips;
pub mod tree;
