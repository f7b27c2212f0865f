//! From fused nodes to the formula that a primitive's kernels run.
//!
//! A bad index or a division by zero gives its element a fault's code, which later steps pass on or
//! leave out as they do the value. Only a code that reaches the end is an error.

use std::sync::Arc;

use crate::array::node::{Kind, Node};
use crate::array::pass::{Data, Lowered};
use crate::array::site::{Problem, Site};
use crate::expr::derivation::Derivation;
use crate::expr::formula::{Formula, Id, Outcome, Rule, Term, function_name};
use crate::expr::function::{COLUMN_NAMES, Function};
use crate::expr::operation::Operation;
use crate::expr::tree::Expr;
use crate::runtime::ledger::spoilage::Access;
use crate::runtime::memory::region::Region;
use crate::runtime::transfer::source::{Derived, Value};
use crate::types::dtype::DType;
use crate::types::error::{Error, Result};

/// What the inputs of one pass have in common.
#[derive(Default)]
pub struct Findings {
    /// Where kernels note a fault, if they can meet one.
    pub fault_cell: Option<Region>,
    /// A call that brought a user's OpenCL C.
    pub text: Option<Site>,
}

/// Where a node is read, for each element of the result.
#[derive(Clone, Copy)]
struct Place {
    /// A `ulong`, which may be out of range where the value is not used.
    index: Id,
    /// How far that is from the result's own index, if it is so simple.
    shift: Option<usize>,
}

struct Lowering<'a> {
    /// That of the result.
    len: usize,
    terms: Vec<Term>,
    columns: Vec<(Region, DType)>,
    arguments: Vec<Value>,
    functions: Vec<Function>,
    known: Vec<(*const Node, Id, Outcome)>,
    findings: &'a mut Findings,
    /// The type of indices.
    long: DType,
}

const OWN: Place = Place { index: 0, shift: Some(0) };
const FIRST: Place = Place { index: 1, shift: None };

/// The jobs below `root` must have run.
pub fn lower(root: &Arc<Node>, findings: &mut Findings) -> Result<Lowered> {
    if let Some(Data::Device(region)) = root.data().transpose()? {
        return Ok(Lowered { columns: vec![region], derived: None });
    }
    let (len, long) = (root.find_len()?, DType::of::<u64>());
    let (columns, functions, known) = Default::default();
    let (terms, arguments) = (Vec::with_capacity(64), Vec::with_capacity(32));
    let mut lowering =
        Lowering { len, terms, columns, arguments, functions, known, findings, long };
    lowering.term(long, Rule::Index, &[]);
    lowering.term(long, Rule::Zero, &[]);
    let element = lowering.read(root, OWN)?;
    let keep = root.mask.as_ref().map(|mask| lowering.keep(mask)).transpose()?;

    let Lowering { terms, columns, mut arguments, functions, findings, .. } = lowering;
    let (mut columns, types): (Vec<_>, _) = columns.into_iter().unzip();
    let may_fail = element.fault.or(keep.and_then(|keep| keep.fault)).is_some();
    if terms[usize::from(element.value)].rule == Rule::Column(0) && keep.is_none() && !may_fail {
        return Ok(Lowered { columns, derived: None });
    }
    if columns.is_empty() {
        columns.push(root.plans.placeholder(len)?);
    }
    let formula = Formula { terms, element, keep, fault_cell: may_fail.then_some(arguments.len()) };
    if may_fail {
        let cell = findings.fault_cell.take().map_or_else(|| root.plans.clear_cell(), Ok)?;
        arguments
            .push(Value::Table(findings.fault_cell.insert(cell).clone().allowing(Access::Update)));
    }
    let derivation = Derivation::of_formula(types, formula, functions).into();
    let (values, arguments) = (Default::default(), arguments.into());
    Ok(Lowered { columns, derived: Some(Derived { derivation, values, arguments, count: None }) })
}

/// The code of each element's fault in place of its value, if it can have one.
pub fn fault_codes(lowered: &Lowered) -> Option<Lowered> {
    let mut codes = lowered.clone();
    let derivation = Arc::make_mut(&mut codes.derived.as_mut()?.derivation);
    let element = &mut derivation.formula.as_mut()?.element;
    (element.value, derivation.element) = (element.fault.take()?, DType::of::<u32>());
    Some(codes)
}

