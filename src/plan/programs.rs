//! A plan's programs: one for each set of options that it or a copy of it has run with.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use super::expression::Declarations;
use super::parameter::{Argument, Declaration, Value};
use super::{Recipe, source};
use crate::runtime::{BAD_INDEX, Launch, Program, Region, Staged, lock};
use crate::tuning::{self, TileShape};
use crate::{DeviceKind, Error, Queue, Result};

#[derive(Clone)]
pub struct Programs {
    shared: Arc<Shared>,
    variant: Variant,
    values: BTreeMap<String, Value>,
}

struct Shared {
    queue: Queue,
    recipe: Recipe,
    built: Mutex<Vec<(Variant, Arc<Program>, TileShape)>>,
}

/// The options that change a recipe's code.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Variant {
    /// For each option, the macro that is defined as 1, or why the choice is impossible.
    pub switches: BTreeMap<&'static str, Result<&'static str, &'static str>>,
    pub parameters: Declarations,
    /// The size of `value_t`, which sorts move along with their keys; 0 for none.
    pub value_bytes: usize,
    work_group_size: Option<usize>,
    max_rows: Option<usize>,
}

impl Programs {
    pub(crate) fn new(queue: &Queue, recipe: Recipe) -> Self {
        let shared = Arc::new(Shared { queue: queue.clone(), recipe, built: Mutex::default() });
        Self { shared, variant: Variant::default(), values: BTreeMap::new() }
    }

    pub(crate) fn queue(&self) -> &Queue {
        &self.shared.queue
    }

    /// Defines the macro `choice` as 1, in place of the option's earlier choice.
    pub(crate) fn switch(mut self, option: &'static str, choice: &'static str) -> Self {
        self.variant.switches.insert(option, Ok(choice));
        self
    }

    /// Makes every use an error until the option is set again: options cannot fail themselves.
    pub(crate) fn refuse(mut self, option: &'static str, reason: &'static str) -> Self {
        self.variant.switches.insert(option, Err(reason));
        self
    }

    pub(crate) fn skip_nan(self) -> Self {
        self.switch("NaN", "SKIP_NAN")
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

    pub(super) fn set_work_group_size(&mut self, size: usize) {
        self.variant.work_group_size = Some(size);
    }

    pub(super) fn set_parameter(&mut self, name: &str, Argument { element, value }: Argument) {
        let is_table = matches!(value, Value::Table(_));
        self.variant.parameters.insert(name.into(), Declaration { element, is_table });
        self.values.insert(name.into(), value);
    }

    pub(super) fn binary(&self) -> Result<Vec<u8>> {
        let built = lock(&self.shared.built);
        self.queue().pack_binaries(built.iter().map(|(_, program, _)| &**program))
    }

    /// The kernels for the present options, built if they are new.
    pub(crate) fn kernels(&self) -> Result<Kernels<'_>> {
        let find = |built: &[(Variant, Arc<Program>, TileShape)]| {
            let (_, program, shape) =
                built.iter().find(|(variant, ..)| *variant == self.variant)?;
            Some((program.clone(), *shape))
        };
        let known = find(&lock(&self.shared.built));
        let (program, shape) = match known {
            Some(known) => known,
            None => {
                let (program, shape) = self.build()?;
                let mut built = lock(&self.shared.built);
                if find(&built).is_none() {
                    built.push((self.variant.clone(), program.clone(), shape));
                }
                (program, shape)
            }
        };
        let Shared { queue, recipe, .. } = &*self.shared;
        Ok(Kernels { queue, recipe, shape, program, values: &self.values, zipped: &[] })
    }

