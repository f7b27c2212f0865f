//! What is known of the groups of some keys. Each fact is found when it is first asked for.
//!
//! Few groups are found in a table, and many by a sort. The facts are the same either way. Groups
//! are in ascending order of key, and each one's rows in the input's.

use crate::plan::Plan;
use crate::plan::programs::Programs;
use crate::primitives::keyed::codes::{Codes, Keys, Moved, launch, take, word, written};
use crate::primitives::keyed::table::Table;
use crate::primitives::select::Select;
use crate::runtime::ledger::spoilage::Access;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::view::ViewMut;
use crate::types::element::Element;
use crate::types::error::{Error, Result, check_len};

/// Past about so many groups, a sort is quicker than a table or bins.
const MOST_FEW: usize = 1 << 20;
/// So many are few in any input.
pub(super) const LEAST_FEW: usize = 256;
/// Between those, a group's bins take about twice the memory of this many rows' keys and values.
const ROWS_PER_FEW: usize = 32;

#[derive(Clone)]
pub struct Census {
    pub(super) plan: Programs,
    columns: Vec<Keys>,
    /// One for each row's keys.
    codes: Option<Codes>,
    /// By a sample. Some keys may have none of these.
    guessed: Option<Codes>,
    has_tried_table: bool,
    /// Each group's key, of the type of those of `codes`.
    distinct: Option<Region>,
    first_rows: Option<Region>,
    numbers: Option<Region>,
    rows: Option<Region>,
    offsets: Option<Region>,
}

/// Checks that there are equally many keys in each column.
pub fn check_columns(call: &'static str, columns: &[Keys]) -> Result<()> {
    let len = columns[0].region.len;
    columns.iter().try_for_each(|column| check_len(call, "keys", len, column.region.len))
}

pub fn check_rows_fit(call: &str, len: usize) -> Result<()> {
    u32::try_from(len).map(drop).map_err(|_| {
        Error::InvalidArgument(format!(
            "{call}: rows are numbered in u32, which cannot hold {len}; use `RadixSort` and \
             `ReduceByKey` or `Search`"
        ))
    })
}

/// The fact in a field, which `$find` fills if need be.
macro_rules! known {
    ($census:ident.$field:ident, $find:expr) => {{
        match $census.$field.clone() {
            Some(known) => known,
            None => {
                let found = $find;
                $census.$field.insert(found).clone()
            }
        }
    }};
}

impl Census {
    /// Of one or more columns.
    pub fn new(plan: &Programs, columns: Vec<Keys>) -> Result<Self> {
        check_columns(plan.recipe().primitive, &columns)?;
        check_rows_fit(plan.recipe().primitive, columns[0].region.len)?;
        Ok(Self {
            plan: plan.clone(),
            columns,
            codes: None,
            guessed: None,
            has_tried_table: false,
            distinct: None,
            first_rows: None,
            numbers: None,
            rows: None,
            offsets: None,
        })
    }

    pub fn of_codes(plan: &Programs, codes: Codes) -> Result<Self> {
        Ok(Self { codes: Some(codes.clone()), ..Self::new(plan, vec![codes.keys])? })
    }

    pub fn queue(&self) -> &Queue {
        self.plan.queue()
    }

    pub fn len(&self) -> usize {
        self.columns[0].region.len
    }

    /// The most groups that count as few.
    pub(super) fn few(&self) -> usize {
        (self.len() / ROWS_PER_FEW).clamp(LEAST_FEW, MOST_FEW)
    }

    pub fn codes(&mut self) -> Result<Codes> {
        Ok(known!(self.codes, self.pack()?))
    }

    fn pack(&self) -> Result<Codes> {
        let plan = &self.plan;
        let numbered = |codes| Self::of_codes(plan, codes)?.numbers_as_codes();
        self.columns[1..].iter().try_fold(self.columns[0].survey(plan)?, |mut major, column| {
            let mut minor = column.survey(plan)?;
            // The numbers of groups have 32 bits, so two of them always fit.
            loop {
                match major.last_with(&minor) {
                    Some(last) => return major.followed_by(plan, &minor, last),
                    None if major.last > minor.last => major = numbered(major)?,
                    None => minor = numbered(minor)?,
                }
            }
        })
    }

