//! Calls that learn only on the device how many results they have.

use crate::error::check_len;
use crate::runtime::{Launch, Region};
use crate::{Element, Error, Output, Queue, Result};

const SHORT_OUTPUT: &str = "an output was too short for the number of results found";

/// Where a call leaves its count.
#[derive(Clone, Copy)]
pub enum Count<'a> {
    /// The call waits for it.
    Returned,
    /// The call does not learn it, and returns 0 in its place.
    Stored(&'a Region),
}

impl Count<'_> {
    /// Lets `call` store its count in the user's `count`.
    pub fn store_in(
        queue: &Queue,
        primitive: &'static str,
        mut count: impl Output<u64>,
        call: impl FnOnce(Count) -> Result<usize>,
    ) -> Result<()> {
        check_len(primitive, "count", 1, count.element_count())?;
        queue.overwrite(&mut count, |cell| call(Count::Stored(cell)).map(drop))
    }

    /// Lets `kernels` overwrite as many of `output`'s first elements as they count.
    pub fn write_front<T: Element>(
        self,
        queue: &Queue,
        mut output: impl Output<T>,
        kernels: impl FnOnce(&Region) -> Result<usize>,
    ) -> Result<usize> {
        match self {
            Self::Returned => queue.overwrite_front(&mut output, kernels),
            Self::Stored(_) => queue.update(&mut output, kernels),
        }
    }

    /// Has `kernels` write the count to a cell. They are told whether to flag outputs that are too
    /// short, which is otherwise for the caller to [check](check_room).
    pub fn find(
        self,
        queue: &Queue,
        kernels: impl FnOnce(&Region, bool) -> Result<()>,
    ) -> Result<Option<usize>> {
        match self {
            Self::Returned => {
                Ok(Some(queue.compute_value::<u64>(|cell| kernels(cell, false))? as usize))
            }
            Self::Stored(cell) => kernels(cell, true).map(|()| None),
        }
    }
}

/// Adds the fault flag for an output that is too short, or a null one: a flag that may be raised
/// costs the next wait a read.
pub fn shortage_flag<'k>(launch: Launch<'k>, primitive: &'static str, wanted: bool) -> Launch<'k> {
    match wanted {
        true => launch.fault_flag(primitive, SHORT_OUTPUT),
        false => launch.pointer(None).value(0u32),
    }
}

pub fn check_room(
    call: &'static str,
    argument: &'static str,
    needed: usize,
    actual: usize,
) -> Result<()> {
    match needed <= actual {
        true => Ok(()),
        false => Err(Error::OutputTooShort { call, argument, needed, actual }),
    }
}
