//! The tests of load.
