//! A plan's programs: one for each set of options that it or a copy of it has run with.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex};

use crate::driver::fork::check_not_forked;
use crate::plan::assembly;
use crate::plan::kernels::{Kernels, Link};
use crate::plan::parameter::Argument;
use crate::plan::recipe::Recipe;
use crate::plan::shapes::{self, Built};
use crate::plan::variant::{Settings, Variant};
use crate::runtime::compile::program::Program;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::operand::Operand;
use crate::runtime::transfer::source::{Derived, DeviceCount};
use crate::runtime::transfer::staging::Staged;
use crate::types::cl::{self, Switch};
use crate::types::dtype::DType;
use crate::types::error::Result;
use crate::types::lock::lock;
use crate::types::tuning::TileShape;

/// Past this many, a plan lets go of its oldest program.
const MAX_VARIANTS: usize = 64;

/// A plan without its Rust types.
#[derive(Clone)]
pub struct Programs {
    shared: Arc<Shared>,
    variant: Variant,
    pub(super) settings: Settings,
}

type Work<'a> = dyn FnMut(&Kernels, &[Staged]) -> Result<()> + 'a;

/// What a plan keeps something for: a kind of call, and a part of it.
type Step = [&'static str; 2];

/// A plan of any type, or of none.
pub(crate) trait AnyPlan: Any + Send + Sync {
    fn untyped(&self) -> &Programs;
}

type Kept = ((Step, DType), Box<dyn AnyPlan>);

struct Shared {
    queue: Queue,
    recipe: Recipe,
    built: Mutex<Vec<(Variant, Built)>>,
    helpers: Mutex<Vec<((&'static str, DType), Programs)>>,
    kept: Mutex<Vec<Kept>>,
}

impl Programs {
    pub(crate) fn new(queue: &Queue, recipe: Recipe) -> Self {
        let (built, helpers, kept) = Default::default();
        let shared = Arc::new(Shared { queue: queue.clone(), recipe, built, helpers, kept });
        Self { shared, variant: Variant::default(), settings: Settings::default() }
    }

    /// As [`new`](Self::new), but refuses at once the types that the device cannot take. A user's
    /// text is judged only on first use, when its parameters are known.
    pub(crate) fn checked(queue: &Queue, recipe: Recipe) -> Result<Self> {
        check_not_forked()?;
        if recipe.functions.iter().all(|function| function.body.as_text().is_none()) {
            assembly::check_types(queue, &recipe, &Variant::default())?;
        }
        Ok(Self::new(queue, recipe))
    }

    pub(crate) fn recipe(&self) -> &Recipe {
        &self.shared.recipe
    }

    pub(crate) fn queue(&self) -> &Queue {
        &self.shared.queue
    }

    /// Turns on `choice`, in place of the option's earlier choice.
    pub(crate) fn choose(mut self, option: &'static str, choice: Switch) -> Self {
        self.variant.switches.insert(option, Ok(choice));
        self
    }

    pub(crate) fn switch(mut self, switch: Switch, is_on: bool) -> Self {
        match is_on {
            true => self.variant.switches.insert(switch.0, Ok(switch)),
            false => self.variant.switches.remove(switch.0),
        };
        self
    }

    /// Makes every use an error until the option is set again: options cannot fail themselves.
    pub(crate) fn refuse(mut self, option: &'static str, reason: &'static str) -> Self {
        self.variant.switches.insert(option, Err(reason));
        self
    }

    pub(crate) fn has_switch(&self, choice: Switch) -> bool {
        self.variant.has_switch(self.recipe(), choice)
    }

    pub(crate) fn skip_nan(self) -> Self {
        self.switch(cl::SKIP_NAN, true)
    }

    /// A copy whose kernels move a value of `bytes` with each key.
    pub(crate) fn moving_values(&self, bytes: usize) -> Self {
        let mut programs = self.clone();
        programs.variant.value_bytes = bytes;
        programs
    }

    /// Shortens the tiles, for an input that would leave most of the device idle.
    pub(crate) fn with_max_rows(mut self, rows: usize) -> Self {
        self.variant.max_rows = Some(rows);
        self
    }

    pub(crate) fn set_work_group_size(&mut self, size: usize) {
        self.variant.work_group_size = Some(size);
    }

    pub(super) fn set_parameter(&mut self, name: &str, argument: Argument) {
        argument.bind(name, &mut self.variant.parameters, &mut self.settings.values);
    }

    pub(crate) fn set_count(&mut self, count: DeviceCount) {
        self.variant.has_count = self.shared.recipe.fuses.count;
        match count {
            Ok(_) => self.variant.switches.remove("count"),
            Err(reason) => self.variant.switches.insert("count", Err(reason)),
        };
        self.settings.count = Some(count);
    }

    pub(crate) fn count(&self) -> Option<&DeviceCount> {
        self.settings.count.as_ref()
    }

    /// Whether the kernels read a count, so that outputs keep a tail that the host cannot know.
    pub(crate) fn has_count(&self) -> bool {
        self.variant.has_count
    }

    /// A copy whose kernels compute their input. It leaves the count aside.
    pub(crate) fn deriving(&self, derived: &Derived) -> Self {
        let mut programs = self.clone();
        programs.variant.derivation = Some(derived.derivation.clone());
        programs.settings.derivation_values = derived.values.clone();
        programs.settings.formula_arguments = Some(derived.arguments.clone());
        programs
    }

    /// The programs that do a step of this plan's work on `element`s, kept from call to call.
    pub(crate) fn helper(
        &self,
        step: &'static str,
        element: DType,
        recipe: impl FnOnce() -> Recipe,
    ) -> Self {
        let mut helpers = lock(&self.shared.helpers);
        if let Some((_, known)) = helpers.iter().find(|helper| helper.0 == (step, element)) {
            return known.clone();
        }
        let programs = Self::new(self.queue(), recipe());
        helpers.push(((step, element), programs.clone()));
        programs
    }

    /// The same for a whole plan.
    pub(crate) fn kept<P: AnyPlan + Clone>(
        &self,
        step: Step,
        element: DType,
        make: impl FnOnce() -> Result<P>,
    ) -> Result<P> {
        let mut kept = lock(&self.shared.kept);
        let known = kept.iter().filter(|kept| kept.0 == (step, element));
        if let Some(known) =
            known.filter_map(|kept| (&*kept.1 as &dyn Any).downcast_ref::<P>()).next()
        {
            return Ok(known.clone());
        }
        let plan = make()?;
        kept.push(((step, element), Box::new(plan.clone())));
        Ok(plan)
    }

    /// Other kernels for the plan's own work, with its parameters, count, work-groups and NaNs.
    pub(crate) fn relative(
        &self,
        step: Step,
        output: DType,
        make: impl FnOnce() -> Result<Self>,
    ) -> Result<Self> {
        let mut relative = self.kept(step, output, make)?;
        relative.variant.parameters = self.variant.parameters.clone();
        relative.variant.work_group_size = self.variant.work_group_size;
        relative.settings = self.settings.clone();
        Ok(relative.switch(cl::SKIP_NAN, self.has_switch(cl::SKIP_NAN)))
    }

    /// Tells the user what share of a call is done.
    pub(crate) fn report(&self, done: f64) {
        self.settings.progress.iter().for_each(|progress| progress(done));
    }

    /// Has `work` enqueue its kernels for each chunk of `operands`, of which the recipe's inputs
    /// come first. It needs `scratch_bytes` for each element.
    pub(crate) fn stream(
        &self,
        operands: Vec<Operand>,
        scratch_bytes: usize,
        mut work: impl FnMut(&Kernels, &[Staged]) -> Result<()>,
    ) -> Result<()> {
        let chunk_len = self.queue().chunk_len(&operands, scratch_bytes);
        self.stream_in_chunks(operands, chunk_len, &mut work)
    }

    /// Not generic, so that it is compiled once and not for each caller.
    pub(crate) fn stream_in_chunks(
        &self,
        operands: Vec<Operand>,
        chunk_len: usize,
        work: &mut Work,
    ) -> Result<()> {
        let Shared { queue, recipe, .. } = &*self.shared;
        let stream = queue.stream_in_chunks(operands, chunk_len);
        let len = stream.len();
        // A program of its own, so that the others spend no registers on the link.
        let (mut streamed, mut cells) = (None, Vec::new());
        let sees_index = !recipe.functions.is_empty() || self.variant.derivation.is_some();
        if stream.is_split() && (recipe.carry_bytes > 0 || sees_index || self.has_count()) {
            streamed.insert(self.clone()).variant.streamed = true;
            cells =
                vec![queue.scratch(1, recipe.carry_bytes)?, queue.scratch(1, recipe.carry_bytes)?];
        }
        let kernels = streamed.as_ref().unwrap_or(self).kernels()?;
        (stream.operands().iter().filter_map(Operand::device_output))
            .try_for_each(|output| kernels.check_not_a_table(output))?;
        stream.run(
            |done| self.report(done),
            |chunk| {
                cells.reverse();
                let end = chunk.first + chunk.operands.first().map_or(0, |first| first.len);
                let link = cells.first().zip(cells.last()).map(|(before, after)| Link {
                    first_index: chunk.first,
                    carry_in: (chunk.first > 0).then_some(&**before),
                    carry_out: (end < len).then_some(&**after),
                });
                work(
                    &Kernels { operands: &chunk.operands, link, ..kernels.clone() },
                    &chunk.operands,
                )
            },
        )
    }

    /// Every program built so far, here and in `others`, and for the steps of their work.
    pub(crate) fn binary(&self, others: &[&Self]) -> Result<Vec<u8>> {
        let mut plans = Vec::from_iter(others.iter().copied().chain([self]).cloned());
        let mut all: Vec<Arc<Program>> = Vec::new();
        while let Some(Self { shared, .. }) = plans.pop() {
            all.extend(lock(&shared.built).iter().flat_map(|(_, built)| built.trials.clone()));
            plans.extend(lock(&shared.helpers).iter().map(|(_, helper)| helper.clone()));
            plans.extend(lock(&shared.kept).iter().map(|(_, plan)| plan.untyped().clone()));
        }
        self.queue().pack_binaries(all.iter().map(|program| &**program))
    }

    /// Builds the kernels for the present options, if they are new.
    pub(crate) fn prepare(&self) -> Result<()> {
        self.kernels().map(drop)
    }

    /// The kernels for the present options, built if they are new.
    pub(crate) fn kernels(&self) -> Result<Kernels<'_>> {
        check_not_forked()?;
        let parts = |built: &Built| (built.program.clone(), built.shape);
        let find = |all: &[(Variant, Built)]| {
            all.iter().find(|(variant, _)| *variant == self.variant).map(|(_, built)| parts(built))
        };
        let known = find(&lock(&self.shared.built));
        let (program, shape) = match known {
            Some(known) => known,
            None => {
                let new = shapes::build(self.queue(), self.recipe(), &self.variant)?;
                let (found, mut built) = (parts(&new), lock(&self.shared.built));
                if find(&built).is_none() {
                    if built.len() == MAX_VARIANTS {
                        built.remove(0);
                    }
                    built.push((self.variant.clone(), new));
                }
                found
            }
        };
        let Shared { queue, recipe, .. } = &*self.shared;
        Ok(Kernels {
            queue,
            recipe,
            shape,
            program,
            settings: &self.settings,
            variant: &self.variant,
            operands: &[],
            link: None,
        })
    }

    /// The shape that the programs will have, unless their kernels turn out to need a smaller one.
    pub(crate) fn planned_shape(&self) -> Result<Option<TileShape>> {
        Ok(shapes::candidates(self.queue(), self.recipe(), &self.variant)?.next())
    }
}

impl AnyPlan for Programs {
    fn untyped(&self) -> &Programs {
        self
    }
}

impl fmt::Debug for Programs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Programs").field("queue", self.queue()))
            .field("switches", &self.variant.switches.values())
            .field("parameters", &self.settings.values.keys())
            .finish()
    }
}
