#![doc = include_str!("../README.md")]

mod accumulator;
mod element;
mod error;
mod kernel;
mod op;
mod plan;
mod primitives;
pub mod reference;
mod runtime;
mod summary;
mod tuning;

pub use accumulator::ExactAccumulator;
pub use element::{Addable, Element, Float, Holds, IndexType, Integer, Number, Summable};
pub use error::{Error, Result};
pub use kernel::{Kernel, KernelBuilder, WorkSize};
pub use op::{Op, Operator};
pub use plan::{Parameter, Plan, UpTo};
pub use primitives::*;
pub use runtime::{
    Buffer, CommandKind, Device, DeviceInfo, DeviceKind, Elements, InPlace, Input, Inputs,
    KernelArgument, KernelArguments, Local, Output, Pinned, Queue, QueueBuilder, Timing, View,
    ViewMut, interop,
};
pub use summary::{Extremes, Summary};
pub use tuning::{Family, Tuning, Workload};

#[cfg(doctest)]
#[doc = include_str!("../docs/guide.md")]
struct Guide;