    /// Starts from the tuned shape, and cuts it down until the device and the kernels allow it.
    fn build(&self) -> Result<(Arc<Program>, TileShape)> {
        let Shared { queue, recipe, .. } = &*self.shared;
        source::check(queue, recipe, &self.variant)?;
        let info = queue.device().info();
        let value_bytes = self.variant.value_bytes;
        let widest = (recipe.zipped.iter().chain([&recipe.accumulator]))
            .fold(recipe.input.bytes, |widest, element| widest.max(element.bytes));
        let element_bytes = widest + value_bytes;
        let tuned = (queue.settings().tile_shape)
            .unwrap_or_else(|| tuning::shape(queue.family(), recipe.workload, element_bytes));
        let chosen = self.variant.work_group_size;
        let group = chosen.unwrap_or(tuned.group.min(info.max_work_group_size));
        if !(1..=info.max_work_group_size).contains(&group) {
            return Err(Error::InvalidArgument(format!(
                "{}: a work-group size of {group} was asked for, but {} allows 1 to {}",
                recipe.primitive, info.name, info.max_work_group_size
            )));
        }
        let rows = tuned.rows.min(self.variant.max_rows.unwrap_or(usize::MAX));
        let first = Some(TileShape { group, rows, ..tuned });
        for shape in std::iter::successors(first, |shape| shape.smaller(chosen.is_some())) {
            if (recipe.local_bytes)(recipe, shape, value_bytes) as u64 > info.local_memory
                || (info.kind == DeviceKind::Cpu && overflows_stack(shape, element_bytes))
            {
                continue;
            }
            let code = source::assemble(queue, recipe, &self.variant, shape);
            let program = (queue.program(recipe.primitive, &code)).map_err(|error| {
                source::explain(error, &source::element_types(recipe, &self.variant))
            })?;
            if program.fits(shape.group, info.local_memory) {
                return Ok((program, shape));
            }
        }
        Err(Error::Unsupported(format!(
            "{}: work-groups of {} with elements of {element_bytes} bytes need more registers or \
             local memory ({} bytes) than {} has; use smaller work-groups or elements",
            recipe.primitive,
            chosen.unwrap_or(1),
            info.local_memory,
            info.name
        )))
    }
}

/// CPU runtimes keep several copies of a work-group's items on one thread's stack, unchecked.
fn overflows_stack(shape: TileShape, element_bytes: usize) -> bool {
    let limit = if shape.tile() == 1 { 1 << 20 } else { 1 << 18 };
    shape.tile().saturating_mul(element_bytes) > limit
}

impl fmt::Debug for Programs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Programs").field("queue", self.queue()))
            .field("switches", &self.variant.switches.values())
            .field("parameters", &self.values.keys())
            .finish()
    }
}

/// A built program, with the shape that it was built for and the plan's parameters.
pub(crate) struct Kernels<'a> {
    pub queue: &'a Queue,
    pub recipe: &'a Recipe,
    pub shape: TileShape,
    program: Arc<Program>,
    values: &'a BTreeMap<String, Value>,
    zipped: &'a [Staged<'a>],
}

impl<'a> Kernels<'a> {
    /// Gives every launch the recipe's second and third inputs.
    pub fn zipped_with(self, zipped: &'a [Staged<'a>]) -> Self {
        Self { zipped, ..self }
    }

    /// Enqueues `groups` work-groups of a kernel, with the plan's parameters after `arguments`.
    pub fn launch<'k>(
        &'k self,
        name: &str,
        groups: usize,
        arguments: impl FnOnce(Launch<'k>) -> Launch<'k>,
    ) -> Result<()> {
        let mut launch = arguments(Launch::new(self.queue, &self.program, name, self.shape.group)?);
        launch = self.zipped.iter().fold(launch, |launch, input| launch.region(input));
        let mut has_tables = false;
        for value in self.values.values() {
            launch = match value {
                Value::Bytes(bytes) => launch.bytes(bytes),
                Value::Table(table) => {
                    has_tables = true;
                    self.queue.prepare_to_read(table)?;
                    launch.region(table).count(table.len)
                }
            };
        }
        if has_tables {
            launch = launch.fault_flag(self.recipe.primitive, BAD_INDEX);
        }
        launch.run(groups)
    }

    /// A plan keeps its tables without borrowing them, so the compiler cannot make this check.
    pub fn check_not_a_table(&self, output: &Region) -> Result<()> {
        let overlaps =
            |value: &Value| matches!(value, Value::Table(table) if table.overlaps(output));
        match self.values.iter().find(|(_, value)| overlaps(value)) {
            None => Ok(()),
            Some((name, _)) => Err(Error::InvalidArgument(format!(
                "{}: the output overlaps the table `{name}`; write to another buffer",
                self.recipe.primitive
            ))),
        }
    }
}
