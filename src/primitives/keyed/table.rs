//! The first row of each key: the host's side of `cl/lib/key_table.cl`.

use std::hash::{BuildHasher, RandomState};

use crate::plan::programs::Programs;
use crate::primitives::keyed::codes::{Codes, Keys, fill, launch, steps, word, written};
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
/// A table for few keys has so many slots for each.
const SLOTS_PER_FEW: usize = 4;
/// The kernels' `REPEATS` and `KEY_COUNT`.
const STATUS_WORDS: usize = 2;

pub struct Table<'p> {
    plan: &'p Programs,
    known: Codes,
    /// The slots, then the `STATUS_WORDS`.
    words: Scratch<'p>,
    /// 0 if a key's slot is its code. No result depends on it, and no keys are slow for every seed.
    seed: u64,
}

/// Whether a slot for each code costs little more than that many slots by hash.
fn goes_by_code(known: &Codes, hashed: usize) -> bool {
    known.span_is_within(hashed + hashed / 2)
}

impl<'p> Table<'p> {
    /// Of every key, however many there are.
    pub fn of_all(plan: &'p Programs, known: &Codes) -> Result<Self> {
        Self::of_front(plan, known, known.len(), 2 * known.len())
    }

    /// Whether [`first_rows_of_few`](Self::first_rows_of_few) has no use for the codes' range.
    pub fn hashes_few(known: &Codes, most: usize) -> bool {
        !goes_by_code(known, SLOTS_PER_FEW * most)
    }

    /// Waits for the first row of each key, in the keys' order unless it hashes. `None` only if there
    /// are more than `most` different keys.
    pub fn first_rows_of_few(
        plan: &Programs,
        known: &Codes,
        most: usize,
    ) -> Result<Option<Region>> {
        let (len, bytes, hashes) = (known.len(), known.key_bytes(), Self::hashes_few(known, most));
        // So many rows show most of the keys if those are few, and often that they are not.
        let front = if hashes { len.min(most + most / 2) } else { len };
        let table = Table::of_front(plan, known, front, SLOTS_PER_FEW * most)?;
        if front < len {
            let held = plan.queue().scratch(table.slots().len, bytes.max(size_of::<u32>()))?;
            launch(plan, ("keys_copy_held", bytes), held.len, |launch| {
                table.bind(launch).pointer(&*held)
            })?;
            let programs = steps(plan, bytes)?;
            let kernels = programs.kernels()?;
            kernels.launch("keys_insert_more", kernels.waves(len - front), |launch| {
                table.bind(launch).pointer(&*held).count(front).count(len).value(most as u32 + 1)
            })?;
        }
        let rows = without_gaps(plan, &table.slots(), len, Kept::Rows)?;
        Ok((!hashes || rows.len <= most).then_some(rows))
    }

    /// Of the first `rows`, in at least `hashed` slots unless it goes by code.
    fn of_front(plan: &'p Programs, known: &Codes, rows: usize, hashed: usize) -> Result<Self> {
        let hashed = hashed.max(FEWEST_SLOTS);
        let (slots, seed) = match goes_by_code(known, hashed) {
            true => (known.last as usize + 1, 0),
            false => (hashed, RandomState::new().hash_one(()) | 1),
        };
        let words = plan.queue().scratch(slots + STATUS_WORDS, size_of::<u32>())?;
        fill(plan, known.key_bytes(), &words, NO_MATCH)?;
        let table = Self { plan, known: known.clone(), words, seed };
        let insert = ("keys_insert", known.key_bytes());
        launch(plan, insert, rows, |launch| table.bind(launch).count(rows)).map(|()| table)
    }

    fn slots(&self) -> Region {
        self.words.part(0, self.words.len - STATUS_WORDS)
    }

    /// The kernels' `TABLE_ARGS`, and the slots.
    fn bind<'k>(&self, launch: Launch<'k>) -> Launch<'k> {
        self.known.bind(launch).count(self.slots().len).value(self.seed).pointer(&*self.words)
    }

    /// Waits, and tells whether two rows have one key.
    pub fn has_repeats(&self) -> Result<bool> {
        Ok(self.plan.queue().view::<u32>(&self.words).get(self.slots().len)? != NO_MATCH)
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
