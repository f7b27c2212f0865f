//! What a primitive reads, without Rust's types.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::expr::derivation::Derivation;
use crate::runtime::memory::region::Region;
use crate::runtime::transfer::operand::Operand;
use crate::types::error::Result;

/// Columns of one length. The elements are theirs, or derived from them.
pub struct Source<'a> {
    pub(crate) columns: Vec<Operand<'a>>,
    pub(crate) derived: Option<Cow<'a, Derived>>,
}

impl<'a> Source<'a> {
    pub(crate) fn of_columns(columns: Vec<Operand<'a>>) -> Self {
        Self { columns, derived: None }
    }
}

/// A derivation with all that it needs besides its columns.
#[derive(Clone)]
pub struct Derived {
    pub derivation: Arc<Derivation>,
    pub values: Values,
    /// Those of its formula.
    pub arguments: Arc<Vec<Value>>,
    /// How much of the columns takes part.
    pub count: Option<DeviceCount>,
}

/// A length that lies on the device, or why what was given is none.
pub type DeviceCount = Result<Region, &'static str>;

pub type Values = BTreeMap<String, Value>;

/// What a named parameter is set to.
#[derive(Clone)]
pub enum Value {
    Bytes(Vec<u8>),
    /// So many of these bytes, which spares an allocation.
    Word([u8; 8], usize),
    Table(Region),
}

/// Anything whose elements are of type `T`.
pub trait Columns<T> {
    /// Checks that the lengths agree.
    fn source(&self, call: &'static str) -> Result<Source<'_>>;
}

/// What can be one of several columns.
pub trait Column<T>: Columns<T> {
    fn column(&self) -> Result<Operand<'_>>;
}

impl<T, C: Column<T> + ?Sized> Column<T> for &C {
    fn column(&self) -> Result<Operand<'_>> {
        (**self).column()
    }
}

impl<T, C: Column<T> + ?Sized> Column<T> for &mut C {
    fn column(&self) -> Result<Operand<'_>> {
        (**self).column()
    }
}

impl<T, C: Columns<T> + ?Sized> Columns<T> for &C {
    fn source(&self, call: &'static str) -> Result<Source<'_>> {
        (**self).source(call)
    }
}

impl<T, C: Columns<T> + ?Sized> Columns<T> for &mut C {
    fn source(&self, call: &'static str) -> Result<Source<'_>> {
        (**self).source(call)
    }
}
