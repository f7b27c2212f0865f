//! What `top_k` and `argsort` of groups share: the host's side of `cl/grouped_top_k.cl`.

use crate::plan::programs::Programs;
use crate::plan::recipe::Recipe;
use crate::primitives::grouped::cohort::Cohort;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::types::cl::{
    self, BIN_COPIES_ALONE, CANDIDATES_PER_LANE, DIGITS_IN_A_BYTE, LANES_ALONE,
};
use crate::types::error::Result;
use crate::types::tuning::Workload;

#[derive(Clone, Copy)]
pub enum Order {
    Ascending,
    Descending,
}

impl Order {
    /// The kernels' `flip`.
    pub fn flip(self) -> u64 {
        match self {
            Self::Ascending => u64::MAX,
            Self::Descending => 0,
        }
    }
}

pub fn programs(plan: &Programs) -> Result<Programs> {
    let Recipe { input, primitive, .. } = *plan.recipe();
    plan.relative(["groups", "best"], input, || {
        let recipe = Recipe {
            local_bytes: |recipe, shape, _| {
                let (lanes, copies) = if shape.group == 1 {
                    (LANES_ALONE, BIN_COPIES_ALONE)
                } else {
                    (shape.group, 1)
                };
                let entry_bytes = if recipe.input.bytes < 8 { 8 } else { 16 };
                let counting = lanes * ((CANDIDATES_PER_LANE + 1) * entry_bytes + 8) + entry_bytes;
                counting.max(4 * copies * DIGITS_IN_A_BYTE + 8 * shape.group + 16)
            },
            ..Recipe::of(input, primitive, "grouped_top_k.cl", Workload::GroupRanks)
        };
        Programs::checked(plan.queue(), recipe)
    })
}

/// An input, and where the `k` first elements in `order` of each of its groups go.
#[derive(Clone, Copy)]
pub struct Best<'a> {
    pub plan: &'a Programs,
    pub input: &'a Region,
    pub order: Order,
    pub k: usize,
    /// The offsets of the groups' results, unless each has `k`.
    pub starts: Option<&'a Region>,
    pub values: &'a Region,
    pub places: &'a Region,
}

impl Best<'_> {
    /// The arguments that every kernel starts with.
    pub fn groups<'k>(self, launch: Launch<'k>, cohort: &Cohort) -> Launch<'k> {
        cohort.bind(launch.region(self.input)).value(self.order.flip())
    }

    /// The kernels' `RESULTS_ARGS`.
    pub fn results(self, launch: Launch) -> Launch {
        launch.pointer(self.starts).value(self.k as u32).region(self.values).region(self.places)
    }

    /// Fills `values` with the elements at `places`, or with their keys, which ascend in `order`.
    pub fn fetch(self, groups: &Cohort, as_keys: bool) -> Result<()> {
        self.for_each("best_at_places", groups, |launch| {
            self.results(launch.value(u32::from(as_keys)))
        })
    }

    /// Replaces each of `places` by what `names` has for its element.
    pub fn rename(self, groups: &Cohort, names: &Region) -> Result<()> {
        self.for_each("best_rename", groups, |launch| self.results(launch.region(names)))
    }

    /// Lists the keys and places of whole groups, which start at `first`. `values` is scratch.
    pub fn list_all(self, groups: &Cohort, first: usize) -> Result<()> {
        self.for_each("best_to_keys", groups, |launch| {
            launch.count(first).pointer(self.values).region(self.places)
        })
    }

    /// Launches a kernel of `FOR_EACH_RESULT`, whose last arguments are `more`.
    fn for_each(
        self,
        name: &str,
        groups: &Cohort,
        more: impl FnOnce(Launch) -> Launch,
    ) -> Result<()> {
        let (programs, len) =
            (programs(self.plan)?.switch(cl::FOR_EACH_RESULT, true), self.places.len);
        let kernels = &programs.kernels()?;
        kernels.launch(name, kernels.stretches(len), |launch| {
            more(self.groups(launch, groups).count(len))
        })
    }
}
