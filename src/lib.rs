//! Arrays and parallel primitives on any GPU or CPU that has OpenCL.
//!
//! ```
//! use clprims::*;
//!
//! let queue = Queue::best()?;
//! let x = queue.array(&[12.5f32, -999.0, 31.5, 7.0])?;
//! assert_eq!(x.filter(x.ne(-999.0)).mean().get()?, 17.0);
//! # Ok::<(), Error>(())
//! ```
//!
//! | For | Start at |
//! |---|---|
//! | A job in one typed line, with its steps fused | [`array`](mod@array) |
//! | Primitives that write to your buffers, stream host data or take your operator | [`Plan`], and its implementors |
//! | Devices and memory | [`Queue`], [`Buffer`] |
//! | Your own kernels, and your own `ocl` objects | [`Kernel`], [`interop`] |
//! | Sequential twins, to check results against | [`reference`](mod@reference) |
//!
//! The manual is in the crate's `docs` folder, and starts with `guide.md`.
//!
//! ## Cargo features
//! | Feature | Adds |
//! |---|---|
//! | `dynamic-loader` (default) | On 64-bit Linux, OpenCL is found at run time, not at link time. |
//! | `half` | The `half` crate's `f16` and `bf16` as [`Number`]s. |
//! | `ndarray` | [`Array`](array::Array)s from and to those of the `ndarray` crate. |
//! | `serde` | `Serialize` and `Deserialize` for [`Summary`], [`Extremes`], [`GroupSummary`] and [`ExactAccumulator`]. |
//! | `tracing` | Spans for builds, cache hits and launches. |
//!
//! What `serde` writes opens in every later release. Text formats get NaN and the infinities as
//! the strings `NaN`, `inf` and `-inf`, since JSON has no such numbers. Reading refuses what no
//! data could give, such as a `min` above its `max`.

pub mod array;
mod driver;
mod expr;
mod kernel;
mod plan;
mod primitives;
pub mod reference;
mod runtime;
mod types;

pub use array::KeyArrays;
pub use kernel::{Kernel, KernelBuilder, WorkSize};
pub use plan::{Lazy, Parameter, Plan, UpTo};
pub use primitives::*;
pub use runtime::{
    Buffer, CommandKind, Device, DeviceInfo, DeviceKind, Elements, InPlace, Input, Inputs,
    KernelArgument, KernelArguments, Local, Output, Pinned, Queue, QueueBuilder, Selectable,
    Timing, View, ViewMut, interop,
};
pub use types::accumulator::ExactAccumulator;
pub use types::element::{Addable, Element, Float, Holds, IndexType, Integer, Number, Summable};
pub use types::error::{Error, ErrorKind, Result};
pub use types::group_summary::GroupSummary;
pub use types::op::{Op, Operator};
pub use types::summary::{Extremes, Summary};
pub use types::tuning::{Family, Tuning, Workload};

#[cfg(doctest)]
mod compile_fail;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/guide.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../docs/groupings.md")]
struct Groupings;

#[cfg(doctest)]
#[doc = include_str!("../docs/keys.md")]
struct Keys;
