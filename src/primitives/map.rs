use std::marker::PhantomData;

use crate::error::check_len;
use crate::plan::{Expression, Programs, Recipe, impl_plan};
use crate::runtime::{Region, Staged};
use crate::tuning::Workload;
use crate::{Element, Elements, InPlace, Inputs, Output, Queue, Result};

/// Computes each element of the output from those at the same index of up to three inputs.
///
/// The expression is OpenCL C over the inputs' elements `x`, `y` and `z`, the index `i` (a
/// `ulong`) and the parameters set by [`with`](crate::Plan::with). It may also be statements that
/// `return` the result. It is evaluated once for each index, in no particular order, and converted
/// to the output's type as C assigns: write `convert_uchar_sat(x)` where a value may not fit.
///
/// The text is code, trusted like the rest of your program. It is built on first use, or by
/// [`prepare`](crate::Plan::prepare). A call is one launch, which reads and writes each element
/// once and needs no scratch for data on the device.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let mut x = queue.zeros::<f32>(4)?;
/// Map::new(&queue, "i")?.run((), &mut x)?;
/// Map::new(&queue, "x * factor")?.with("factor", 100.0f32).run_in_place(&mut x)?;
/// assert_eq!(x.to_vec()?, [0.0, 100.0, 200.0, 300.0]);
///
/// let mut pixels = [0u8; 4];
/// Map::new(&queue, "y ? convert_uchar_sat(x) : 0")?.run((&x, &[1u8, 1, 0, 1]), &mut pixels)?;
/// assert_eq!(pixels, [0, 100, 0, 255]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Map<T, U = T> {
    programs: Programs,
    types: PhantomData<(T, U)>,
}

impl_plan!(Map<T: Elements, U: Element>);

impl<T: Elements, U: Element> Map<T, U> {
    /// A plan that writes the value of `expression`.
    pub fn new(queue: &Queue, expression: impl Into<String>) -> Result<Self> {
        let resizes = T::types().iter().any(|input| input.bytes != size_of::<U>());
        let workload = if resizes { Workload::Resizing } else { Workload::Elementwise };
        let mut recipe = Recipe::new::<U>("Map", "map.cl", workload).reading::<T>();
        let no_input = T::types().is_empty();
        let signature = if no_input { "acc_t op_map(ulong i" } else { recipe.map_signature() };
        recipe.expressions = vec![Expression { label: "map", signature, text: expression.into() }];
        let programs = Programs::new(queue, recipe.define("NO_INPUT", u8::from(no_input)));
        Ok(Self { programs, types: PhantomData })
    }

    /// Overwrites `output`, which is as long as each input. `inputs` is one input, a tuple of two
    /// or three, or `()`.
    pub fn run(&self, inputs: impl Inputs<T>, mut output: impl Output<U>) -> Result<()> {
        let queue = self.programs.queue();
        let inputs = inputs.stage("Map", queue)?;
        let Some((first, others)) = inputs.split_first() else {
            return queue.overwrite(&mut output, |output| self.enqueue(None, &[], output));
        };
        check_len("Map", "output", first.len, output.element_count())?;
        queue.overwrite(&mut output, |output| self.enqueue(Some(first), others, output))
    }

    /// Overwrites the first input, `x`.
    ///
    /// ```
    /// # use clprims::*;
    /// # let queue = Queue::best()?;
    /// let mut position = [1.0f32, 2.0];
    /// let advance = Map::new(&queue, "x + dt * y")?.with("dt", 0.5f32);
    /// advance.run_in_place((&mut position, &[4.0f32, -4.0]))?;
    /// assert_eq!(position, [3.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run_in_place(&self, mut data: impl InPlace<T, U>) -> Result<()> {
        data.update("Map", self.programs.queue(), |x, others| self.enqueue(Some(x), others, x))
    }

    fn enqueue(&self, first: Option<&Region>, others: &[Staged], output: &Region) -> Result<()> {
        let kernels = self.programs.kernels()?.zipped_with(others);
        kernels.check_not_a_table(output)?;
        let tiling = kernels.tile_by_blocks(output);
        kernels.launch("map", tiling.groups, |launch| {
            let launch = match first {
                Some(first) => launch.region(first),
                None => launch.pointer(None).count(0),
            };
            tiling.extent(launch.region(output))
        })
    }
}
