//! An input whose elements are computed as a plan reads them.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::expr::derivation::Derivation;
use crate::expr::tree::Expr;
use crate::plan::parameter::{Parameter, device_count};
use crate::runtime::transfer::argument::Input;
use crate::runtime::transfer::columns::{Elements, Inputs};
use crate::runtime::transfer::source::{Columns, Derived, Source};
use crate::types::dtype::DType;
use crate::types::element::Element;
use crate::types::error::{Error, Result};

/// Elements of `T` that an expression makes of up to 12 columns, for any plan to read.
///
/// A plan gives what it would for a buffer of the elements that are kept, and counts indices among
/// those. An output with a result for each element is as long as the columns, and keeps its tail.
/// Another input of the call is as long as the columns too, or as what a filter keeps of them.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let (prices, amounts, regions) = ([2.0f32, 8.0, 4.0], [3u8, 1, 5], [7u16, 9, 7]);
/// let sales = Lazy::<f32>::new((&prices, &amounts, &regions), "x * y");
/// let sales = sales.filter("z == region").with("region", 7u16);
/// assert_eq!(Stats::new(&queue)?.run(&sales)?.map(|summary| summary.mean), Some(13.0));
/// # Ok::<(), Error>(())
/// ```
///
/// Steps that a plan's kernels cannot run for themselves first write the elements to scratch, and
/// for a filter or count the call then waits to learn their number. That scratch is as long as the
/// columns, so host columns are then refused where a slice would have to be streamed.
///
/// | Plan | Runs inside its kernels |
/// |---|---|
/// | `Reduce`, `Stats`, `ExactSum`, `Histogram` | Everything; but no filter with an [`Op::map`](crate::Op::map) or weights |
/// | `MinMax`, `Map` | The expression and the count |
/// | `Scan`, `Select`, `Partition`, `Transpose` | The expression |
/// | Sums, extremes, moments and scans of each row, column, segment or window | The expression |
pub struct Lazy<'a, T> {
    columns: Box<dyn Columns<()> + 'a>,
    derived: Derived,
    element: PhantomData<T>,
}

/// Inputs whose types are known from elsewhere.
struct Untyped<I, C>(I, PhantomData<C>);

impl<C, I: Inputs<C>> Columns<()> for Untyped<I, C> {
    fn source(&self, call: &'static str) -> Result<Source<'_>> {
        self.0.source(call)
    }
}

impl<'a, T: Element> Lazy<'a, T> {
    /// The values of `expression`, which is as for a [`Map`](crate::Map) of `inputs`.
    pub fn new<C: Elements + 'a>(
        inputs: impl Inputs<C> + 'a,
        expression: impl Into<String>,
    ) -> Self {
        let element = DType::of::<T>();
        let derivation = Derivation::new(C::types(), element, Expr::text(element, expression));
        let (values, arguments) = Default::default();
        let derived = Derived { derivation: derivation.into(), values, arguments, count: None };
        Self { columns: Box::new(Untyped(inputs, PhantomData)), derived, element: PhantomData }
    }

    /// Keeps only the elements where `predicate` holds, and every earlier one. It sees the columns
    /// and their index, as the expression does, which is not evaluated for the others.
    #[must_use]
    pub fn filter(mut self, predicate: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.derived.derivation).add_filter(Expr::text(DType::BOOL, predicate));
        self
    }

    /// Sets a parameter of the expression and the filters, as [`Plan::with`](crate::Plan::with)
    /// does.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Parameter) -> Self {
        let Derived { derivation, values, .. } = &mut self.derived;
        value.into_argument().bind(name, &mut Arc::make_mut(derivation).parameters, values);
        self
    }

    /// Reads only the first `count` elements of each column, as [`UpTo`](crate::UpTo) does.
    #[must_use]
    pub fn up_to(mut self, count: impl Input<u64>) -> Self {
        self.derived.count = Some(device_count(&count));
        self
    }
}

impl<T> Columns<T> for Lazy<'_, T> {
    fn source(&self, call: &'static str) -> Result<Source<'_>> {
        match self.columns.source(call)? {
            Source { columns, derived: None } if !columns.is_empty() => {
                Ok(Source { columns, derived: Some(Cow::Borrowed(&self.derived)) })
            }
            _ => Err(Error::InvalidArgument(format!(
                "{call}: a `Lazy` needs at least one buffer, view or slice, and takes no `Lazy`, and \
                 an `Array` only after `eval`"
            ))),
        }
    }
}

impl<T> fmt::Debug for Lazy<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let texts = self.derived.derivation.scope().written().map(|(_, text)| text);
        f.debug_tuple("Lazy").field(&Vec::from_iter(texts)).finish()
    }
}
