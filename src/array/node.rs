//! The graph behind arrays.
//!
//! A node is fused into its consumers, unless it is an output of a job. Jobs are the only part that
//! changes: once one has run it keeps its outputs, and once those are sound it lets go of its inputs.

use std::any::Any;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use crate::array::pass::{Data, Pass};
use crate::array::plans::Plans;
use crate::array::site::{Site, check_indices_fit};
use crate::expr::operation::Operation;
use crate::runtime::ledger::Provisional;
use crate::runtime::memory::region::Region;
use crate::types::dtype::DType;
use crate::types::error::{Error, Result, check_len};
use crate::types::lock::lock;

pub struct Node {
    pub plans: Arc<Plans>,
    pub site: Site,
    pub dtype: DType,
    pub kind: Kind,
    pub inputs: Vec<Arc<Node>>,
    /// The length before any filter, once it is known.
    pub len: Length,
    /// The last filter's mask, which may have one of its own. Arrays with the same one line up.
    pub mask: Option<Arc<Node>>,
    /// Whether its length is 1 whatever the data, so that one program serves every length beside it.
    pub is_single: bool,
    /// At least the size of the code that it fuses: see `graph.rs`.
    pub weight: u32,
    /// The most jobs on a path below it.
    pub depth: u32,
    pub readers: Readers,
}

/// One more than a length, or 0 while that is unknown.
pub struct Length(AtomicUsize);

impl Length {
    pub fn new(len: Option<usize>) -> Self {
        Self(len.map_or(0, |len| len.wrapping_add(1)).into())
    }

    pub fn get(&self) -> Option<usize> {
        self.0.load(Relaxed).checked_sub(1)
    }
}

pub enum Kind {
    Data(Data),
    /// A scalar of up to 8 bytes, which needs no allocation.
    Word([u8; 8]),
    Output(Arc<Job>, usize),
    Failed(Box<Error>),
    /// `0..len`.
    Range(usize),
    /// The `u32` index of each of the input's elements, before any filter.
    Positions,
    Apply(Operation),
    /// The same with a scalar of the input's type as the second operand, which spares it a node.
    ApplyWith(Operation, [u8; 8]),
    /// An integer division or remainder, which fails on a divisor of 0.
    Checked(Operation),
    /// A user's OpenCL C, and the type that it gives.
    Text(Box<(String, DType)>),
    /// Of values and a mask.
    Filter,
    /// Of values and indices.
    Take,
    /// From a start to an end, or to the input's own.
    Slice(usize, Option<usize>),
    /// Without so many at the front and at the back, as far as there are any.
    Trim(usize, usize),
    Reverse,
    Concat,
    /// Each bit of some bytes.
    Bits,
}

/// The jobs that read a node, or the outputs of a job, and that later calls may share.
pub type Readers = Mutex<Vec<(Arc<Key>, Weak<Job>)>>;

/// What two calls must have in common to share a job.
#[derive(PartialEq)]
pub struct Key {
    pub name: &'static str,
    pub options: [u64; 2],
    pub inputs: Vec<Origin>,
}

/// Tells nodes apart, but for those that stand for one output. It keeps its address from reuse.
pub enum Origin {
    Node(Weak<Node>),
    Output(Weak<Job>, usize),
}

impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Node(a), Self::Node(b)) => a.ptr_eq(b),
            (Self::Output(a, at), Self::Output(b, other_at)) => a.ptr_eq(b) && at == other_at,
            _ => false,
        }
    }
}

/// An output, or why only that one has no value.
pub type Outputs = Vec<Result<Data>>;
pub type Run = dyn Fn(&Pass) -> Result<Outputs> + Send + Sync;
pub type LengthRule = dyn Fn(&[usize]) -> Result<usize> + Send + Sync;

/// A step that runs by itself.
pub struct Job {
    pub depth: u32,
    pub state: Mutex<State>,
    pub readers: Readers,
    /// What the steps that read its outputs have found out about them.
    pub notes: OnceLock<Arc<dyn Any + Send + Sync>>,
}

pub struct State {
    pub requests: Vec<u64>,
    /// No request can be added after that.
    pub has_started: bool,
    /// `None` until it has run.
    pub outputs: Option<Outputs>,
    /// Kept while the driver may yet fail the commands that write those, or has.
    pub work: Option<Arc<Work>>,
}

pub struct Work {
    pub plans: Arc<Plans>,
    pub site: Site,
    pub inputs: Vec<Arc<Node>>,
    pub len: Option<Box<LengthRule>>,
    /// `None` stores the input, with any faults: see [`Data::Spoiled`].
    pub run: Option<Box<Run>>,
}

pub fn regions(outputs: &Outputs) -> impl Iterator<Item = &Region> {
    outputs.iter().flatten().flat_map(Data::regions)
}

impl State {
    /// Its work, if it has not run, or if its outputs are known to come from a failed command.
    pub fn pending(&self) -> Option<Arc<Work>> {
        let has_failed = |outputs| {
            regions(outputs).flat_map(Region::faults).any(|fault| fault.fails_every_read())
        };
        self.work.as_ref().filter(|_| self.outputs.as_ref().is_none_or(has_failed)).cloned()
    }
}

impl Job {
    pub fn pending(&self) -> Option<Arc<Work>> {
        lock(&self.state).pending()
    }
}

impl Provisional for Job {
    fn settle(&self) {
        let mut state = lock(&self.state);
        let work = state.pending().is_none().then(|| state.work.take());
        // The work may hold another queue's last handle, which waits when it is dropped.
        drop((state, work));
    }
}

