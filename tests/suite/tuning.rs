//! The tests of tuning.
