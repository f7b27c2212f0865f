//! Finding runs of equal neighbours.

use std::marker::PhantomData;

use crate::expr::function::Function;
use crate::expr::tree::Expr;
use crate::plan::impl_plan;
use crate::plan::programs::Programs;
use crate::plan::recipe::Recipe;
use crate::primitives::compaction::{self, Outputs, Roles, VALUES};
use crate::primitives::count::{Count, Results};
use crate::primitives::indices::check_fits;
use crate::primitives::key_words::KeyWords;
use crate::primitives::reading::Reading;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::{Input, Output, Readable};
use crate::runtime::transfer::columns::Inputs;
use crate::types::cl;
use crate::types::dtype::DType;
use crate::types::element::{Element, IndexType};
use crate::types::error::Result;

/// Without a test of its own, a run is of equal keys.
fn recipe<K: Element>(primitive: &'static str, same: Option<String>) -> Recipe {
    let recipe = compaction::recipe(primitive, DType::of::<K>()).switch(cl::RUN_HEADS, true);
    let Some(text) = same else {
        return KeyWords::of::<K>().define_in(recipe).switch(cl::SAME_KEY, true);
    };
    let same = |_, _| Expr::text(DType::BOOL, text);
    recipe.calling(Function::of_pair("comparison", "op_same", DType::of::<K>(), same))
}

/// Keeps the first key of each run of equal neighbours: of sorted keys, the distinct ones.
///
/// Floats, also in vectors, are equal where a sort ties them: -0 equals +0, and all NaNs are one
/// key. A struct is compared by its bits. The output's length and the cost are as for
/// [`Select`](crate::Select).
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let mut firsts = [0; 6];
/// let runs = Unique::new(&queue)?.run(&[4, 4, 7, 7, 7, 4], &mut firsts)?;
/// assert_eq!(firsts[..runs], [4, 7, 4]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Unique<K> {
    programs: Programs,
    key: PhantomData<K>,
}

impl_plan!(Unique<K>);

impl<K: Element> Unique<K> {
    /// Makes the plan.
    pub fn new(queue: &Queue) -> Result<Self> {
        Self::comparing(queue, None)
    }

    /// For runs in which `same` is true of each key `a` and the next, `b`.
    ///
    /// The text is OpenCL C, as a predicate of [`Select`](crate::Select) is. `a` is always the
    /// neighbour of `b` in the input, not the first key of the run.
    pub fn by(queue: &Queue, same: impl Into<String>) -> Result<Self> {
        Self::comparing(queue, Some(same.into()))
    }

    fn comparing(queue: &Queue, same: Option<String>) -> Result<Self> {
        let recipe = recipe::<K>("Unique", same);
        Ok(Self { programs: Programs::checked(queue, recipe)?, key: PhantomData })
    }

    /// Writes each run's first key, waits, and returns the number of runs.
    pub fn run(&self, keys: impl Inputs<K>, output: impl Output<K>) -> Result<usize> {
        self.write(keys, output, Count::Returned)
    }

    /// As [`run`](Self::run), with the count of [`Select::run_into`](crate::Select::run_into).
    pub fn run_into(
        &self,
        keys: impl Inputs<K>,
        output: impl Output<K>,
        count: impl Output<u64>,
    ) -> Result<()> {
        Count::store_in(self.programs.queue(), "Unique", count, |count| {
            self.write(keys, output, count)
        })
    }

    fn write(
        &self,
        keys: impl Inputs<K>,
        mut output: impl Output<K>,
        count: Count,
    ) -> Result<usize> {
        let keys = Reading::new(&self.programs, &keys)?.part::<K>();
        let results = Results::new(self.programs.queue(), "Unique", count, keys.element_count());
        compact(&self.programs, keys, results.output("output", &mut output), VALUES)
    }
}

/// Finds the first key, the start and the length of each run of equal neighbours.
///
/// Keys are compared as by [`Unique`]. The outputs' lengths and the cost are as for
/// [`Select`](crate::Select). Starts and lengths of `u32` are refused from 2³² keys up.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// // Sorted keys, with a tile's number in the high half and a depth in the low.
/// let keys = [2 << 32 | 15, 2 << 32 | 80, 2 << 32 | 81, 5 << 32 | 3u64];
/// let (mut firsts, mut starts, mut lengths) = ([0; 2], [0u32; 2], [0; 2]);
/// let tiles = RunLength::by(&queue, "a >> 32 == b >> 32")?;
/// assert_eq!(tiles.run(&keys, &mut firsts, &mut starts, &mut lengths)?, 2);
/// assert_eq!((firsts.map(|key| key >> 32), starts, lengths), ([2, 5], [0, 3], [3, 1]));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct RunLength<K> {
    programs: Programs,
    key: PhantomData<K>,
}

