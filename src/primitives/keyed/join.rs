use std::marker::PhantomData;

use crate::plan::impl_plan;
use crate::plan::programs::Programs;
use crate::primitives::keyed::codes;
use crate::primitives::keyed::key::{Key, deliver, with_keys};
use crate::primitives::keyed::matching::Sides;
use crate::primitives::reading::Reading;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::Output;
use crate::runtime::transfer::columns::Inputs;
use crate::types::error::{Result, check_room};

/// Pairs the rows of two sides whose keys are equal. Either may be in any order.
///
/// No key is reserved: both zeros are one key, as are all NaNs. Pairs come by left row, and then
/// by right row. The right side is put in a table, so it should be the shorter one. Writing the pairs
/// is shared evenly, however many one key has.
///
/// A call waits for the number of pairs. If the outputs or the device cannot hold them, its error
/// gives that number. A side may have up to 2³² − 1 rows, or both together if the keys are tuples.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let (join, orders, customers) = (Join::new(&queue)?, [7, 3, 9], [9, 7, 7]);
/// let (mut left, mut right) = ([0; 4], [0; 4]);
/// let pairs = join.inner(&orders, &customers, &mut left, &mut right)?;
/// assert_eq!((&left[..pairs], &right[..pairs]), (&[0, 0, 2][..], &[1, 2, 0][..]));
/// join.left(&orders, &customers, &mut left, &mut right)?;
/// assert_eq!((left, right), ([0, 0, 1, 2], [1, 2, NO_MATCH, 0]));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Join<K> {
    programs: Programs,
    key: PhantomData<K>,
}

impl_plan!(Join<K: Key>);

impl<K: Key> Join<K> {
    /// Makes the plan.
    pub fn new(queue: &Queue) -> Result<Self> {
        Ok(Self { programs: codes::plan(queue, "Join", K::types()[0].bytes), key: PhantomData })
    }

    /// Writes the two rows of each pair to the front of the outputs, and returns their number.
    pub fn inner(
        &self,
        left: impl Inputs<K>,
        right: impl Inputs<K>,
        left_rows: impl Output<u32>,
        right_rows: impl Output<u32>,
    ) -> Result<usize> {
        self.pairs((left, right), false, left_rows, right_rows)
    }

    /// The same, with a pair of [`NO_MATCH`](crate::NO_MATCH) for each left row that has no other.
    pub fn left(
        &self,
        left: impl Inputs<K>,
        right: impl Inputs<K>,
        left_rows: impl Output<u32>,
        right_rows: impl Output<u32>,
    ) -> Result<usize> {
        self.pairs((left, right), true, left_rows, right_rows)
    }

    /// Writes 1 for each left row whose key a right row has, and 0 for the others.
    pub fn is_in(
        &self,
        left: impl Inputs<K>,
        right: impl Inputs<K>,
        mut mask: impl Output<u8>,
    ) -> Result<()> {
        let left = Reading::new(&self.programs, &left)?;
        let mask = left.output("mask", &mut mask)?;
        self.with_sides(left, right, |sides| {
            deliver(&self.programs, &sides.matches()?, "mask", mask)
        })
        .map(drop)
    }

    fn pairs(
        &self,
        (left, right): (impl Inputs<K>, impl Inputs<K>),
        keeps_unmatched: bool,
        left_rows: impl Output<u32>,
        right_rows: impl Output<u32>,
    ) -> Result<usize> {
        let plan = &self.programs;
        self.with_sides(Reading::new(plan, &left)?, right, |sides| {
            let [left, right] = sides.pairs(keeps_unmatched, |pairs| {
                check_room("Join", "left_rows", pairs, left_rows.element_count())?;
                check_room("Join", "right_rows", pairs, right_rows.element_count())
            })?;
            deliver(plan, &left, "left_rows", left_rows)?;
            deliver(plan, &right, "right_rows", right_rows)
        })
    }

    fn with_sides<R>(
        &self,
        left: Reading,
        right: impl Inputs<K>,
        work: impl FnOnce(Sides) -> Result<R>,
    ) -> Result<R> {
        let (plan, right) = (&self.programs, Reading::uncounted(&self.programs, &right)?);
        with_keys::<K, R>(plan, left, |left| {
            with_keys::<K, R>(plan, right, |right| work(Sides::new(plan, &left, &right)?))
        })
    }
}