    /// Codes by a sample, if nothing better is known. Some keys may have none.
    pub(super) fn guess(&mut self) -> Result<Option<Codes>> {
        if let ([only], None, None) = (&self.columns[..], &self.codes, &self.guessed) {
            let (codes, is_certain) = only.guess(&self.plan)?;
            *(if is_certain { &mut self.codes } else { &mut self.guessed }) = Some(codes);
        }
        Ok(self.guessed.clone().filter(|_| self.codes.is_none()))
    }

    /// Learns that `listed` are all the `codes` that the keys have, in order.
    pub(super) fn note(&mut self, codes: &Codes, listed: &Region) -> Result<()> {
        self.codes.get_or_insert_with(|| codes.clone());
        known!(self.distinct, codes.decode(&self.plan, listed, None)?);
        Ok(())
    }

    /// The keys' own codes, unless there are over `most` of those and no more groups. Those are few.
    pub(super) fn short_codes(&mut self, most: usize) -> Result<Codes> {
        let is_spread = self.are_surely_spread()? || !self.codes()?.span_is_within(most);
        if is_spread && self.distinct.is_none() {
            self.try_table()?;
        }
        match is_spread && self.distinct.as_ref().is_some_and(|keys| keys.len <= most) {
            true => self.numbers_as_codes(),
            false => self.codes(),
        }
    }

    /// Whether a sample shows that a table must hash, so that it needs no survey.
    fn are_surely_spread(&mut self) -> Result<bool> {
        Ok(self.guess()?.is_some_and(|guess| Table::hashes_few(&guess, self.few())))
    }

    fn numbers_as_codes(&mut self) -> Result<Codes> {
        Ok(Codes::plain(self.numbers()?, self.count()?.saturating_sub(1) as u64))
    }

    /// Finds the first rows, at least if the groups are few.
    fn try_table(&mut self) -> Result<()> {
        if self.has_tried_table {
            return Ok(());
        }
        let codes =
            if self.are_surely_spread()? { self.columns[0].widest() } else { self.codes()? };
        let plan = &self.plan;
        if let Some(mut rows) = Table::first_rows_of_few(plan, &codes, self.few())? {
            if Table::hashes_few(&codes, self.few()) {
                let keys = codes.like(take(plan, &codes.keys.region, &rows, None)?);
                rows = written(plan, rows.len, size_of::<u32>(), |to| {
                    keys.sort(plan, Some(Moved { from: Some(&rows), to })).map(drop)
                })?;
            }
            self.distinct = Some(take(plan, &codes.keys.region, &rows, None)?);
            (self.first_rows, self.codes) = (Some(rows), Some(codes));
        }
        self.has_tried_table = true;
        Ok(())
    }

    /// Sorts the codes, and returns the groups' offsets.
    fn sort(&mut self, moved: Option<Moved>) -> Result<Region> {
        let (codes, plan) = (self.short_codes(self.few())?, self.plan.clone());
        let sorted = codes.sort(&plan, moved)?;
        let find =
            if sorted.element_bytes == 4 { find_offsets::<u32> } else { find_offsets::<u64> };
        let offsets = known!(self.offsets, find(&plan, &sorted, codes.last)?);
        // The rows can give the keys later, if those are wanted.
        if moved.is_none_or(|moved| moved.from.is_some()) {
            known!(self.distinct, codes.decode(&plan, &sorted, Some(&starts(&offsets)))?);
        }
        Ok(offsets)
    }

    /// Every row, group by group, if a sort has shown that and another would take over one pass.
    pub(super) fn rows_to_gather_by(&self) -> Option<&Region> {
        self.rows
            .as_ref()
            .filter(|_| self.offsets.as_ref().is_some_and(|all| all.len > LEAST_FEW + 1))
    }

    /// The elements of `from`, or else every row, group by group.
    pub fn sorted(&mut self, from: Option<&Region>) -> Result<Region> {
        let bytes = from.map_or(size_of::<u32>(), |from| from.element_bytes);
        written(&self.plan.clone(), self.len(), bytes, |to| {
            self.sort(Some(Moved { from, to })).map(drop)
        })
    }

