//! What an array, or a tuple of them, can do as keys.

use crate::array::keyed::columns::{Column, Stored, plan};
use crate::array::pass::{Data, Pass};
use crate::array::site::Site;
use crate::array::step::Results;
use crate::array::typed::Array;
use crate::array::value::Scalar;
use crate::primitives::keyed::codes::Format;
use crate::primitives::keyed::matching::Sides;
use crate::runtime::memory::region::Region;
use crate::types::error::Result;

/// An array of scalars, a tuple of up to four that are equally long, or a reference to either.
///
/// In a tuple the first key counts most. No key is reserved: both zeros are one key, and all NaNs
/// are one that comes last.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let (years, months) = (queue.array(&[2026, 2025, 2026])?, queue.array(&[1u8, 12, 1])?);
/// let (year, month) = (&years, &months).distinct();
/// assert_eq!((year.to_vec()?, month.to_vec()?), (vec![2025, 2026], vec![12, 1]));
/// assert_eq!((&years, &months).argsort().to_vec()?, [1, 0, 2]);
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no key: give an array of scalars, or a tuple of up to four"
)]
pub trait KeyArrays {
    /// An [`Array`], or a tuple of them. Keys that are compared must have the same: cast one side.
    type Owned: KeyArrays<Owned = Self::Owned>;

    #[doc(hidden)]
    fn key_columns(&self) -> Vec<Column>;

    /// `column` gives each array in turn.
    #[doc(hidden)]
    fn of_columns(column: &mut dyn FnMut() -> Array<()>) -> Self::Owned;

    /// Each different key once, as its first row has it, in ascending order.
    #[track_caller]
    fn distinct(&self) -> Self::Owned {
        let site = Site::here("distinct");
        let keys = Stored::new(site, self.key_columns());
        let handle = keys.handle.clone();
        let results = keys.step(site).run_all(move |pass| {
            handle.with_census(pass, 0, |census| {
                (0..handle.width()).map(|column| census.keys(column).map(Data::Device)).collect()
            })
        });
        assemble::<Self>(&keys, |column, like| results.untyped(column, like.node.dtype))
    }

    /// The index of each row in ascending order of key. Ties go to the lowest index.
    #[track_caller]
    fn argsort(&self) -> Array<u32> {
        let site = Site::here("argsort");
        let keys = Stored::new(site, self.key_columns());
        let handle = keys.handle.clone();
        let step = keys.step(site).len(|lens| Ok(lens[0]));
        step.run(move |pass| {
            handle.with_census(pass, 0, |census| census.argsort()).map(Data::Device)
        })
    }

    /// Whether `other` has each key.
    #[track_caller]
    fn is_in(&self, other: impl KeyArrays<Owned = Self::Owned>) -> Array<bool> {
        let sides = [self.key_columns(), other.key_columns()];
        matched(Site::here("is_in"), sides, |sides| Ok(vec![sides.matches()?])).get(0)
    }

    /// The row here and the row in `other` of each pair of equal keys, by the first and then the
    /// second. `other` is put in a table, so it should be the shorter side.
    #[track_caller]
    fn join(&self, other: impl KeyArrays<Owned = Self::Owned>) -> (Array<u32>, Array<u32>) {
        paired(Site::here("join"), [self.key_columns(), other.key_columns()], false)
    }

    /// The same, with a pair of [`NO_MATCH`](crate::NO_MATCH) for each row here that has no other.
    #[track_caller]
    fn left_join(&self, other: impl KeyArrays<Owned = Self::Owned>) -> (Array<u32>, Array<u32>) {
        paired(Site::here("left_join"), [self.key_columns(), other.key_columns()], true)
    }
}

/// Of what `make` gives for each column of `keys`.
pub fn assemble<K: KeyArrays + ?Sized>(
    keys: &Stored,
    make: impl Fn(usize, &Array<()>) -> Array<()>,
) -> K::Owned {
    let mut made = 0;
    K::of_columns(&mut || {
        made += 1;
        make(made - 1, &keys.arrays[made - 1])
    })
}

