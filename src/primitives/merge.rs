use std::marker::PhantomData;

use crate::plan::impl_plan;
use crate::plan::kernels::Kernels;
use crate::plan::programs::Programs;
use crate::primitives::comparison;
use crate::primitives::merge_tiles::{self, Run, Tiles};
use crate::primitives::reading::Reading;
use crate::runtime::launch::Launch;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::Output;
use crate::runtime::transfer::columns::Inputs;
use crate::types::element::{Element, Number};
use crate::types::error::Result;

/// Merges two sorted inputs into one sorted output, reading and writing each element once.
///
/// The merge is stable: of equal keys, those of the first input come first. Either input may be
/// empty. If one is not sorted, the output holds every element once, in no stated order. Scratch is
/// a few bytes for each tile.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let merge = Merge::new(&queue)?;
/// let mut times = [0u32; 5];
/// merge.run(&[1, 4, 9], &[2, 4], &mut times)?;
/// assert_eq!(times, [1, 2, 4, 4, 9]);
///
/// let mut events = [0u8; 5];
/// merge.run_pairs(&[1, 4, 9], b"abc", &[2, 4], b"XY", &mut times, &mut events)?;
/// assert_eq!(&events, b"aXbYc");
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Merge<K> {
    programs: Programs,
    key: PhantomData<K>,
}

impl_plan!(Merge<K>);

impl<K: Number> Merge<K> {
    /// For inputs that ascend in [`RadixSort`](crate::RadixSort)'s order.
    pub fn new(queue: &Queue) -> Result<Self> {
        Ok(Self::comparing(queue, None))
    }
}

impl<K: Element> Merge<K> {
    /// For inputs sorted by the comparison `less`, as in [`MergeSort::by`](crate::MergeSort::by).
    pub fn by(queue: &Queue, less: impl Into<String>) -> Result<Self> {
        Ok(Self::comparing(queue, Some(less.into())))
    }

    fn comparing(queue: &Queue, less: Option<String>) -> Self {
        let recipe = merge_tiles::recipe::<K>("Merge", "merge.cl");
        Self { programs: comparison::programs(queue, recipe, less), key: PhantomData }
    }

    /// For inputs, and an output, in the opposite order. Ties still go to the first input.
    #[must_use]
    pub fn descending(self) -> Self {
        Self { programs: comparison::descending(self.programs), ..self }
    }

    /// Builds now what the first [`run_pairs`](Self::run_pairs) with values of `V` would build.
    pub fn prepare_pairs<V: Element>(&self) -> Result<()> {
        self.programs.moving_values(size_of::<V>()).prepare()
    }

    /// Merges `a` and `b` into `output`, which must be as long as both together.
    pub fn run(
        &self,
        a: impl Inputs<K>,
        b: impl Inputs<K>,
        mut output: impl Output<K>,
    ) -> Result<()> {
        let both = [Reading::new(&self.programs, &a)?, Reading::uncounted(&self.programs, &b)?];
        let mut output = Reading::output_of_all(&both, "output", &mut output)?;
        let [a, b] = both.map(Reading::part::<K>);
        let kernels = self.programs.kernels()?;
        let (a, b) = (kernels.queue.stage(&a)?, kernels.queue.stage(&b)?);
        kernels.queue.overwrite(&mut output, |output| {
            enqueue(&kernels, [&*a, &*b, output].map(|keys| Run { keys, values: None }))
        })
    }

    /// As [`run`](Self::run), moving each key's value with it.
    pub fn run_pairs<V: Element>(
        &self,
        a_keys: impl Inputs<K>,
        a_values: impl Inputs<V>,
        b_keys: impl Inputs<K>,
        b_values: impl Inputs<V>,
        mut output_keys: impl Output<K>,
        mut output_values: impl Output<V>,
    ) -> Result<()> {
        let plan = &self.programs;
        let mut both = [Reading::new(plan, &a_keys)?, Reading::uncounted(plan, &b_keys)?];
        let a_values = both[0].beside(plan, "a_values", &a_values)?;
        let b_values = both[1].beside(plan, "b_values", &b_values)?;
        let mut output_keys = Reading::output_of_all(&both, "output_keys", &mut output_keys)?;
        let mut output_values = Reading::output_of_all(&both, "output_values", &mut output_values)?;
        let [a_keys, b_keys] = both.map(Reading::part::<K>);
        let programs = self.programs.moving_values(size_of::<V>());
        let (kernels, queue) = (programs.kernels()?, programs.queue());
        let (a_keys, a_values) = (queue.stage(&a_keys)?, queue.stage(&a_values)?);
        let (b_keys, b_values) = (queue.stage(&b_keys)?, queue.stage(&b_values)?);
        queue.overwrite(&mut output_keys, |keys| {
            queue.overwrite(&mut output_values, |values| {
                let runs = [(&*a_keys, &*a_values), (&*b_keys, &*b_values), (keys, values)];
                enqueue(&kernels, runs.map(|(keys, values)| Run { keys, values: Some(values) }))
            })
        })
    }
}

fn enqueue<'k>(kernels: &'k Kernels, [a, b, output]: [Run; 3]) -> Result<()> {
    output.check_not_a_table(kernels)?;
    let (queue, tiles) = (kernels.queue, Tiles::new(kernels, 2, output.keys.len));
    let pieces = queue.scratch(tiles.piece_bytes(), 1)?;
    queue.with_mailbox(tiles.count.min(kernels.groups_to_share(1)), 8, |mailbox, epoch| {
        let merge = |launch: Launch<'k>| {
            let launch = b.arguments(a.arguments(launch).count(a.keys.len)).count(b.keys.len);
            launch.pointer(&*pieces).pointer(mailbox).value(epoch)
        };
        match kernels.shape.group > 1 && tiles.count <= kernels.groups_to_share(1) {
            true if queue.groups_may_wait() => {
                return kernels
                    .launch("merge_few", tiles.count, |launch| output.arguments(merge(launch)));
            }
            true => kernels.launch("merge_cut_few", tiles.count, merge)?,
            false => tiles.cut(kernels, "merge_cut", merge)?,
        }
        kernels.launch("merge_tiles", tiles.count, |launch| output.arguments(merge(launch)))
    })
}
