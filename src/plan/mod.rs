//! What all primitives share: turning a recipe into a built program, once.

pub mod assembly;
pub mod kernels;
pub mod lazy;
mod loop_limit;
pub mod operator;
pub mod parameter;
pub mod programs;
pub mod recipe;
pub mod shapes;
pub mod tiling;
pub mod variant;

pub use lazy::Lazy;
pub use parameter::Parameter;

use std::sync::Arc;

use crate::runtime::transfer::argument::Input;
use crate::types::cl;
use crate::types::error::Result;

/// What every primitive can do.
///
/// A plan holds its compiled program, so that a call only enqueues. Making a plan and setting its
/// options compile nothing: the first call builds what it launches, or takes that from the cache,
/// unless [`prepare`](Self::prepare) has. Plans are cheap to clone and safe to
/// share between threads.
pub trait Plan: sealed::HasPrograms + Clone + Send + Sync {
    /// A copy of the plan with a parameter of its expressions set. A new value of the same type
    /// never recompiles.
    ///
    /// A buffer or view as the value is a read-only table, read as `name(index)`. An index out
    /// of range reads zero, and the thread's next wait returns
    /// [`Error::BadIndex`](crate::Error::BadIndex). The plan keeps the buffer itself, not a copy,
    /// so each call sees what was last written to it.
    ///
    /// A name hides a built-in function of that name from your text. One that cannot be used, such
    /// as a keyword for a value, is an error on first use.
    ///
    /// ```
    /// # use clprims::*;
    /// # let queue = Queue::best()?;
    /// let prices = queue.upload(&[5u32, 20, 100])?;
    /// let bill = Reduce::new(&queue, Op::<u64>::sum().map("(ulong)price(x) + fee"))?;
    /// assert_eq!(bill.with("price", &prices).with("fee", 1u32).run(&[2u8, 0, 0])?, 113);
    /// # Ok::<(), Error>(())
    /// ```
    #[must_use]
    fn with(&self, name: &str, value: impl Parameter) -> Self {
        let mut plan = self.clone();
        plan.programs_mut(sealed::Key(())).set_parameter(name, value.into_argument());
        plan
    }

    /// Runs in work-groups of exactly this size, instead of the tuned one. A size that the
    /// device cannot run is an error on first use.
    #[must_use]
    fn work_group_size(mut self, size: usize) -> Self {
        self.programs_mut(sealed::Key(())).set_work_group_size(size);
        self
    }

    /// Calls `report` on the calling thread after each chunk of a call that
    /// [streams](crate::QueueBuilder::streaming_memory), with the share of the work that is done.
    /// The shares rise to 1. A call that needs no chunks reports nothing.
    #[must_use]
    fn on_progress(mut self, report: impl Fn(f64) + Send + Sync + 'static) -> Self {
        self.programs_mut(sealed::Key(())).settings.progress = Some(Arc::new(report));
        self
    }

    /// Builds now what the first call would build: with `u32` indices, and no values or weights.
    /// For other calls, a plan has `prepare_indices`, `prepare_pairs` (which serves `argsort` too)
    /// or `prepare_weighted`.
    ///
    /// The first call that [streams](crate::QueueBuilder::streaming_memory) may still build
    /// programs of its own.
    fn prepare(&self) -> Result<()> {
        self.programs().prepare()
    }

    /// What [`prepare`](Self::prepare) builds, and what the calls of this plan and of its copies
    /// have built so far, for [`Queue::load_binary`](crate::Queue::load_binary) in a later run.
    ///
    /// ```
    /// # use clprims::*;
    /// # let queue = Queue::best()?;
    /// let saved = Scan::<f32>::sum(&queue)?.binary()?;
    /// // Later, in another process:
    /// queue.load_binary(&saved)?;
    /// let scan = Scan::<f32>::sum(&queue)?; // compiles nothing
    /// # Ok::<(), Error>(())
    /// ```
    fn binary(&self) -> Result<Vec<u8>> {
        self.prepare()?;
        self.programs().binary(&[])
    }
}

