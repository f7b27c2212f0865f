//! The array itself: making one, and reading it.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::array::lowering::{Findings, lower};
use crate::array::node::{Kind, Node, Run, Work};
use crate::array::pass::{Data, Lowered};
use crate::array::plans::Plans;
use crate::array::site::Site;
use crate::array::value::Value;
use crate::array::{explain, graph, schedule};
use crate::runtime::buffer::Buffer;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::Output;
use crate::runtime::transfer::operand;
use crate::runtime::transfer::source::{Column, Columns, Source};
use crate::types::dtype::DType;
use crate::types::element::Element;
use crate::types::error::{Error, Result, check_len};

/// A one-dimensional array on a device. It is immutable, and cheap to clone.
///
/// A method only describes a result. Nothing runs, waits or fails until an array is read, by
/// [`get`](Self::get), [`to_vec`](Self::to_vec), [`eval`](Self::eval), [`len`](Self::len) or a plan.
/// An error then names the file and line of the call that caused it. The [module](super) has the
/// rules.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let x = queue.array(&[50.0f32, -999.0, 68.0])?;
/// let celsius = (&x - 32.0) / 1.8;
/// assert_eq!(celsius.filter(x.ne(-999.0)).mean().get()?, 15.0);
/// # Ok::<(), Error>(())
/// ```
#[must_use = "an array does nothing until it is read"]
pub struct Array<T> {
    pub(super) node: Arc<Node>,
    element: PhantomData<fn() -> T>,
}

pub(super) fn dtype<T: Value>() -> DType {
    DType::of::<T::Stored>()
}

impl<T> Array<T> {
    pub(super) fn of(node: impl Into<Arc<Node>>) -> Self {
        Self { node: node.into(), element: PhantomData }
    }

    /// The queue on which it is computed. That of a result is its first operand's.
    pub fn queue(&self) -> &Queue {
        &self.node.plans.queue
    }

    /// A line for each pass that reading it would run, with the steps that the pass fuses.
    pub fn explain(&self) -> String {
        explain::passes(&self.node)
    }

    /// A step that its consumers fuse, of this array and `others`.
    pub(super) fn fuse<U: Value>(
        &self,
        site: Site,
        kind: Kind,
        others: impl IntoIterator<Item = Arc<Node>>,
    ) -> Array<U> {
        let inputs = [self.node.clone()].into_iter().chain(others).collect();
        Array::of(graph::fused(&self.node.plans, site, dtype::<U>(), kind, inputs))
    }

    /// An array whose every read gives `error`.
    pub(super) fn fail<U: Value>(&self, site: Site, error: Error) -> Array<U> {
        Array::of(graph::failed(&self.node.plans, site, dtype::<U>(), site.blame(error)))
    }
}

impl<T: Value> Array<T> {
    /// Runs the pending steps, and returns an array that keeps their result on the device.
    ///
    /// Like a buffer, that has no steps to run again: if the driver fails a command that writes it,
    /// every read of it says so, and `self` can be evaluated anew.
    #[track_caller]
    pub fn eval(&self) -> Result<Self> {
        let Node { ref plans, dtype, is_single, .. } = *self.node;
        let site = Site::here("eval");
        let node = graph::leaf(plans, site, dtype, Kind::Data(compute(&self.node, site, false)?));
        Ok(Self::of(Node { is_single: is_single || node.is_single, ..node }))
    }

    /// Waits, and returns the one element. Any other length is an error.
    #[track_caller]
    pub fn get(&self) -> Result<T> {
        let site = Site::here("get");
        let check = |len| check_len("", "self", 1, len).map_err(|error| site.blame(error));
        self.node.known_len().map_or(Ok(()), check)?;
        let data = compute(&self.node, site, true)?;
        check(data.len())?;
        Ok(self.download(data)?[0])
    }