impl Node {
    pub fn origin(self: &Arc<Self>) -> Origin {
        match &self.kind {
            Kind::Output(job, place) => Origin::Output(Arc::downgrade(job), *place),
            _ => Origin::Node(Arc::downgrade(self)),
        }
    }

    pub fn readers(&self) -> &Readers {
        if let Kind::Output(job, _) = &self.kind { &job.readers } else { &self.readers }
    }

    /// The number of elements, if no filter or pending job decides it.
    pub fn known_len(&self) -> Option<usize> {
        self.len.get().filter(|_| self.mask.is_none())
    }

    /// Its elements, if they have been computed.
    pub fn data(&self) -> Option<Result<Data>> {
        match &self.kind {
            Kind::Data(data) => Some(Ok(data.clone())),
            Kind::Word(bytes) => Some(Ok(Data::Host(bytes[..self.dtype.bytes].into()))),
            Kind::Failed(error) => Some(Err(Error::clone(error))),
            Kind::Output(job, place) => {
                let output = lock(&job.state).outputs.as_ref()?[*place].clone();
                Some(output.map_err(|error| self.site.blame(error)))
            }
            _ => None,
        }
    }

    /// The length before any filter. The jobs below it must have run.
    pub fn find_len(&self) -> Result<usize> {
        if let Some(len) = self.len.get() {
            return Ok(len);
        }
        let len = match self.data() {
            Some(data) => data?.len(),
            None => {
                self.inputs.iter().try_for_each(|input| input.find_len().map(drop))?;
                self.len_from_inputs().map_err(|error| self.site.blame(error))?
            }
        };
        self.len.0.store(len.wrapping_add(1), Relaxed);
        Ok(len)
    }

    /// For a node that is fused, once the lengths of its inputs are known.
    pub fn len_from_inputs(&self) -> Result<usize> {
        let len = |input: usize| self.inputs[input].len.get().unwrap_or_default();
        match self.kind {
            Kind::Range(len) => check_indices_fit(len, "Map").map(|()| len),
            Kind::Positions => check_indices_fit(len(0), "Select").map(|()| len(0)),
            Kind::Filter => check_len("", "mask", len(0), len(1)).map(|()| len(0)),
            Kind::Take => Ok(len(1)),
            Kind::Bits => Ok(len(0).saturating_mul(8)),
            Kind::Slice(..) | Kind::Trim(..) => Ok(self.kind.part_of(len(0))?.len()),
            Kind::Concat => len(0)
                .checked_add(len(1))
                .filter(|&len| len < usize::MAX)
                .ok_or_else(|| Error::InvalidArgument("the result is too long for a usize".into())),
            _ => {
                let others = self.inputs.iter().filter(|input| input.known_len() != Some(1));
                let mut lens = others.filter_map(|input| input.len.get());
                let first = lens.next().unwrap_or(1);
                lens.try_for_each(|len| check_len("", "other", first, len)).map(|()| first)
            }
        }
    }
}

impl Kind {
    /// What a slice or a trim keeps of `len` elements.
    pub fn part_of(&self, len: usize) -> Result<Range<usize>> {
        match *self {
            Self::Slice(start, end) => match end.unwrap_or(len) {
                end if start <= end && end <= len => Ok(start..end),
                end => Err(Error::OutOfRange { wanted: format!("{start}..{end}"), len }),
            },
            Self::Trim(front, back) if front + back < len => Ok(front..len - back),
            _ => Ok(0..0),
        }
    }

    /// Whether an input of length 1 stands for every element.
    pub fn broadcasts(&self) -> bool {
        matches!(self, Self::Apply(_) | Self::ApplyWith(..) | Self::Checked(_) | Self::Text(_))
    }

    /// Whether it reads this input at other indices than its own.
    pub fn moves(&self, input: usize) -> bool {
        matches!(
            (self, input),
            (Self::Slice(..) | Self::Trim(..) | Self::Reverse | Self::Concat | Self::Bits, _)
                | (Self::Take, 0)
        )
    }
}

/// The jobs that `nodes` read directly, and that must run.
pub fn pending_jobs(nodes: &[Arc<Node>]) -> Vec<Arc<Job>> {
    let mut seen = Vec::from_iter(nodes.iter().filter(|node| node.depth > 0));
    let (mut jobs, mut next) = (Vec::new(), 0);
    while let Some(&node) = seen.get(next) {
        if let Kind::Output(job, _) = &node.kind {
            jobs.extend(job.pending().map(|_| job.clone()));
        }
        for input in node.inputs.iter().filter(|input| input.depth > 0) {
            if !seen.iter().any(|known| Arc::ptr_eq(known, input)) {
                seen.push(input);
            }
        }
        next += 1;
    }
    jobs
}

/// A chain may be any number of jobs long, so it is taken apart in a loop.
impl Drop for Work {
    fn drop(&mut self) {
        let mut orphans = std::mem::take(&mut self.inputs);
        orphans.retain(|node| node.depth > 0);
        while let Some(node) = orphans.pop() {
            let Some(Node { kind, inputs, mask, .. }) = Arc::into_inner(node) else { continue };
            orphans.extend(inputs.into_iter().chain(mask));
            let Kind::Output(job, _) = kind else { continue };
            let state = Arc::into_inner(job).and_then(|job| job.state.into_inner().ok());
            if let Some(mut work) = state.and_then(|state| Arc::into_inner(state.work?)) {
                orphans.append(&mut work.inputs);
            }
        }
    }
}
