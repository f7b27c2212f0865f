#![doc = include_str!("../README.md")]

mod element;
mod error;
mod op;
mod plan;
mod primitives;
pub mod reference;
mod runtime;
mod summary;
mod tuning;

pub use element::{Addable, Element, Holds, IndexType, Integer, Number, Summable};
pub use error::{Error, Result};
pub use op::{Op, Operator};
pub use plan::{Parameter, Plan};
pub use primitives::*;
pub use runtime::{
    Buffer, CommandKind, Device, DeviceInfo, DeviceKind, Input, Output, Queue, QueueBuilder,
    Timing, View, ViewMut,
};
pub use summary::{Extremes, Summary};
pub use tuning::Family;
#[doc(hidden)]
pub use tuning::TileShape;
