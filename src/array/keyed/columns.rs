//! Key arrays without their types, and the census that the steps on them share.

use std::sync::{Arc, Mutex};

use crate::array::pass::{Data, Pass};
use crate::array::site::Site;
use crate::array::step::Step;
use crate::array::typed::Array;
use crate::plan::programs::Programs;
use crate::primitives::keyed::census::Census;
use crate::primitives::keyed::codes::{self, Format, Keys};
use crate::types::error::{Result, check_len};
use crate::types::lock::lock;

pub type Column = (Array<()>, Format);

/// Keys that are in memory, and sound, once a step reads them.
#[derive(Clone)]
pub struct Stored {
    pub arrays: Vec<Array<()>>,
    pub handle: Handle,
}

/// What a step's closure may capture of those: it holds no array.
#[derive(Clone)]
pub struct Handle {
    pub site: Site,
    formats: Vec<Format>,
    /// With its queue's count of failed commands. A failure since may have spoiled it.
    census: Arc<Mutex<Option<(Census, usize)>>>,
}

impl Stored {
    /// Calls with the same arrays share their memory and census.
    pub fn new(site: Site, columns: Vec<Column>) -> Self {
        let (arrays, formats): (Vec<_>, _) = columns.into_iter().unzip();
        let results =
            step_of(site, &arrays).keeping_filters().shared("keys", [0; 2]).run_all(|pass| {
                (0..pass.inputs.len()).map(|column| pass.stored(column).map(Data::Device)).collect()
            });
        let stored =
            arrays.iter().zip(0..).map(|(given, at)| results.untyped(at, given.node.dtype));
        Self {
            arrays: stored.collect(),
            handle: Handle { site, formats, census: results.notes(Arc::default()) },
        }
    }

    /// A step of these alone.
    pub fn step(&self, site: Site) -> Step {
        step_of(site, &self.arrays)
    }

    /// Adds them to the inputs of `step`.
    pub fn after(&self, step: Step) -> Step {
        self.arrays.iter().fold(step, Step::and)
    }
}

fn step_of(site: Site, arrays: &[Array<()>]) -> Step {
    arrays[1..].iter().fold(Step::new(site, &arrays[0]), Step::and)
}

impl Handle {
    pub fn width(&self) -> usize {
        self.formats.len()
    }

    /// The keys, which are a step's inputs from `first` on.
    pub fn keys(&self, pass: &Pass, first: usize) -> Result<Vec<Keys>> {
        let column = |(&format, input)| Ok(Keys { region: pass.stored(input)?, format });
        self.formats.iter().zip(first..).map(column).collect()
    }

    /// The same as [`with_census`](Self::with_census), for a step whose first input is the values.
    pub fn beside_values<R>(
        &self,
        pass: &Pass,
        work: impl FnOnce(&mut Census) -> Result<R>,
    ) -> Result<R> {
        check_len("", "keys", pass.len(0), pass.len(1)).map_err(|error| self.site.blame(error))?;
        self.with_census(pass, 1, work)
    }

    /// Lets `work` add to the census of those keys. If it fails, the next step starts afresh.
    pub fn with_census<R>(
        &self,
        pass: &Pass,
        first: usize,
        work: impl FnOnce(&mut Census) -> Result<R>,
    ) -> Result<R> {
        let (mut kept, failures) = (lock(&self.census), pass.queue().failed_commands());
        // Another queue must not be given this one's plans.
        let holds =
            |(census, then): &(Census, _)| census.queue().is(pass.queue()) && *then == failures;
        let mut census = match kept.take().filter(holds) {
            Some((census, _)) => census,
            None => Census::new(&*plan(pass, "GroupBy")?, self.keys(pass, first)?)
                .map_err(|error| self.site.blame(error))?,
        };
        let result = work(&mut census)?;
        *kept = Some((census, failures));
        Ok(result)
    }
}

pub fn plan(pass: &Pass, primitive: &'static str) -> Result<Arc<Programs>> {
    pass.plan(primitive, |queue| Ok(codes::plan(queue, primitive, size_of::<u32>())))
}
