//! Counts, sums and means by key: in exact bins for few groups, and after a sort for many.

use crate::plan::skipping_nan;
use crate::primitives::gather::Gather;
use crate::primitives::grouped::groups::Groups;
use crate::primitives::grouped::statistics::Moments;
use crate::primitives::keyed::census::{Census, LEAST_FEW};
use crate::primitives::keyed::codes::{Codes, written};
use crate::primitives::keyed::planes::{MOST_ROWS, Planes};
use crate::primitives::reading::Reading;
use crate::primitives::reduce::Reduce;
use crate::primitives::stats::Stats;
use crate::runtime::memory::region::Region;
use crate::runtime::transfer::operand::Operand;
use crate::runtime::transfer::source::Columns;
use crate::runtime::view::ViewMut;
use crate::types::cl::{TOTAL_COUNT, TOTAL_MEAN, TOTAL_SUM};
use crate::types::dtype::DType;
use crate::types::element::{Addable, Element, Holds, Number};
use crate::types::error::Result;
use crate::types::op::{Op, Operator};

/// Of some values, which are as many as the keys.
pub struct Totals<'a, T> {
    census: &'a mut Census,
    values: &'a dyn Columns<T>,
    sorted: Option<Region>,
}

/// One of the `TOTAL`s of `cl/keyed_totals.cl`, and whether it leaves out NaNs.
pub type Wanted = (usize, bool);

impl<'a, T: Element> Totals<'a, T> {
    pub fn new(census: &'a mut Census, values: &'a dyn Columns<T>) -> Self {
        Self { census, values, sorted: None }
    }

    /// The values, group by group.
    pub fn sorted(&mut self) -> Result<Region> {
        if let Some(sorted) = &self.sorted {
            return Ok(sorted.clone());
        }
        let (plan, values) = (self.census.plan.clone(), self.values);
        let values = Reading::new(&plan, &values)?.part::<T>();
        let (queue, values) = (plan.queue(), &*plan.queue().stage(&values)?);
        let sorted = match self.census.rows_to_gather_by() {
            Some(rows) => written(&plan, rows.len, size_of::<T>(), |sorted| {
                let gather =
                    plan.kept(["totals", "gather"], DType::of::<T>(), || Gather::<T>::new(queue))?;
                gather.run(queue.view(values), queue.view::<u32>(rows), ViewMut(queue.view(sorted)))
            }),
            None => self.census.sorted(Some(values)),
        }?;
        Ok(self.sorted.insert(sorted).clone())
    }
}

impl<T: Number> Totals<'_, T> {
    /// Each of `wanted`: counts as `u64`, sums as `S` and means as `M`.
    pub fn find<S, M>(&mut self, wanted: &[Wanted]) -> Result<Vec<Result<Region>>>
    where
        S: Addable + Holds<T>,
        M: Number,
    {
        let (plan, values) = (self.census.plan.clone(), self.values);
        let counts_rows = wanted.iter().any(|&(total, _)| total != TOTAL_SUM);
        let Some(planes) = self
            .census
            .in_bins(DType::of::<T>(), |keys| Planes::new(&plan, keys, values, counts_rows))?
        else {
            return Ok(wanted.iter().map(|&wanted| self.after_sort::<S, M>(wanted)).collect());
        };
        let read = |&(total, skips_nan): &Wanted| match total {
            TOTAL_SUM => planes.totals::<S>(total, skips_nan),
            TOTAL_MEAN => planes.totals::<M>(total, skips_nan),
            _ => planes.totals::<u64>(total, skips_nan),
        };
        Ok(wanted.iter().map(read).collect())
    }

    fn after_sort<S: Addable + Holds<T>, M: Number>(&mut self, wanted: Wanted) -> Result<Region> {
        self.sorted()?;
        match wanted {
            (TOTAL_SUM, skips_nan) => self.reduced("sum", Op::<S>::sum(), skips_nan),
            (TOTAL_COUNT, false) => self.census.counts(),
            (TOTAL_COUNT, true) => self.reduced("count", Op::<u64>::sum().map("1"), true),
            (_, skips_nan) => {
                let plan = self.census.plan.clone();
                let stats = plan
                    .kept(["totals", "mean"], DType::of::<T>(), || Stats::<T>::new(plan.queue()))?;
                self.of_groups(|sorted, groups, means: ViewMut<M>| {
                    let sorted = plan.queue().view(sorted);
                    skipping_nan(stats, skips_nan).moments_each(
                        sorted,
                        groups,
                        Moments::Mean,
                        means,
                    )
                })
            }
        }
    }

    fn reduced<A: Element>(
        &mut self,
        name: &'static str,
        op: impl Operator<T, A>,
        skips_nan: bool,
    ) -> Result<Region> {
        let plan = self.census.plan.clone();
        let reduce = plan
            .kept(["totals", name], DType::of::<T>(), || Reduce::<T, A>::new(plan.queue(), op))?;
        self.of_groups(|sorted, groups, results| {
            skipping_nan(reduce, skips_nan).run_each(plan.queue().view(sorted), groups, results)
        })
    }

    fn of_groups<O: Element>(
        &mut self,
        write: impl FnOnce(&Region, &Groups, ViewMut<O>) -> Result<()>,
    ) -> Result<Region> {
        let (sorted, offsets, plan) = (self.sorted()?, self.census.offsets()?, &self.census.plan);
        let groups =
            Groups::of_offsets(Operand::device(&offsets), DType::of::<u32>(), Default::default());
        written(plan, offsets.len - 1, size_of::<O>(), |results| {
            write(&sorted, &groups, ViewMut(plan.queue().view(results)))
        })
    }
}

impl Census {
    /// The number of rows in each group.
    pub fn counts(&mut self) -> Result<Region> {
        if let Some(counts) = self.counts_by_offsets()? {
            return Ok(counts);
        }
        let plan = self.plan.clone();
        // Any values would do, and the keys are read anyway.
        let planes = self.in_bins(DType::of::<u64>(), |keys| {
            let (queue, words) = (plan.queue(), &keys.keys.region);
            match keys.key_bytes() {
                1 => Planes::new(&plan, keys, &queue.view::<u8>(words), true),
                2 => Planes::new(&plan, keys, &queue.view::<u16>(words), true),
                4 => Planes::new(&plan, keys, &queue.view::<u32>(words), true),
                _ => Planes::new(&plan, keys, &queue.view::<u64>(words), true),
            }
        })?;
        match planes {
            Some(planes) => planes.totals::<u64>(TOTAL_COUNT, false),
            None => self.offsets().and_then(|_| self.counts()),
        }
    }

    /// What `add` makes of short codes. `None` just if the groups are many, or the rows too many.
    fn in_bins<'p>(
        &mut self,
        value: DType,
        add: impl Fn(&Codes) -> Result<Planes<'p>>,
    ) -> Result<Option<Planes<'p>>> {
        if self.len() > MOST_ROWS {
            return Ok(None);
        }
        // An f64 has twice the bins.
        let is_wide = value.is_float() && value.bytes == size_of::<f64>();
        let most = (self.few() >> u8::from(is_wide)).max(LEAST_FEW);
        // A guess that holds saves a read of the keys.
        for is_guess in [true, false] {
            let codes = if is_guess { self.guess()? } else { Some(self.short_codes(most)?) };
            let Some(codes) = codes.filter(|codes| codes.span_is_within(most)) else {
                continue;
            };
            let planes = add(&codes)?;
            if !is_guess || planes.listed.len > 0 {
                return self.note(&codes, &planes.listed).map(|()| Some(planes));
            }
        }
        Ok(None)
    }
}
