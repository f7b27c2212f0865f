use std::marker::PhantomData;

use crate::plan::impl_plan;
use crate::plan::programs::Programs;
use crate::plan::recipe::{Fuses, Recipe};
use crate::primitives::reading::Reading;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::Output;
use crate::runtime::transfer::columns::Inputs;
use crate::types::checks::matrix::height_of;
use crate::types::element::Element;
use crate::types::error::Result;
use crate::types::tuning::{TileShape, Workload};

/// Turns the rows of a row-major matrix into its columns.
///
/// A call is one launch, which reads and writes each element once and needs no scratch for data on
/// the device. One program serves every shape.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let mut planes = [0u8; 6];
/// Transpose::new(&queue)?.run(&[1, 2, 3, 11, 12, 13], 3, &mut planes)?;
/// assert_eq!(planes, [1, 11, 2, 12, 3, 13]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Transpose<T> {
    programs: Programs,
    element: PhantomData<T>,
}

impl_plan!(Transpose<T>);

const NAME: &str = "Transpose";

impl<T: Element> Transpose<T> {
    /// Makes the plan.
    pub fn new(queue: &Queue) -> Result<Self> {
        let recipe = Recipe {
            local_bytes: |recipe, shape, _| (33 << patch_bits(shape)) / 32 * recipe.input.bytes,
            ..Recipe::new::<T>(NAME, "transpose.cl", Workload::Transpose)
        };
        Ok(Self {
            programs: Programs::checked(queue, recipe.fusing(Fuses::MAP))?,
            element: PhantomData,
        })
    }

    /// Overwrites `output`, which is as long as `input`, whose rows have `width` elements. A width
    /// of 0, or one that does not divide the length, is an error.
    pub fn run(
        &self,
        input: impl Inputs<T>,
        width: usize,
        mut output: impl Output<T>,
    ) -> Result<()> {
        let mut input = Reading::new(&self.programs, &input)?;
        let height = height_of(NAME, input.len(), width)?;
        let (output, mut operands) = (input.overwritten(&mut output)?, input.take_columns());
        operands.push(output);
        for operand in operands.iter().filter(|operand| operand.is_on_host()) {
            self.programs.queue().check_whole("a slice", operand.len * operand.element_bytes)?;
        }
        input.programs.stream_in_chunks(operands, usize::MAX, &mut |kernels, staged| {
            let [row_bits, column_bits] = patch_sides(patch_bits(kernels.shape), height, width);
            let (down, across) = (height.div_ceil(1 << row_bits), width.div_ceil(1 << column_bits));
            kernels.launch("transpose", down * across, |launch| {
                let launch = launch.region(&staged[0]).region(&staged[staged.len() - 1]);
                launch
                    .count(height)
                    .count(width)
                    .value(row_bits)
                    .value(column_bits)
                    .value(down as u32)
            })
        })
    }
}

/// The logarithm of `PATCH`.
fn patch_bits(shape: TileShape) -> u32 {
    shape.group.ilog2() + (shape.rows * shape.pack).ilog2()
}

/// Those of its rows and columns: a square, unless the matrix is narrower or shorter than that.
fn patch_sides(bits: u32, height: usize, width: usize) -> [u32; 2] {
    let bits_to_cover = |len: usize| usize::BITS - len.saturating_sub(1).leading_zeros();
    let column_bits = (bits / 2).max(bits.saturating_sub(bits_to_cover(height)));
    let column_bits = column_bits.min(bits_to_cover(width));
    [bits - column_bits, column_bits]
}
