//! The job that serves a grouping's pending keys and totals.
//!
//! Its inputs are the values, and then the keys. Totals come first, since they find the groups on
//! their way.

use crate::array::keyed::columns::Handle;
use crate::array::node::Outputs;
use crate::array::pass::{Data, Pass};
use crate::array::value::Scalar;
use crate::primitives::keyed::census::Census;
use crate::primitives::keyed::totals::{Totals, Wanted};
use crate::runtime::memory::region::Region;
use crate::types::cl::TOTAL_COUNT;
use crate::types::error::{Error, Result};

/// A lower request is for that column of the keys. Those for [other totals](of_total) are higher, so
/// that [`run_with_totals`] serves a job that has one.
pub const COUNTS: u64 = 4;

pub fn of_total((total, skips_nan): Wanted) -> u64 {
    COUNTS + 2 * (total - TOTAL_COUNT) as u64 + u64::from(skips_nan)
}

fn total_of(request: u64) -> Option<Wanted> {
    request.checked_sub(COUNTS).map(|place| (TOTAL_COUNT + place as usize / 2, place % 2 == 1))
}

/// For values of any type.
pub fn run(pass: &Pass, keys: &Handle) -> Result<Outputs> {
    keys.beside_values(pass, |census| {
        let counts = pass.requests.contains(&COUNTS).then(|| census.counts());
        serve(pass, census, counts.into_iter().collect())
    })
}

pub fn run_with_totals<T: Scalar>(pass: &Pass, keys: &Handle) -> Result<Outputs> {
    let wanted = Vec::from_iter(pass.requests.iter().copied().filter_map(total_of));
    keys.beside_values(pass, |census| {
        let totals =
            Totals::new(census, &pass.input::<T::Stored>(0)).find::<T::Sum, T::Mean>(&wanted)?;
        serve(pass, census, totals)
    })
}

fn serve(pass: &Pass, census: &mut Census, totals: Vec<Result<Region>>) -> Result<Outputs> {
    let mut totals = totals.into_iter();
    let output = |&request: &u64| {
        let total = total_of(request).and_then(|_| totals.next());
        match total.unwrap_or_else(|| census.keys(request as usize)) {
            // What the device can never do fails only the result that needs it.
            found @ (Ok(_) | Err(Error::Unsupported(_))) => Ok(found.map(Data::Device)),
            Err(error) => Err(error),
        }
    };
    pass.requests.iter().map(output).collect()
}
