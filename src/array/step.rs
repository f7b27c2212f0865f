//! Adding a step that runs a primitive. Every method that is not fused is made of one.
//!
//! A step's closure must reach arrays only as its inputs, never by capturing them. If its kernels
//! can raise a flag, it must wait for that before it returns, because its outputs are kept.

use std::any::Any;
use std::sync::Arc;

use crate::array::graph;
use crate::array::node::{Job, Length, LengthRule, Node, Outputs, Run, Work};
use crate::array::pass::{Data, Pass};
use crate::array::plans::Plans;
use crate::array::site::Site;
use crate::array::typed::{Array, dtype};
use crate::array::value::Value;
use crate::types::dtype::DType;
use crate::types::error::Result;

pub struct Step {
    site: Site,
    inputs: Vec<Arc<Node>>,
    len: Option<Box<LengthRule>>,
    fixed_len: Option<usize>,
    is_single: bool,
    fuses_filter: bool,
    shared_as: Option<(&'static str, [u64; 2])>,
}

/// The outputs of a step that has several.
#[derive(Clone)]
pub struct Results {
    plans: Arc<Plans>,
    site: Site,
    /// With the place of the request that it was made for, and its outputs' length if that is known.
    job: Result<(Arc<Job>, usize, Option<usize>)>,
    is_single: bool,
}

impl Step {
    /// Of a first input. Without a rule, its outputs' lengths are known only once it has run.
    pub fn new<T>(site: Site, input: &Array<T>) -> Self {
        let (len, fixed_len, is_single, fuses_filter, shared_as) = Default::default();
        let inputs = vec![input.node.clone()];
        Self { site, inputs, len, fixed_len, is_single, fuses_filter, shared_as }
    }

    /// Adds an input.
    pub fn and<T>(mut self, input: &Array<T>) -> Self {
        self.inputs.push(input.node.clone());
        self
    }

    /// Gives each output the length that `rule` makes of the inputs', or its error.
    pub fn len(self, rule: impl Fn(&[usize]) -> Result<usize> + Send + Sync + 'static) -> Self {
        Self { len: Some(Box::new(rule)), ..self }
    }

    /// Gives each output `len` elements, and lets the inputs keep their filters: their lengths are
    /// then those before filtering.
    pub fn reducing_to(self, len: usize) -> Self {
        Self { fixed_len: Some(len), ..self.keeping_filters().len(move |_| Ok(len)) }
    }

    /// Leaves the inputs' filters to the step.
    pub fn keeping_filters(self) -> Self {
        Self { fuses_filter: true, ..self }
    }

    /// The same for outputs that are always one element.
    pub fn statistic(self) -> Self {
        Self { is_single: true, ..self.reducing_to(1) }
    }

    /// Makes it one with any living step of the same name, options and inputs.
    pub fn shared(self, name: &'static str, options: [u64; 2]) -> Self {
        Self { shared_as: Some((name, options)), ..self }
    }

    /// Its one output.
    pub fn run<U: Value>(
        self,
        run: impl Fn(&Pass) -> Result<Data> + Send + Sync + 'static,
    ) -> Array<U> {
        self.request(0, move |pass| Ok(vec![Ok(run(pass)?)]))
    }

    /// Its outputs, in the order in which `run` returns them.
    pub fn run_all(
        self,
        run: impl Fn(&Pass) -> Result<Vec<Data>> + Send + Sync + 'static,
    ) -> Results {
        self.finish(0, Box::new(move |pass| Ok(run(pass)?.into_iter().map(Ok).collect())))
    }

    /// One output of a [shared](Self::shared) step, which `run` gives for each of
    /// [`Pass::requests`]. All that are requested before the first is read take one run.
    pub fn request<U: Value>(
        self,
        request: u64,
        run: impl Fn(&Pass) -> Result<Outputs> + Send + Sync + 'static,
    ) -> Array<U> {
        self.finish(request, Box::new(run)).get(0)
    }

    /// The same without a type.
    pub fn finish(self, request: u64, run: Box<Run>) -> Results {
        let Self { site, mut inputs, len, fixed_len, is_single, fuses_filter, shared_as } = self;
        let plans = inputs[0].plans.clone();
        let job = graph::check_inputs(site, &inputs).and_then(|()| {
            for input in inputs.iter_mut().filter(|input| input.mask.is_some() && !fuses_filter) {
                *input = graph::stored(input);
            }
            let lens: Option<Vec<_>> = inputs.iter().map(|input| input.len.get()).collect();
            let known_len = len.as_ref().zip(lens).map(|(rule, lens)| rule(&lens)).transpose();
            let known_len = known_len.map_err(|error| site.blame(error))?.or(fixed_len);
            let work = Work { plans: plans.clone(), site, inputs, len, run: Some(run) };
            let (job, place) = graph::job(work, shared_as, request);
            Ok((job, place, known_len))
        });
        Results { plans, site, job, is_single }
    }
}

impl Results {
    /// The output at this place, whose elements must be of type `U`.
    pub fn get<U: Value>(&self, output: usize) -> Array<U> {
        Array::of(self.untyped(output, dtype::<U>()).node)
    }

    /// What the steps that read these outputs share: `first`, unless an earlier call gave its own.
    pub fn notes<N: Any + Send + Sync>(&self, first: Arc<N>) -> Arc<N> {
        let job = self.job.as_ref().ok().map(|(job, ..)| job);
        let notes = job.map(|job| job.notes.get_or_init(|| first.clone()).clone());
        notes.and_then(|notes| notes.downcast().ok()).unwrap_or(first)
    }

    pub fn untyped(&self, output: usize, dtype: DType) -> Array<()> {
        let Self { ref plans, site, is_single, .. } = *self;
        match self.job.clone() {
            Ok((job, place, len)) => {
                let len = Length::new(len);
                let output = graph::output(plans, site, dtype, job, place + output);
                Array::of(Node { len, is_single, ..output })
            }
            Err(error) => Array::of(graph::failed(plans, site, dtype, error)),
        }
    }
}
