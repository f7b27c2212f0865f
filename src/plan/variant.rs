//! A plan's options: those that change its code, and those that do not.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::expr::derivation::Derivation;
use crate::expr::formula::Formula;
use crate::expr::function::{Declarations, Scope};
use crate::plan::recipe::Recipe;
use crate::runtime::transfer::source::{DeviceCount, Value, Values};
use crate::types::cl::Switch;
use crate::types::dtype::DType;

/// The options that change a recipe's code.
#[derive(Clone, Default, PartialEq)]
pub struct Variant {
    /// For each option, the switch that it turns on, or why the choice is impossible.
    pub switches: BTreeMap<&'static str, Result<Switch, &'static str>>,
    pub parameters: Declarations,
    /// Where the kernels compute their input instead of loading it.
    pub derivation: Option<Arc<Derivation>>,
    /// The size of `value_t`, which sorts move along with their keys; 0 for none.
    pub value_bytes: usize,
    /// `STREAMED` and `HAS_COUNT` of `cl/lib/chunk.cl`.
    pub streamed: bool,
    pub has_count: bool,
    pub work_group_size: Option<usize>,
    pub max_rows: Option<usize>,
}

/// The options that do not.
#[derive(Clone, Default)]
pub struct Settings {
    pub values: Values,
    /// Those of the derivation's parameters.
    pub derivation_values: Values,
    pub formula_arguments: Option<Arc<Vec<Value>>>,
    pub count: Option<DeviceCount>,
    pub progress: Option<Arc<dyn Fn(f64) + Send + Sync>>,
}

impl Variant {
    pub fn has_switch(&self, recipe: &Recipe, switch: Switch) -> bool {
        recipe.switches.contains(&switch) || self.switches.values().any(|set| *set == Ok(switch))
    }

    /// The columns that travel with the parameters, each after its place among the call's operands.
    pub fn columns<'a>(&'a self, recipe: &'a Recipe) -> impl Iterator<Item = (usize, &'a DType)> {
        match &self.derivation {
            Some(derivation) => (0..).zip(&derivation.columns),
            None => (1..).zip(&recipe.other_inputs),
        }
    }

    pub fn formula(&self) -> Option<&Formula> {
        self.derivation.as_ref()?.formula.as_ref()
    }

    pub fn scopes<'a>(&'a self, recipe: &'a Recipe) -> Vec<Scope<'a>> {
        let own = Scope { functions: &recipe.functions, parameters: &self.parameters };
        [own].into_iter().chain(self.derivation.as_ref().map(|steps| steps.scope())).collect()
    }

    /// Every type that a user may have chosen, each once.
    pub fn element_types(&self, recipe: &Recipe) -> Vec<DType> {
        let scopes = self.scopes(recipe);
        let parameters = scopes.iter().flat_map(|scope| scope.parameters.values());
        let others = (self.columns(recipe).map(|(_, element)| *element))
            .chain(parameters.map(|parameter| parameter.element))
            .chain(self.formula().into_iter().flat_map(|all| &all.terms).map(|term| term.dtype))
            .chain([recipe.accumulator]);
        let mut types = vec![recipe.input];
        for element in others.chain(self.derivation.iter().map(|derivation| derivation.element)) {
            if !types.contains(&element) {
                types.push(element);
            }
        }
        types
    }
}
