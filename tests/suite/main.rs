//! Every primitive against its reference, on the device that `Device::best` picks.

mod api;
mod exact_sum;
mod gather;
#[cfg(feature = "half")]
mod half;
mod histogram;
mod host_memory;
mod interop;
mod kernel;
mod large;
mod map;
mod merge;
mod merge_sort;
mod min_max;
mod odd_even_sort;
mod operators;
mod partial_results;
mod past_the_device;
mod processes;
mod quantiles;
mod radix_sort;
mod reduce;
mod runtime;
mod scan;
mod search;
mod segmented;
mod segmented_sort;
mod select;
mod small_devices;
mod stats;
mod streaming;
mod streaming_order;
mod support;
mod top_k;
mod up_to;
mod vec_add;
