//! Launching a built program with its plan's parameters.

use std::sync::Arc;

use crate::plan::recipe::Recipe;
use crate::plan::variant::{Settings, Variant};
use crate::runtime::compile::program::Program;
use crate::runtime::launch::Launch;
use crate::runtime::ledger::flags::BAD_INDEX;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::source::Value;
use crate::runtime::transfer::staging::Staged;
use crate::types::cl::Switch;
use crate::types::error::{Error, Result};
use crate::types::tuning::TileShape;

pub const COUNT_TOO_LARGE: &str = "the count for `up_to` was larger than the input";

/// A built program, with the shape that it was built for and the plan's parameters.
#[derive(Clone)]
pub(crate) struct Kernels<'a> {
    pub queue: &'a Queue,
    pub recipe: &'a Recipe,
    pub shape: TileShape,
    pub(super) program: Arc<Program>,
    pub(super) settings: &'a Settings,
    pub(super) variant: &'a Variant,
    /// The present chunk of each operand, of which the columns come first.
    pub(super) operands: &'a [Staged<'a>],
    pub(super) link: Option<Link<'a>>,
}

impl Kernels<'_> {
    pub fn has_switch(&self, switch: Switch) -> bool {
        self.variant.has_switch(self.recipe, switch)
    }

    /// The count that the kernels read, if they read one.
    fn count(&self) -> Option<&Region> {
        self.settings.count.as_ref().filter(|_| self.variant.has_count)?.as_ref().ok()
    }

    fn values(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.settings.values.iter().chain(&self.settings.derivation_values)
    }

    /// The index in its call of the chunk's first element.
    pub fn first_index(&self) -> usize {
        self.link.map_or(0, |link| link.first_index)
    }

    /// Enqueues `groups` work-groups of a kernel, with the plan's parameters after `arguments`.
    pub fn launch<'k>(
        &'k self,
        name: &str,
        groups: usize,
        arguments: impl FnOnce(Launch<'k>) -> Launch<'k>,
    ) -> Result<()> {
        self.run(arguments(self.start(name)?), groups)
    }

    fn start(&self, name: &str) -> Result<Launch<'_>> {
        let launch = Launch::new(self.queue, &self.program, name, self.shape.group)?;
        let is_watched = self.queue.quirks().cuts_loops_short;
        Ok(if is_watched { launch.loop_watch(self.recipe.primitive) } else { launch })
    }

    /// Apart from [`launch`](Self::launch), so that it is not compiled again for each closure.
    fn run<'k>(&'k self, mut launch: Launch<'k>, groups: usize) -> Result<()> {
        let mut columns = self.variant.columns(self.recipe).peekable();
        // For timings: only a kernel that was given the first column reads the others.
        let is_read = columns.peek().is_some() && launch.has(&self.operands[0]);
        for (index, _) in columns {
            let column = &*self.operands[index];
            launch = match is_read && index > 0 {
                true => launch.region(column),
                false => launch.pointer(column).count(column.offset),
            };
        }
        if let Some(Link { first_index, carry_in, carry_out }) = self.link {
            launch = launch.count(first_index).pointer(carry_in).pointer(carry_out);
        }
        if let Some(count) = self.count() {
            launch = launch.region(count).fault_flag(self.recipe.primitive, COUNT_TOO_LARGE);
        }
        for argument in self.settings.formula_arguments.iter().flat_map(|all| all.iter()) {
            launch = pass(launch, argument);
        }
        let mut has_tables = false;
        for (_, value) in self.values() {
            has_tables |= matches!(value, Value::Table(_));
            launch = pass(launch, value);
        }
        if has_tables {
            launch = launch.fault_flag(self.recipe.primitive, BAD_INDEX);
        }
        launch.run(groups)
    }

    /// A plan keeps its tables without borrowing them, so the compiler cannot make this check.
    pub fn check_not_a_table(&self, output: &Region) -> Result<()> {
        let tables = self.values().filter_map(|(name, value)| match value {
            Value::Table(table) if table.overlaps(output) => Some(format!("the table `{name}`")),
            _ => None,
        });
        let count = self.count().filter(|count| count.overlaps(output));
        match tables.chain(count.map(|_| "the count for `up_to`".into())).next() {
            None => Ok(()),
            Some(what) => Err(Error::InvalidArgument(format!(
                "{}: the output overlaps {what}; write to another buffer",
                self.recipe.primitive
            ))),
        }
    }
}

fn pass<'k>(launch: Launch<'k>, value: &Value) -> Launch<'k> {
    match value {
        Value::Bytes(bytes) => launch.bytes(bytes),
        Value::Word(bytes, len) => launch.bytes(&bytes[..*len]),
        Value::Table(table) => launch.region(table).count(table.len),
    }
}

/// A chunk's place in its call: see `cl/lib/chunk.cl`.
#[derive(Clone, Copy)]
pub(super) struct Link<'a> {
    pub first_index: usize,
    pub carry_in: Option<&'a Region>,
    pub carry_out: Option<&'a Region>,
}
