//! The first row of each key: the host's side of `cl/lib/key_table.cl`.

use std::hash::{BuildHasher, RandomState};

use crate::plan::programs::Programs;
use crate::primitives::keyed::codes::{Codes, Keys, launch, word, written};
use crate::primitives::select::Select;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::runtime::memory::scratch::Scratch;
use crate::runtime::view::ViewMut;
use crate::types::error::Result;

/// The right row that a left join gives a left row without a match. No row has this index.
pub const NO_MATCH: u32 = u32::MAX;

/// So many slots cost no more than fewer.
const FEWEST_SLOTS: usize = 1024;

pub struct Table<'p> {
    plan: &'p Programs,
    known: Codes,
    slots: Scratch<'p>,
    /// 0 if a key's slot is its code. No result depends on it, and no keys are slow for every seed.
    seed: u64,
    status: Scratch<'p>,
}

impl<'p> Table<'p> {
    /// Of every key, however many there are.
    pub fn of_all(plan: &'p Programs, known: &Codes) -> Result<Self> {
        Self::new(plan, known, 2 * known.len(), false)
    }

    /// Waits. `None` only if there are more than `most` different keys.
    pub fn of_few(plan: &'p Programs, known: &Codes, most: usize) -> Result<Option<Self>> {
        let table = Self::new(plan, known, 4 * most, true)?;
        Ok((table.is_in_order() || !table.is_flagged(0)?).then_some(table))
    }

    fn new(plan: &'p Programs, known: &Codes, hashed: usize, may_give_up: bool) -> Result<Self> {
        let (queue, hashed) = (plan.queue(), hashed.max(FEWEST_SLOTS));
        let (slots, seed) = match known.span_is_within(hashed + hashed / 2) {
            true => (known.last as usize + 1, 0),
            false => (hashed, RandomState::new().hash_one(()) | 1),
        };
        let (slots, status) = (queue.scratch(slots, 4)?, queue.scratch(2, 4)?);
        queue.fill_region(&slots, &NO_MATCH.to_ne_bytes())?;
        queue.fill_region(&status, &[0; 4])?;
        let table = Self { plan, known: known.clone(), slots, seed, status };
        launch(plan, ("keys_insert", known.key_bytes()), known.len(), |launch| {
            let may_give_up = u32::from(may_give_up && seed != 0);
            table.bind(launch).count(known.len()).value(may_give_up).pointer(&*table.status)
        })?;
        Ok(table)
    }

    /// The kernels' `TABLE_ARGS`, and the slots.
    fn bind<'k>(&self, launch: Launch<'k>) -> Launch<'k> {
        self.known.bind(launch).count(self.slots.len).value(self.seed).pointer(&*self.slots)
    }

    fn is_flagged(&self, flag: usize) -> Result<bool> {
        Ok(self.plan.queue().view::<u32>(&self.status).get(flag)? != 0)
    }

    /// Waits, and tells whether two rows have one key.
    pub fn has_repeats(&self) -> Result<bool> {
        self.is_flagged(1)
    }

    /// Whether the slots are in the order of their keys.
    pub fn is_in_order(&self) -> bool {
        self.seed == 0
    }

    /// Waits for the first row of each key, slot by slot.
    pub fn first_rows(&self) -> Result<Region> {
        without_gaps(self.plan, &self.slots, self.known.len(), Kept::Rows)
    }

    /// The first row with each of `keys`, or [`NO_MATCH`].
    pub fn rows_of(&self, keys: &Keys) -> Result<Region> {
        written(self.plan, keys.region.len, 4, |rows| self.find(keys, Some(rows), None))
    }

    /// Whether there is one.
    pub fn has_each(&self, keys: &Keys) -> Result<Region> {
        written(self.plan, keys.region.len, 1, |mask| self.find(keys, None, Some(mask)))
    }

    fn find(&self, keys: &Keys, rows: Option<&Region>, mask: Option<&Region>) -> Result<()> {
        launch(self.plan, ("keys_find", self.known.key_bytes()), keys.region.len, |launch| {
            keys.uncoded()
                .bind(self.bind(launch))
                .count(keys.region.len)
                .pointer(rows)
                .pointer(mask)
        })
    }
}

/// What is kept of a list of rows.
pub enum Kept {
    Rows,
    Places,
}

/// Waits for those of `rows` that are not [`NO_MATCH`], of which there are at most `most`.
pub fn without_gaps(plan: &Programs, rows: &Region, most: usize, kept: Kept) -> Result<Region> {
    let queue = plan.queue();
    let select =
        plan.kept(["keys", "gaps"], word(4), || Select::<u32>::new(queue, "x != UINT_MAX"))?;
    let room = queue.allocate(most.min(rows.len), 4)?;
    let (rows, output) = (queue.view::<u32>(rows), ViewMut(queue.view::<u32>(&room)));
    let count = match kept {
        Kept::Rows => select.run(rows, output)?,
        Kept::Places => select.indices(rows, output)?,
    };
    queue.fitted(&room, count)
}