/// A plan that can take its length from a count on the device. Every plan can.
///
/// `Reduce`, `MinMax`, `Stats`, `ExactSum`, `Histogram`, `Map` and `Gather` read the count in their
/// kernels, so a pipeline of them need not wait. The others wait for it before they start.
pub trait UpTo: Plan {
    /// A copy of the plan that works on the first `count` elements alone. An output keeps the
    /// rest. Of inputs whose lengths are independent, it cuts the first; but a `Gather`'s indices and
    /// a `Search`'s values.
    ///
    /// `count` is a buffer or view of one element, such as an `_into` call writes. The plan keeps
    /// the buffer itself, so each call sees what was last written to it. If that is more than the
    /// input's length, the thread's next wait returns
    /// [`Error::BadIndex`](crate::Error::BadIndex).
    ///
    /// ```
    /// # use clprims::*;
    /// # let queue = Queue::best()?;
    /// let (prices, mut count) = (queue.upload(&[5u32, 20, 100])?, queue.zeros::<u64>(1)?);
    /// let total = Reduce::sum(&queue)?.up_to(&count);
    /// Reduce::new(&queue, Op::<u64>::sum().map("x < 50"))?.run_into(&prices, &mut count)?;
    /// assert_eq!(total.run(&prices)?, 25);
    /// # Ok::<(), Error>(())
    /// ```
    #[must_use]
    fn up_to(&self, count: impl Input<u64>) -> Self {
        let mut plan = self.clone();
        plan.programs_mut(sealed::Key(())).set_count(parameter::device_count(&count));
        plan
    }
}

impl<P: Plan> UpTo for P {}

/// `skip_nan` or not, for any plan that has it.
pub(crate) fn skipping_nan<P: Plan>(mut plan: P, skips: bool) -> P {
    let programs = plan.programs_mut(sealed::Key(()));
    *programs = programs.clone().switch(cl::SKIP_NAN, skips);
    plan
}

impl<P: sealed::HasPrograms + Send + Sync + 'static> programs::AnyPlan for P {
    fn untyped(&self) -> &programs::Programs {
        self.programs()
    }
}

pub(crate) mod sealed {
    use crate::plan::programs::Programs;

    /// Other crates cannot make one, so they cannot swap the kernels of two plans.
    pub struct Key(pub(super) ());

    pub trait HasPrograms {
        fn programs(&self) -> &Programs;
        fn programs_mut(&mut self, _: Key) -> &mut Programs;
    }
}

/// Makes a type with a `programs` field a [`Plan`].
macro_rules! impl_plan {
    ($name:ident<$($generic:ident),+>) => {
        $crate::plan::impl_plan!($name<$($generic: Element),+>);
    };
    ($name:ident<$($generic:ident: $bound:ident),+>) => {
        impl<$($generic: $crate::$bound),+> $crate::plan::Plan for $name<$($generic),+> {}
        $crate::plan::has_programs!($name<$($generic),+>);
    };
}

/// For a plan that overrides some of [`Plan`]'s methods.
macro_rules! has_programs {
    ($name:ident$(<$($generic:ident),+>)?) => {
        $crate::plan::has_programs!($name$(<$($generic),+>)?, programs);
    };
    ($name:ident$(<$($generic:ident),+>)?, $($field:ident).+) => {
        impl$(<$($generic),+>)? $crate::plan::sealed::HasPrograms for $name$(<$($generic),+>)? {
            fn programs(&self) -> &$crate::plan::programs::Programs {
                &self.$($field).+
            }

            fn programs_mut(&mut self, _: $crate::plan::sealed::Key) -> &mut $crate::plan::programs::Programs {
                &mut self.$($field).+
            }
        }
    };
}
pub(crate) use {has_programs, impl_plan};