    /// Waits, and returns every element.
    #[track_caller]
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.download(compute(&self.node, Site::here("to_vec"), true)?)
    }

    /// Overwrites `output`, which must be as long, and may be on the host or the device.
    #[track_caller]
    pub fn copy_to(&self, output: impl Output<T::Stored>) -> Result<()> {
        let (site, queue) = (Site::here("copy_to"), self.queue());
        let region = self.region(site)?;
        queue.copy(queue.view::<T::Stored>(&region), output).map_err(|error| site.blame(error))
    }

    /// A buffer with a copy of the elements, for a kernel, a table or a [`Groups`](crate::Groups).
    #[track_caller]
    pub fn to_buffer(&self) -> Result<Buffer<T::Stored>> {
        let (site, queue) = (Site::here("to_buffer"), self.queue());
        queue.upload(queue.view(&self.region(site)?)).map_err(|error| site.blame(error))
    }

    fn download(&self, data: Data) -> Result<Vec<T>> {
        Ok(T::from_stored(match data {
            Data::Host(bytes) => vec![bytemuck::pod_read_unaligned(&bytes)],
            data => self.queue().view(&on_device(self.queue(), data)?).to_vec()?,
        }))
    }

    fn region(&self, site: Site) -> Result<Region> {
        on_device(self.queue(), compute(&self.node, site, false)?)
    }
}

/// The elements of `node`, for the read at `site`.
fn compute(node: &Arc<Node>, site: Site, is_awaited: bool) -> Result<Data> {
    if let Kind::Output(job, _) = &node.kind {
        schedule::complete(job, is_awaited)?;
    }
    node.data().unwrap_or_else(|| {
        let store: Box<Run> = Box::new(|pass| Ok(vec![Ok(Data::Device(pass.stored(0)?))]));
        let (plans, inputs) = (node.plans.clone(), vec![node.clone()]);
        let (job, _) =
            graph::job(Work { plans, site, inputs, len: None, run: Some(store) }, None, 0);
        compute(&graph::output(&node.plans, site, node.dtype, job, 0).into(), site, is_awaited)
    })
}

fn on_device(queue: &Queue, data: Data) -> Result<Region> {
    match data {
        Data::Device(region) => Ok(region),
        Data::Host(bytes) => {
            let region = queue.allocate(1, bytes.len())?;
            queue.fill_region(&region, &bytes).map(|()| region)
        }
        Data::Spoiled(_) => Err(Error::Unsupported("an unchecked result was read".into())),
    }
}

impl<T: Value> Columns<T::Stored> for Array<T> {
    fn source(&self, _: &'static str) -> Result<Source<'_>> {
        schedule::prepare(&self.node)?;
        let mut findings = Findings::default();
        let lowered = lower(&self.node, &mut findings)?;
        let Some(cell) = findings.fault_cell else { return Ok(lowered.into_source()) };
        // A plan would not look in the cell, so steps that can fail run before it.
        self.node.plans.give_back(cell);
        Ok(Lowered { columns: vec![self.region(self.node.site)?], derived: None }.into_source())
    }
}

impl<T: Value> Column<T::Stored> for Array<T> {
    fn column(&self) -> Result<operand::Operand<'_>> {
        Ok(operand::Operand::device(&self.region(self.node.site)?))
    }
}

/// Takes over the buffer's memory.
impl<T: Element> From<Buffer<T>> for Array<T> {
    #[track_caller]
    fn from(buffer: Buffer<T>) -> Self {
        let plans = Plans::of(&buffer.queue);
        Self::of(graph::leaf(&plans, Site::here("array"), dtype::<T>(), Kind::Data(buffer.into())))
    }
}

impl<T> Clone for Array<T> {
    fn clone(&self) -> Self {
        Self::of(self.node.clone())
    }
}

impl<T> AsRef<Self> for Array<T> {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// Shows the type, the length if it is known, and the pending steps. It runs nothing.
impl<T> fmt::Debug for Array<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, data) =
            (type_name::<T>().rsplit("::").next().unwrap_or_default(), self.node.data());
        if let Some(Err(error)) = data {
            return write!(f, "Array<{name}>(fails: {error})");
        }
        match self.node.known_len().or(data.and_then(Result::ok).as_ref().map(Data::len)) {
            Some(len) => write!(f, "Array<{name}>(length {len}")?,
            None => write!(f, "Array<{name}>(length unknown")?,
        }
        match explain::pending_steps(&self.node).as_str() {
            "" => write!(f, ", stored)"),
            steps => write!(f, ", pending: {steps})"),
        }
    }
}
