//! The tests of sub_groups.
