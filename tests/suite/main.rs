//! Every primitive against its reference, on the device that `Device::best` picks.

mod api;
mod large;
mod min_max;
mod odd_even_sort;
mod operators;
mod processes;
mod reduce;
mod runtime;
mod scan;
mod small_devices;
mod stats;
mod support;
mod vec_add;
