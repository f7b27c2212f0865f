//! The tests of faults.
