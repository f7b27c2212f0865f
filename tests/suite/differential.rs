//! The tests of differential.