impl Lowering<'_> {
    fn term(&mut self, dtype: DType, rule: Rule, operands: &[Id]) -> Id {
        let operands = std::array::from_fn(|place| operands.get(place).copied());
        self.terms.push(Term { dtype, rule, operands });
        self.terms.len() as Id - 1
    }

    fn apply(&mut self, dtype: DType, operation: Operation, operands: &[Id]) -> Id {
        self.term(dtype, Rule::Apply(operation), operands)
    }

    fn compare(&mut self, a: Id, sign: &'static str, b: Id) -> Id {
        self.apply(DType::of::<u8>(), Operation::Compare(sign), &[a, b])
    }

    fn scalar(&mut self, dtype: DType, bytes: &[u8]) -> Id {
        let mut word = [0; 8];
        let fitted = word.get_mut(..bytes.len()).map(|front| front.copy_from_slice(bytes));
        self.arguments.push(match fitted {
            Some(()) => Value::Word(word, bytes.len()),
            None => Value::Bytes(bytes.into()),
        });
        self.term(dtype, Rule::Scalar(self.arguments.len() - 1), &[])
    }

    fn count(&mut self, count: usize) -> Id {
        self.scalar(self.long, &(count as u64).to_ne_bytes())
    }

    fn load(&mut self, dtype: DType, region: &Region, at: Place) -> Id {
        if let Some(shift) = at.shift.filter(|_| self.columns.len() < COLUMN_NAMES.len()) {
            self.columns.push((region.part(shift, self.len), dtype));
            return self.term(dtype, Rule::Column(self.columns.len() - 1), &[]);
        }
        self.arguments.push(Value::Table(region.clone()));
        let is_first = at.index == FIRST.index && region.len > 0;
        self.term(
            dtype,
            Rule::Table(self.arguments.len() - 1),
            &[at.index][usize::from(is_first)..],
        )
    }

    /// The fault `a` where `condition` holds, and `b` elsewhere.
    fn fault_if(&mut self, condition: Id, a: Option<Id>, b: Option<Id>) -> Option<Id> {
        a.or(b)?;
        let code = DType::of::<u32>();
        let [a, b] = [a, b].map(|fault| fault.unwrap_or_else(|| self.term(code, Rule::Zero, &[])));
        Some(self.apply(code, Operation::Select, &[condition, a, b]))
    }

    /// A fault that comes first may have caused the other.
    fn first_fault(&mut self, first: Option<Id>, second: Option<Id>) -> Option<Id> {
        first.zip(second).map_or(first.or(second), |(id, _)| self.fault_if(id, first, second))
    }

    fn fail_if(&mut self, condition: Id, site: Site, problem: Problem) -> Option<Id> {
        let code = self.scalar(DType::of::<u32>(), &site.fault_code(problem).to_ne_bytes());
        self.fault_if(condition, Some(code), None)
    }

    fn select(&mut self, dtype: DType, [condition, a, b]: [Outcome; 3]) -> Outcome {
        let value = self.apply(dtype, Operation::Select, &[condition.value, a.value, b.value]);
        let chosen = self.fault_if(condition.value, a.fault, b.fault);
        Outcome { value, fault: self.first_fault(condition.fault, chosen) }
    }

    /// Whether `mask` and the masks before it keep an element.
    fn keep(&mut self, mask: &Arc<Node>) -> Result<Outcome> {
        let own = self.read(mask, OWN)?;
        let Some(earlier) = &mask.mask else { return Ok(own) };
        let earlier = self.keep(earlier)?;
        let value = self.apply(mask.dtype, Operation::Bitwise("&"), &[earlier.value, own.value]);
        let reached = self.fault_if(earlier.value, own.fault, None);
        Ok(Outcome { value, fault: self.first_fault(earlier.fault, reached) })
    }

    fn read(&mut self, node: &Arc<Node>, at: Place) -> Result<Outcome> {
        let (address, is_shared) = (Arc::as_ptr(node), Arc::strong_count(node) > 1);
        let is_same = |known: &&(_, _, _)| (known.0, known.1) == (address, at.index);
        if is_shared && let Some(known) = self.known.iter().find(is_same) {
            return Ok(known.2);
        }
        let outcome = self.compute(node, at)?;
        self.known.extend(is_shared.then_some((address, at.index, outcome)));
        Ok(outcome)
    }

    fn compute(&mut self, node: &Node, at: Place) -> Result<Outcome> {
        let Node { dtype, site, ref inputs, .. } = *node;
        let sound = |value| Outcome { value, fault: None };
        let moved = |index| Place { index, shift: None };
        match &node.kind {
            Kind::Word(bytes) => Ok(sound(self.scalar(dtype, &bytes[..dtype.bytes]))),
            Kind::Data(_) | Kind::Output(..) | Kind::Failed(_) => {
                let unfinished = || Error::Unsupported("a step was read before it ran".into());
                Ok(match node.data().ok_or_else(unfinished)?? {
                    Data::Device(region) => sound(self.load(dtype, &region, at)),
                    Data::Host(bytes) => sound(self.scalar(dtype, &bytes)),
                    Data::Spoiled(both) => Outcome {
                        value: self.load(dtype, &both[0], at),
                        fault: Some(self.load(DType::of::<u32>(), &both[1], at)),
                    },
                })
            }
            Kind::Range(_) | Kind::Positions => {
                Ok(sound(self.apply(dtype, Operation::Cast, &[at.index])))
            }
            Kind::Apply(_) | Kind::ApplyWith(..) | Kind::Checked(_) | Kind::Text(_) => {
                self.elementwise(node, at)
            }
            Kind::Filter => self.read(&inputs[0], at),
            Kind::Take => {
                let (given, len) = (self.read(&inputs[1], at)?, self.count(inputs[0].find_len()?));
                // A negative index turns into a huge one.
                let index = self.apply(self.long, Operation::Cast, &[given.value]);
                let is_bad = self.compare(index, ">=", len);
                let (own, taken) = (
                    self.fail_if(is_bad, site, Problem::BadIndex),
                    self.read(&inputs[0], moved(index))?,
                );
                let later = self.first_fault(own, taken.fault);
                Ok(Outcome { fault: self.first_fault(given.fault, later), ..taken })
            }
            Kind::Slice(..) | Kind::Trim(..) => {
                let start = node.kind.part_of(inputs[0].find_len()?)?.start;
                let skipped = self.count(start);
                let index = self.apply(self.long, Operation::Add, &[at.index, skipped]);
                self.read(&inputs[0], Place { index, shift: at.shift.map(|shift| shift + start) })
            }
            Kind::Reverse => {
                let last = self.count(node.find_len()?.wrapping_sub(1));
                let index = self.apply(self.long, Operation::Subtract, &[last, at.index]);
                self.read(&inputs[0], moved(index))
            }
            Kind::Bits => {
                let index = self.apply(self.long, Operation::ByteOfBit, &[at.index]);
                let byte = self.read(&inputs[0], moved(index))?.value;
                Ok(sound(self.apply(dtype, Operation::BitOfByte, &[byte, at.index])))
            }
            Kind::Concat => {
                let joint = self.count(inputs[0].find_len()?);
                // A term of its own tells this place from one where columns may be read.
                let in_front = self.apply(self.long, Operation::Cast, &[at.index]);
                let in_back = self.apply(self.long, Operation::Subtract, &[at.index, joint]);
                let front = self.read(&inputs[0], moved(in_front))?;
                let back = self.read(&inputs[1], moved(in_back))?;
                let is_in_front = self.compare(at.index, "<", joint);
                Ok(self.select(dtype, [sound(is_in_front), front, back]))
            }
        }
    }

    fn elementwise(&mut self, node: &Node, at: Place) -> Result<Outcome> {
        let (len, mut operands) = (node.find_len()?, [Outcome::default(); 3]);
        for (operand, input) in operands.iter_mut().zip(&node.inputs) {
            let is_broadcast = input.is_single || input.find_len()? != len;
            *operand = self.read(input, if is_broadcast { FIRST } else { at })?;
        }
        let values = &operands.map(|operand| operand.value)[..node.inputs.len()];
        let mut own = None;
        let value = match &node.kind {
            Kind::Apply(Operation::Select) => return Ok(self.select(node.dtype, operands)),
            Kind::Checked(operation) => {
                let zero = self.term(node.dtype, Rule::Zero, &[]);
                let is_zero = self.compare(values[1], "==", zero);
                own = self.fail_if(is_zero, node.site, Problem::DivisionByZero);
                self.apply(node.dtype, *operation, values)
            }
            Kind::Apply(operation) => self.apply(node.dtype, *operation, values),
            Kind::ApplyWith(operation, word) => {
                let dtype = node.inputs[0].dtype;
                let scalar = self.scalar(dtype, &word[..dtype.bytes]);
                self.apply(node.dtype, *operation, &[values[0], scalar])
            }
            Kind::Text(text) => self.call(node, Expr::text(text.1, &text.0), values),
            _ => values[0],
        };
        let faults = operands.iter().map(|operand| operand.fault).chain([own]);
        Ok(Outcome { value, fault: faults.fold(None, |first, next| self.first_fault(first, next)) })
    }

    fn call(&mut self, node: &Node, body: Expr, values: &[Id]) -> Id {
        let (place, types) = (self.functions.len(), node.inputs.iter().map(|input| input.dtype));
        let arguments = COLUMN_NAMES.into_iter().zip(types).collect();
        self.functions.push(Function { label: "map", name: function_name(place), arguments, body });
        self.findings.text = Some(node.site);
        self.term(node.dtype, Rule::Call(place), values)
    }
}
