//! The keys that a plan is given, and the results that it hands back.

use crate::plan::programs::Programs;
use crate::primitives::keyed::codes::{Format, Keys};
use crate::primitives::reading::Reading;
use crate::runtime::ledger::spoilage::Access;
use crate::runtime::memory::region::Region;
use crate::runtime::transfer::argument::Output;
use crate::runtime::transfer::columns::Elements;
use crate::types::element::{Element, Number};
use crate::types::error::{Result, check_room};

/// What [`GroupBy`](crate::GroupBy) and [`Join`](crate::Join) compare: a [`Number`], or a tuple of
/// up to four, of which the first counts most. The order is [`RadixSort`](crate::RadixSort)'s.
pub trait Key: Elements {
    #[doc(hidden)]
    fn formats() -> Vec<Format>;
}

impl<K: Number> Key for K {
    fn formats() -> Vec<Format> {
        vec![Format::of::<K>()]
    }
}

macro_rules! tuple {
    ($($key:ident)+) => {
        impl<$($key: Number),+> Key for ($($key),+) {
            fn formats() -> Vec<Format> {
                vec![$(Format::of::<$key>()),+]
            }
        }
    };
}

tuple!(A B);
tuple!(A B C);
tuple!(A B C D);

/// Gives `work` the columns of `reading` on the device.
pub fn with_keys<K: Key, R>(
    plan: &Programs,
    mut reading: Reading,
    work: impl FnOnce(Vec<Keys>) -> Result<R>,
) -> Result<R> {
    let staged = reading.take_columns().into_iter().map(|column| plan.queue().stage_whole(column));
    let staged = staged.collect::<Result<Vec<_>>>()?;
    let keys = staged.iter().zip(K::formats());
    work(
        keys.map(|(column, format)| Keys {
            region: Region::clone(column).allowing(Access::Read),
            format,
        })
        .collect(),
    )
}

/// Copies `results` to the front of `output`, and returns their number.
pub fn deliver<T: Element>(
    plan: &Programs,
    results: &Region,
    argument: &'static str,
    mut output: impl Output<T>,
) -> Result<usize> {
    check_room(plan.recipe().primitive, argument, results.len, output.element_count())?;
    let mut output = output.operand_mut().overwritten();
    let mut front = plan.queue().stage_whole(output.front(results.len))?;
    plan.queue().copy_region(results, &front)?;
    front.deliver(results.len).map(|()| results.len)
}