    /// The same as [`rows`](Self::rows), for a caller that needs no groups.
    pub fn argsort(&mut self) -> Result<Region> {
        let codes = self.short_codes(self.few())?;
        written(&self.plan, self.len(), size_of::<u32>(), |to| {
            codes.sort(&self.plan, Some(Moved { from: None, to })).map(drop)
        })
    }

    /// Every row, group by group.
    pub fn rows(&mut self) -> Result<Region> {
        Ok(known!(self.rows, self.sorted(None)?))
    }

    /// Where each group starts in that order, and where the last ends.
    pub fn offsets(&mut self) -> Result<Region> {
        Ok(known!(self.offsets, self.sort(None)?))
    }

    /// The length of each group, if a sort has shown that.
    pub(super) fn counts_by_offsets(&self) -> Result<Option<Region>> {
        let (Some(offsets), plan) = (&self.offsets, &self.plan) else { return Ok(None) };
        let counts = written(plan, offsets.len - 1, size_of::<u64>(), |counts| {
            launch(plan, ("keys_count_rows", 4), counts.len, |launch| {
                launch.pointer(offsets).pointer(counts).count(counts.len)
            })
        });
        counts.map(Some)
    }

    /// A key for each group, with the codes of all.
    pub(super) fn distinct(&mut self) -> Result<Codes> {
        if self.distinct.is_none() && self.rows.is_none() {
            self.try_table()?;
        }
        let codes = self.codes()?;
        match (&self.distinct, &self.rows, &self.offsets) {
            (Some(distinct), ..) => return Ok(codes.like(distinct.clone())),
            (_, Some(rows), Some(offsets)) => {
                self.distinct =
                    Some(take(&self.plan, &codes.keys.region, rows, Some(&starts(offsets)))?)
            }
            _ => self.sort(None).map(drop)?,
        }
        self.distinct()
    }

    /// The number of groups.
    pub fn count(&mut self) -> Result<usize> {
        Ok(self.distinct()?.len())
    }

    pub fn first_rows(&mut self) -> Result<Region> {
        if self.rows.is_none() {
            self.try_table()?;
        }
        Ok(known!(self.first_rows, {
            let (rows, offsets) = (self.rows()?, self.offsets()?);
            take(&self.plan, &rows, &starts(&offsets), None)?
        }))
    }

    /// Each group's key in one column, as its first row has it.
    pub fn keys(&mut self, column: usize) -> Result<Region> {
        if let [only] = &self.columns[..]
            && only.format.infinity == 0
        {
            return Ok(self.distinct()?.keys.region);
        }
        let rows = self.first_rows()?;
        take(&self.plan, &self.columns[column].region, &rows, None)
    }

    /// The number of each row's group.
    pub fn numbers(&mut self) -> Result<Region> {
        Ok(known!(self.numbers, {
            let (distinct, codes) = (self.distinct()?, self.codes()?);
            Table::of_all(&self.plan, &distinct)?.rows_of(&codes.keys)?
        }))
    }
}

/// All but the last of `offsets`.
fn starts(offsets: &Region) -> Region {
    offsets.part(0, offsets.len - 1)
}

/// Of the runs among sorted codes of at most `last`.
fn find_offsets<W: Element>(plan: &Programs, sorted: &Region, last: u64) -> Result<Region> {
    let (queue, sorted) = (plan.queue(), &sorted.clone().allowing(Access::Read));
    let codes = queue.view::<W>(sorted);
    let select = plan.kept(["keys", "starts"], word(size_of::<W>()), || {
        Select::<W>::new(queue, "i == 0 || x != codes(i - 1)")
    })?;
    let most = last.saturating_add(1).min(sorted.len as u64) as usize;
    let room = queue.allocate(most + 1, size_of::<u32>())?;
    let output = ViewMut(queue.view::<u32>(&room));
    let count = select.with("codes", queue.view::<W>(sorted)).indices(&codes, output)?;
    queue.fill_region(&room.part(count, 1), &(sorted.len as u32).to_ne_bytes())?;
    Ok(room.part(0, count + 1))
}
