//! The one job that serves all of a grouping's pending results.
//!
//! Its inputs are the values, and then the keys. Sums and sorts come first, since they find the
//! groups on their way.

use crate::array::keyed::columns::Handle;
use crate::array::node::Outputs;
use crate::array::pass::{Data, Pass};
use crate::array::value::{Scalar, Value};
use crate::primitives::keyed::totals::{Totals, Wanted};
use crate::runtime::memory::region::Region;
use crate::types::cl::TOTAL_COUNT;
use crate::types::error::{Result, check_len};

// A request below these is for that column of the keys.
pub const OFFSETS: u64 = 4;
pub const NUMBERS: u64 = 5;
pub const ROWS: u64 = 6;
pub const SORTED: u64 = 7;
/// The lowest of those for [totals](of_total). The others are higher still, so that
/// [`run_with_totals`] serves a job that has one.
pub const COUNTS: u64 = 8;

pub fn of_total((total, skips_nan): Wanted) -> u64 {
    COUNTS + 2 * (total - TOTAL_COUNT) as u64 + u64::from(skips_nan)
}

fn total_of(request: u64) -> Option<Wanted> {
    request.checked_sub(COUNTS).map(|place| (TOTAL_COUNT + place as usize / 2, place % 2 == 1))
}

/// For any values, and no total but the counts.
pub fn run<T: Value>(pass: &Pass, keys: &Handle) -> Result<Outputs> {
    serve::<T>(pass, keys, |_| Ok(Vec::new()))
}

pub fn run_with_totals<T: Scalar>(pass: &Pass, keys: &Handle) -> Result<Outputs> {
    let wanted = Vec::from_iter(pass.requests.iter().copied().filter_map(total_of));
    serve::<T>(pass, keys, |totals| totals.find::<T::Sum, T::Mean>(&wanted))
}

fn serve<T: Value>(
    pass: &Pass,
    keys: &Handle,
    find: impl FnOnce(&mut Totals<T::Stored>) -> Result<Vec<Region>>,
) -> Result<Outputs> {
    check_len("", "keys", pass.len(0), pass.len(1)).map_err(|error| keys.site.blame(error))?;
    keys.with_census(pass, 1, |census| {
        let values = pass.input::<T::Stored>(0);
        let mut totals = Totals::new(census, &values);
        let mut found = find(&mut totals)?.into_iter();
        let sorted = pass.requests.contains(&SORTED).then(|| totals.sorted()).transpose()?;
        if pass.requests.contains(&ROWS) {
            census.rows()?;
        }
        let output = |&request: &u64| match (request, &sorted) {
            (SORTED, Some(sorted)) => Ok(sorted.clone()),
            (COUNTS.., _) => found.next().map_or_else(|| census.counts(), Ok),
            (ROWS, _) => census.rows(),
            (NUMBERS, _) => census.numbers(),
            (OFFSETS, _) => census.offsets(),
            (column, _) => census.keys(column as usize),
        };
        pass.requests.iter().map(output).map(|region| Ok(Ok(Data::Device(region?)))).collect()
    })
}