fn paired(site: Site, sides: [Vec<Column>; 2], keeps_unmatched: bool) -> (Array<u32>, Array<u32>) {
    let results =
        matched(site, sides, move |sides| Ok(sides.pairs(keeps_unmatched, |_| Ok(()))?.into()));
    (results.get(0), results.get(1))
}

fn matched(
    site: Site,
    sides: [Vec<Column>; 2],
    find: impl Fn(Sides) -> Result<Vec<Region>> + Send + Sync + 'static,
) -> Results {
    let [left, right] = sides.map(|columns| Stored::new(site, columns));
    let step = right.after(left.step(site));
    let (left, right) = (left.handle, right.handle);
    step.run_all(move |pass: &Pass| {
        let (left, right) = (left.keys(pass, 0)?, right.keys(pass, left.width())?);
        let found = find(Sides::new(&*plan(pass, "Join")?, &left, &right)?)?;
        Ok(found.into_iter().map(Data::Device).collect())
    })
}

impl<K: Scalar> KeyArrays for Array<K> {
    type Owned = Self;

    fn key_columns(&self) -> Vec<Column> {
        vec![(Array::of(self.node.clone()), Format::of::<K::Stored>())]
    }

    fn of_columns(column: &mut dyn FnMut() -> Array<()>) -> Self {
        Self::of(column().node)
    }
}

impl<S: KeyArrays + ?Sized> KeyArrays for &S {
    type Owned = S::Owned;

    fn key_columns(&self) -> Vec<Column> {
        (**self).key_columns()
    }

    fn of_columns(column: &mut dyn FnMut() -> Array<()>) -> S::Owned {
        S::of_columns(column)
    }
}

macro_rules! tuple {
    ($($place:tt: $array:ident of $key:ident),+) => {
        impl<$($key: Scalar, $array: KeyArrays<Owned = Array<$key>>),+> KeyArrays for ($($array),+) {
            type Owned = ($(Array<$key>),+);

            fn key_columns(&self) -> Vec<Column> {
                [$(self.$place.key_columns()),+].concat()
            }

            fn of_columns(column: &mut dyn FnMut() -> Array<()>) -> Self::Owned {
                ($($array::of_columns(column)),+)
            }
        }
    };
}

tuple!(0: A of W, 1: B of X);
tuple!(0: A of W, 1: B of X, 2: C of Y);
tuple!(0: A of W, 1: B of X, 2: C of Y, 3: D of Z);

/// As [`KeyArrays`] has them, which tuples need in scope.
impl<K: Scalar> Array<K> {
    /// Each different element once, in ascending order.
    #[track_caller]
    pub fn distinct(&self) -> Self {
        KeyArrays::distinct(self)
    }

    /// Whether `other` has each element.
    #[track_caller]
    pub fn is_in(&self, other: impl AsRef<Self>) -> Array<bool> {
        KeyArrays::is_in(self, other.as_ref())
    }

    /// The two rows of each pair of equal elements: see [`KeyArrays::join`].
    ///
    /// ```
    /// # use clprims::*;
    /// # let queue = Queue::best()?;
    /// let (orders, customers) = (queue.array(&[7, 3, 9])?, queue.array(&[9, 7])?);
    /// let (order, customer) = orders.join(&customers);
    /// assert_eq!((order.to_vec()?, customer.to_vec()?), (vec![0, 2], vec![1, 0]));
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn join(&self, other: impl AsRef<Self>) -> (Array<u32>, Array<u32>) {
        KeyArrays::join(self, other.as_ref())
    }

    /// The same, with a pair of [`NO_MATCH`](crate::NO_MATCH) for each row here that has no other.
    #[track_caller]
    pub fn left_join(&self, other: impl AsRef<Self>) -> (Array<u32>, Array<u32>) {
        KeyArrays::left_join(self, other.as_ref())
    }
}
