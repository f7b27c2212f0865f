//! How the elements that a primitive reads follow from columns.

use crate::expr::formula::{Formula, Rule};
use crate::expr::function::{Declarations, Function, Scope};
use crate::expr::tree::Expr;
use crate::types::dtype::DType;

/// A map over columns, and filters that say which of its results count.
#[derive(Debug, Clone, PartialEq)]
pub struct Derivation {
    pub columns: Vec<DType>,
    /// As it is stored.
    pub element: DType,
    /// It stands for the map and the filters, if there is one.
    pub formula: Option<Formula>,
    /// The map and then the filters, or else those that the formula calls.
    functions: Vec<Function>,
    pub parameters: Declarations,
}

impl Derivation {
    pub fn new(columns: Vec<DType>, element: DType, map: Expr) -> Self {
        let map = Function::of_columns("input's map", "clprims_derive", &columns, map);
        let parameters = Declarations::new();
        Self { columns, element, formula: None, functions: vec![map], parameters }
    }

    pub fn of_formula(columns: Vec<DType>, formula: Formula, functions: Vec<Function>) -> Self {
        let element = formula.terms[usize::from(formula.element.value)].dtype;
        let parameters = Declarations::new();
        Self { columns, element, formula: Some(formula), functions, parameters }
    }

    pub fn add_filter(&mut self, keep: Expr) {
        let name = format!("clprims_filter{}", self.filters());
        self.functions.push(Function::of_columns("input's filter", &name, &self.columns, keep));
    }

    pub fn filters(&self) -> usize {
        match &self.formula {
            Some(formula) => usize::from(formula.keep.is_some()),
            None => self.functions.len() - 1,
        }
    }

    /// Whether it is a formula with so many columns or costly steps that a long tile would take more
    /// registers than a GPU has, or very long to compile.
    pub fn needs_short_tiles(&self) -> bool {
        let Some(formula) = &self.formula else { return false };
        let costly = formula.terms.iter().filter(|term| match term.rule {
            Rule::Apply(operation) => !operation.is_cheap(term.dtype),
            rule => matches!(rule, Rule::Call(_)),
        });
        costly.count() > 4 || self.columns.iter().map(|column| column.bytes).sum::<usize>() > 16
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope { functions: &self.functions, parameters: &self.parameters }
    }
}
