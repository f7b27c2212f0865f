//! Finding the keys of one side among those of another: with `cl/join.cl`.

use crate::plan::programs::Programs;
use crate::primitives::expansion;
use crate::primitives::keyed::census::{Census, check_columns, check_rows_fit};
use crate::primitives::keyed::codes::{Codes, Keys, all_rows, take, word, written};
use crate::primitives::keyed::table::{Kept, Table, without_gaps};
use crate::primitives::scan::Scan;
use crate::runtime::ledger::spoilage::Access;
use crate::runtime::memory::region::Region;
use crate::runtime::view::ViewMut;
use crate::types::error::{Error, Result};

/// Two sides, with one key for each row.
pub struct Sides<'p> {
    plan: &'p Programs,
    left: Keys,
    right: Codes,
}

impl<'p> Sides<'p> {
    /// Of the same types, column by column.
    pub fn new(plan: &'p Programs, left: &[Keys], right: &[Keys]) -> Result<Self> {
        let (call, queue) = (plan.recipe().primitive, plan.queue());
        check_columns(call, left).and_then(|()| check_columns(call, right))?;
        let (left_len, right_len) = (left[0].region.len, right[0].region.len);
        check_rows_fit(call, right_len)?;
        if let ([left], [right]) = (left, right) {
            return Ok(Self { plan, left: left.clone(), right: right.survey(plan)? });
        }
        // Both sides must be packed alike.
        check_rows_fit(call, left_len + right_len)?;
        let both = left.iter().zip(right).map(|(left, right)| {
            let joined = written(plan, left_len + right_len, left.region.element_bytes, |both| {
                queue.copy_region(&left.region, &both.part(0, left_len))?;
                queue.copy_region(&right.region, &both.part(left_len, right_len))
            });
            joined.map(|region| left.like(region))
        });
        let codes = Census::new(plan, both.collect::<Result<_>>()?)?.codes()?;
        let side = |start, len| codes.like(codes.keys.region.part(start, len));
        Ok(Self { plan, left: side(0, left_len).keys, right: side(left_len, right_len) })
    }

    /// A byte for each left row: 1 if a right row has its key, and otherwise 0.
    pub fn matches(&self) -> Result<Region> {
        Table::of_all(self.plan, &self.right)?.has_each(&self.left)
    }

    /// The left and the right row of each pair. `check` may refuse their number.
    pub fn pairs(
        &self,
        keeps_unmatched: bool,
        check: impl Fn(usize) -> Result<()>,
    ) -> Result<[Region; 2]> {
        let (plan, len) = (self.plan, self.left.region.len);
        check_rows_fit(plan.recipe().primitive, len)?;
        let table = Table::of_all(plan, &self.right)?;
        if table.has_repeats()? {
            drop(table);
            return self.pairs_with_repeats(keeps_unmatched, check);
        }
        let found = table.rows_of(&self.left)?;
        let left = match keeps_unmatched {
            true => all_rows(plan, len)?,
            false => without_gaps(plan, &found, len, Kept::Places)?,
        };
        check(left.len)?;
        let right = if left.len == len { found } else { take(plan, &found, &left, None)? };
        Ok([left, right])
    }

    fn pairs_with_repeats(
        &self,
        keeps_unmatched: bool,
        check: impl Fn(usize) -> Result<()>,
    ) -> Result<[Region; 2]> {
        let (plan, queue, len) = (self.plan, self.plan.queue(), self.left.region.len);
        let mut census = Census::of_codes(plan, self.right.clone())?;
        let (rows, offsets) = (census.rows()?, census.offsets()?);
        let found = Table::of_all(plan, &census.distinct()?)?.rows_of(&self.left)?;
        let programs = plan.relative(["join", "pairs"], word(4), || {
            Ok(Programs::new(queue, expansion::recipe::<u32>(plan.recipe().primitive, "join.cl")))
        })?;
        let (kernels, ends) = (programs.kernels()?, queue.scratch(len, size_of::<u64>())?);
        kernels.launch("join_count", kernels.stretches(len), |launch| {
            let launch = launch.pointer(&found).pointer(&offsets);
            launch.value(u32::from(keeps_unmatched)).pointer(&*ends).count(len)
        })?;
        let scan = plan.kept(["join", "ends"], word(8), || Scan::<u64>::sum(queue))?;
        scan.inclusive_in_place(ViewMut(queue.view(&ends)))?;
        let total = len.checked_sub(1).map_or(Ok(0), |last| queue.view::<u64>(&ends).get(last))?;
        let total = self.check_room(total)?;
        check(total)?;
        let in_all = |error: Error| error.needing(&format!("a join of {total} pairs"), 8 * total);
        let room = || queue.allocate(total, size_of::<u32>()).map_err(in_all);
        let pairs = [room()?, room()?];
        let [left, right] = pairs.clone().map(|rows| rows.allowing(Access::Overwrite));
        expansion::run(&kernels, "join_pairs", (&ends, total), |launch| {
            launch.pointer(&found).pointer(&offsets).pointer(&rows).pointer(&left).pointer(&right)
        })?;
        Ok(pairs)
    }

    fn check_room(&self, pairs: u64) -> Result<usize> {
        let (call, device) = (self.plan.recipe().primitive, self.plan.queue().device());
        let most = device.info().max_buffer.min(device.info().global_memory / 2) / 4;
        usize::try_from(pairs).ok().filter(|_| pairs <= most).ok_or_else(|| Error::OutOfMemory {
            details: format!("{call} would give {pairs} pairs, but {device} can hold {most}"),
        })
    }
}