impl_plan!(RunLength<K>);

impl<K: Element> RunLength<K> {
    /// Makes the plan.
    pub fn new(queue: &Queue) -> Result<Self> {
        Self::comparing(queue, None)
    }

    /// For runs in which `same` is true of neighbours `a` and `b`, as in [`Unique::by`].
    pub fn by(queue: &Queue, same: impl Into<String>) -> Result<Self> {
        Self::comparing(queue, Some(same.into()))
    }

    fn comparing(queue: &Queue, same: Option<String>) -> Result<Self> {
        let mut recipe = recipe::<K>("RunLength", same)
            .switch(cl::WRITES_POSITIONS, true)
            .switch(cl::TRACK_LAST_MARK, true);
        recipe.carry_bytes += size_of::<u64>();
        Ok(Self { programs: Programs::checked(queue, recipe)?, key: PhantomData })
    }

    /// Writes each run's first key, start and length, waits, and returns the number of runs.
    pub fn run<I: IndexType>(
        &self,
        keys: impl Inputs<K>,
        output_keys: impl Output<K>,
        starts: impl Output<I>,
        lengths: impl Output<I>,
    ) -> Result<usize> {
        self.write(keys, output_keys, Some(starts), lengths, Count::Returned)
    }

    /// As [`run`](Self::run), with the count of [`Select::run_into`](crate::Select::run_into).
    pub fn run_into<I: IndexType>(
        &self,
        keys: impl Inputs<K>,
        output_keys: impl Output<K>,
        starts: impl Output<I>,
        lengths: impl Output<I>,
        count: impl Output<u64>,
    ) -> Result<()> {
        let write = |count: Count| self.write(keys, output_keys, Some(starts), lengths, count);
        Count::store_in(self.programs.queue(), "RunLength", count, write)
    }

    /// As [`run`](Self::run), without the starts.
    pub fn encode<I: IndexType>(
        &self,
        keys: impl Inputs<K>,
        output_keys: impl Output<K>,
        lengths: impl Output<I>,
    ) -> Result<usize> {
        self.write(keys, output_keys, None::<&mut [I]>, lengths, Count::Returned)
    }

    /// As [`run_into`](Self::run_into), without the starts.
    pub fn encode_into<I: IndexType>(
        &self,
        keys: impl Inputs<K>,
        output_keys: impl Output<K>,
        lengths: impl Output<I>,
        count: impl Output<u64>,
    ) -> Result<()> {
        let write = |count: Count| self.write(keys, output_keys, None::<&mut [I]>, lengths, count);
        Count::store_in(self.programs.queue(), "RunLength", count, write)
    }

    fn write<I: IndexType>(
        &self,
        keys: impl Inputs<K>,
        mut output_keys: impl Output<K>,
        mut starts: Option<impl Output<I>>,
        mut lengths: impl Output<I>,
        count: Count,
    ) -> Result<usize> {
        let keys = Reading::new(&self.programs, &keys)?.part::<K>();
        let len = keys.element_count();
        check_fits::<I>("RunLength", len, len)?;
        let mut results = Results::new(self.programs.queue(), "RunLength", count, len)
            .output("output_keys", &mut output_keys)
            .output("lengths", &mut lengths);
        if let Some(starts) = &mut starts {
            results = results.output("starts", starts);
        }
        compact(&self.programs, keys, results, |to| Outputs {
            run_lengths: Some(&to[1]),
            indices: to.get(2).map(|starts| &**starts),
            ..VALUES(to)
        })
    }
}

/// In one piece, since a run could cross from one chunk to the next.
fn compact<K: Element>(
    programs: &Programs,
    keys: impl Input<K>,
    mut results: Results,
    roles: Roles,
) -> Result<usize> {
    let (kernels, keys) = (programs.kernels()?, programs.queue().stage(&keys)?);
    results.append(keys.len, |outputs, tally| {
        compaction::enqueue(&kernels, &keys, roles(outputs), tally)
    })?;
    results.finish()
}
