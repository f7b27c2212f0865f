//! Many operations as one function. Unlike a tree, it can use a value twice.

use crate::expr::operation::Operation;
use crate::types::dtype::DType;

/// A term's place in its formula.
pub type Id = u16;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rule {
    /// All its bytes are 0.
    Zero,
    /// The element's index, a `ulong`.
    Index,
    Column(usize),
    /// The kernel argument at this place.
    Scalar(usize),
    /// An element of the table at this place among the arguments, or zero past its end. Without an
    /// operand it is the first, which must exist, and which compilers can load once for a loop.
    Table(usize),
    Apply(Operation),
    /// The derivation's function at this place.
    Call(usize),
}

/// One value, of the type in which it would be stored, so that a half is rounded at every step.
#[derive(Debug, Clone, PartialEq)]
pub struct Term {
    pub dtype: DType,
    pub rule: Rule,
    /// Earlier terms.
    pub operands: [Option<Id>; 3],
}

/// A value, and perhaps a `uint` that is not 0 where the value is invalid.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Outcome {
    pub value: Id,
    pub fault: Option<Id>,
}

/// How an element follows from columns and kernel arguments.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Formula {
    pub terms: Vec<Term>,
    pub element: Outcome,
    /// Which elements count.
    pub keep: Option<Outcome>,
    /// The argument, a table of one `uint`, in which kernels leave the highest fault that they meet.
    pub fault_cell: Option<usize>,
}

impl Formula {
    /// The type of each kernel argument in order, and whether it is a table.
    pub fn arguments(&self) -> impl Iterator<Item = (DType, bool)> {
        let read = self.terms.iter().filter_map(|term| match term.rule {
            Rule::Scalar(_) => Some((term.dtype, false)),
            Rule::Table(_) => Some((term.dtype, true)),
            _ => None,
        });
        read.chain(self.fault_cell.map(|_| (DType::of::<u32>(), true)))
    }

    /// Defines the functions that `cl/lib/derived.cl` requires.
    pub fn to_c(&self, columns: &[DType], is_streamed: bool) -> String {
        let columns = columns.iter().enumerate().map(|(n, dtype)| format!("{} c{n}, ", dtype.name));
        let arguments = String::from_iter(columns) + "ulong i, const params_t *p";
        let opening = if is_streamed { "i += p->first_index;\n" } else { "" };
        let define = |name: &str, outcome: Outcome| {
            let dtype = self.terms[usize::from(outcome.value)].dtype;
            let (result, value) = (dtype.computed().name, format!("t{}", outcome.value));
            let (body, value) = (self.statements(outcome), dtype.read(&value));
            format!("INLINE {result} {name}({arguments}) {{\n{opening}{body}return {value};\n}}\n")
        };
        let filter = self.keep.map(|keep| define("clprims_filter0", keep)).unwrap_or_default();
        format!("#line 1 \"formula\"\n{}{filter}", define("clprims_derive", self.element))
    }

    /// Defines the terms that `outcome` needs, and notes its fault.
    fn statements(&self, outcome: Outcome) -> String {
        let mut needed = Vec::from_iter([Some(outcome.value), outcome.fault].into_iter().flatten());
        let mut lines = Vec::new();
        for (id, term) in (0..self.terms.len() as Id).zip(&self.terms).rev() {
            if needed.contains(&id) {
                needed.extend(term.operands.iter().flatten());
                lines.push(self.statement(id, term));
            }
        }
        lines.reverse();
        if let (Some(fault), Some(place)) = (outcome.fault, self.fault_cell) {
            let cell = format!("(global uint *)p->argument{place} + p->argument{place}_offset");
            lines.push(format!("if (t{fault}) GLOBAL_UPDATE(max, {cell}, t{fault});\n"));
        }
        lines.concat()
    }

    fn statement(&self, id: Id, term: &Term) -> String {
        let name = term.dtype.name;
        let operand = |&id: &Id| (format!("t{id}"), self.terms[usize::from(id)].dtype);
        let operands = Vec::from_iter(term.operands.iter().flatten().map(operand));
        let zero = || {
            format!(
                "union {{ uchar bytes[sizeof({name})]; {name} value; }} z{id} = {{{{0}}}};\n\
                 {name} t{id} = z{id}.value;\n"
            )
        };
        let value = match term.rule {
            Rule::Zero => return zero(),
            Rule::Table(place) if operands.is_empty() => {
                format!("p->argument{place}[p->argument{place}_offset]")
            }
            Rule::Table(place) => {
                let (table, at) = (format!("p->argument{place}"), &operands[0].0);
                let load = format!("t{id} = {table}[{table}_offset + {at}]");
                return format!("{}if ({at} < {table}_len) {load};\n", zero());
            }
            Rule::Index => "i".into(),
            Rule::Column(column) => format!("c{column}"),
            Rule::Scalar(place) => format!("p->argument{place}"),
            Rule::Apply(operation) => operation.to_c(term.dtype, &operands),
            Rule::Call(function) => {
                let passed =
                    String::from_iter(operands.iter().map(|(name, _)| format!("{name}, ")));
                term.dtype.written(&format!("{}({passed}p)", function_name(function)))
            }
        };
        format!("const {name} t{id} = {value};\n")
    }
}

/// What the function at this place must be called.
pub fn function_name(place: usize) -> String {
    format!("clprims_function{place}")
}
