//! A primitive's description of its program.

use crate::expr::function::Function;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::columns::Elements;
use crate::types::cl::{self, Switch};
use crate::types::dtype::DType;
use crate::types::element::Element;
use crate::types::tuning::{TileShape, Workload};

#[derive(Clone)]
pub struct Recipe {
    pub primitive: &'static str,
    /// The kernel file, under `cl/`.
    pub file: &'static str,
    pub workload: Workload,
    /// `in_t` and `IN` in the kernels.
    pub input: DType,
    /// The inputs that are read beside the first: see `cl/lib/columns.cl`.
    pub other_inputs: Vec<DType>,
    /// `out_t`; in its [computed](DType::computed) form, `acc_t` and `ACC`.
    pub accumulator: DType,
    /// At least the size of `carry_t`, whose layout only the device knows.
    pub carry_bytes: usize,
    /// At least the local memory that the kernels declare, given the size of `value_t`.
    pub local_bytes: fn(&Recipe, TileShape, usize) -> usize,
    pub switches: Vec<Switch>,
    pub defines: Vec<(&'static str, String)>,
    pub functions: Vec<Function>,
    pub fuses: Fuses,
    /// The bytes of `op_identity()`, if there is an operator.
    pub identity: Option<Vec<u8>>,
}

impl Recipe {
    pub fn new<T: Element>(
        primitive: &'static str,
        file: &'static str,
        workload: Workload,
    ) -> Self {
        Self::of(DType::of::<T>(), primitive, file, workload)
    }

    pub fn of(
        input: DType,
        primitive: &'static str,
        file: &'static str,
        workload: Workload,
    ) -> Self {
        Self {
            primitive,
            file,
            workload,
            input,
            other_inputs: Vec::new(),
            accumulator: input,
            carry_bytes: 0,
            local_bytes: |recipe, shape, _| (shape.group + 2) * recipe.carry_bytes,
            switches: Vec::new(),
            defines: Vec::new(),
            functions: Vec::new(),
            fuses: Fuses::NOTHING,
            identity: None,
        }
    }

    /// Reads an element of each of `T`'s types at every index.
    pub fn reading<T: Elements>(mut self) -> Self {
        if let Some((first, others)) = T::types().split_first() {
            (self.input, self.other_inputs) = (*first, others.into());
        }
        self
    }

    pub fn inputs(&self) -> Vec<DType> {
        [&[self.input], &self.other_inputs[..]].concat()
    }

    pub fn fusing(self, fuses: Fuses) -> Self {
        Self { fuses, ..self }
    }

    pub fn calling(mut self, function: Function) -> Self {
        self.functions.push(function);
        self
    }

    /// The carries that `cl/lib/look_back.cl` keeps in local memory. Large ones leave room for few.
    pub fn look_back_window(&self) -> usize {
        if self.carry_bytes <= 64 { 128 } else { 32 }
    }

    /// At least the size of its `desk_t`.
    pub fn desk_bytes(&self) -> usize {
        (self.look_back_window() + 4) * self.carry_bytes + self.look_back_window() + 32
    }

    pub fn switch(mut self, switch: Switch, is_on: bool) -> Self {
        self.switches.extend(is_on.then_some(switch));
        self
    }

    /// Defines a macro that a file requires.
    pub fn define(mut self, name: &'static str, value: impl ToString) -> Self {
        self.defines.push((name, value.to_string()));
        self
    }

    /// Defines what `cl/lib/wide.cl` needs.
    pub fn wide(self, wide: Wide, lanes: &str) -> Self {
        let real = if wide.doubles { "double" } else { "float" };
        self.define("REAL", format!("{real}{lanes}")).switch(cl::WIDE_IS_PAIR, wide.pair)
    }
}

/// The steps of a source that a recipe's kernels can run for themselves.
#[derive(Clone, Copy)]
pub struct Fuses {
    pub map: bool,
    pub filter: bool,
    pub count: bool,
}

impl Fuses {
    pub const NOTHING: Self = Self { map: false, filter: false, count: false };
    pub const MAP: Self = Self { map: true, ..Self::NOTHING };
    /// For kernels that see indices, which must count among the elements that a filter keeps.
    pub const MAP_AND_COUNT: Self = Self { count: true, ..Self::MAP };
    pub const EVERYTHING: Self = Self { filter: true, ..Self::MAP_AND_COUNT };
}

/// How `wide_t` is made.
#[derive(Debug, Clone, Copy)]
pub struct Wide {
    pub doubles: bool,
    pub pair: bool,
}

impl Wide {
    pub fn new(queue: &Queue, for_f64: bool) -> Self {
        let doubles = queue.settings().fp64;
        Self { doubles, pair: for_f64 || !doubles }
    }

    pub fn bytes(self) -> usize {
        (4 << u8::from(self.doubles)) << u8::from(self.pair)
    }
}
