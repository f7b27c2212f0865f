//! An `Op` in a recipe: the host's side of `cl/lib/op.cl`.

use crate::expr::function::{COLUMN_NAMES, Function};
use crate::expr::tree::{Binary, Expr, Order};
use crate::plan::recipe::{Recipe, Wide};
use crate::runtime::queue::Queue;
use crate::types::cl;
use crate::types::dtype::{DType, Kind};
use crate::types::element::Element;
use crate::types::op::{Combine, Definition, OpMap};

impl Recipe {
    /// As [`operator`](Self::operator) for a scan, in which a float sum is monotone: see
    /// `cl/lib/span.cl`.
    pub fn scanning<A: Element>(self, queue: &Queue, op: Definition<A>) -> Self {
        let monotone = op.combine == Combine::Sum && DType::of::<A>().is_float();
        // A block's total must then be the last of its running totals, to the bit.
        let op = Definition { commutative: op.commutative && !monotone, ..op };
        self.operator(queue, op).switch(cl::MONOTONE, monotone)
    }

    /// Defines what `cl/lib/op.cl` and `cl/lib/tile_scan.cl` require.
    pub fn operator<A: Element>(mut self, queue: &Queue, op: Definition<A>) -> Self {
        self.accumulator = DType::of::<A>();
        let computed = self.accumulator.computed();
        self.carry_bytes = computed.bytes;
        self.local_bytes = |recipe, shape, _| {
            shape.group * recipe.carry_bytes
                + recipe.desk_bytes()
                + shape.group * (shape.rows + 1) * recipe.accumulator.computed().bytes
        };
        self.identity = Some(bytemuck::bytes_of(&op.identity).into());
        let has_halves = self.input.is_half || self.accumulator.is_half;
        let is_plain = op.map == OpMap::Convert && computed.lanes == 1 && !has_halves;
        let inputs = self.inputs();
        self = self
            .calling(Function::of_columns("map", "op_map", &inputs, map(op.map, &inputs, computed)))
            .calling(Function::of_pair("operator", "op_combine", computed, |a, b| {
                combine(&op.combine, a, b)
            }))
            .define("COMMUTATIVE", u8::from(op.commutative))
            .switch(cl::PLAIN_SUM, is_plain && op.combine == Combine::Sum);
        let may_hold_floats = computed.is_float()
            || (computed.kind == Kind::Opaque && computed.bytes.is_multiple_of(4));
        match op.combine {
            Combine::Sum if computed.is_float() => {
                self.carry_bytes *= 2;
                let wide = Wide::new(queue, computed.bytes / computed.lanes == size_of::<f64>());
                let lanes = computed.name.trim_start_matches(char::is_alphabetic);
                self.wide(wide, lanes).switch(cl::FLOAT_SUM, true)
            }
            Combine::Text(_) if may_hold_floats => {
                self.carry_bytes *= 3;
                self.switch(cl::MAY_ROUND, true)
            }
            Combine::Min => self.switch(cl::NAN_IS_LOWEST, computed.is_float()),
            Combine::Max => self.switch(cl::NAN_IS_HIGHEST, computed.is_float()),
            _ => self,
        }
    }
}

fn map(map: OpMap, inputs: &[DType], to: DType) -> Expr {
    let element = |column: usize| Expr::argument(COLUMN_NAMES[column], inputs[column]).convert(to);
    match map {
        OpMap::Convert => element(0),
        OpMap::Product => element(0).binary(Binary::Multiply, element(1)),
        OpMap::Text(text) => Expr::text(to, text),
    }
}

fn combine(combine: &Combine, a: Expr, b: Expr) -> Expr {
    match combine {
        Combine::Sum => a.binary(Binary::Add, b),
        Combine::Product => a.binary(Binary::Multiply, b),
        Combine::And => a.binary(Binary::And, b),
        Combine::Or => a.binary(Binary::Or, b),
        Combine::Xor => a.binary(Binary::Xor, b),
        Combine::Min => b.clone().less(Order::Total, a.clone()).choose(b, a),
        Combine::Max => a.clone().less(Order::Total, b.clone()).choose(b, a),
        Combine::Text(text) => Expr::text(a.dtype, text),
    }
}
