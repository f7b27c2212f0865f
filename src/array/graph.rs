//! Adding to the graph, and deciding what must be stored rather than fused.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, Weak};

use crate::array::node::{Job, Key, Kind, Length, Node, State, Work};
use crate::array::pass::Data;
use crate::array::plans::Plans;
use crate::array::site::Site;
use crate::types::dtype::DType;
use crate::types::error::{Error, Result};
use crate::types::lock::lock;

/// The most that one array fuses. That bounds the time to compile it, the depth of recursion over
/// it, and its kernels' arguments, for which every device has 1,024 bytes.
const MAX_WEIGHT: u32 = 512;

/// A node without inputs.
pub fn leaf(plans: &Arc<Plans>, site: Site, dtype: DType, kind: Kind) -> Node {
    let (len, is_single) = match &kind {
        Kind::Word(_) | Kind::Data(Data::Host(_)) => (Some(1), true),
        Kind::Data(data) => (Some(data.len()), false),
        _ => (None, false),
    };
    let (plans, len, weight) = (plans.clone(), Length::new(len), own_weight(&kind, dtype));
    let (inputs, mask, depth, readers) = Default::default();
    Node { plans, site, dtype, kind, inputs, len, mask, is_single, weight, depth, readers }
}

pub fn failed(plans: &Arc<Plans>, site: Site, dtype: DType, error: Error) -> Arc<Node> {
    leaf(plans, site, dtype, Kind::Failed(error.into())).into()
}

/// The error of an input that is known to fail, or that lies on another device than the first.
pub fn check_inputs(site: Site, inputs: &[Arc<Node>]) -> Result<()> {
    inputs.iter().try_for_each(|input| match (&input.kind, &inputs[0].plans) {
        (Kind::Failed(error), _) => Err(Error::clone(error)),
        (_, plans) if Arc::ptr_eq(plans, &input.plans) => Ok(()),
        (_, plans) if plans.queue.device() == input.plans.queue.device() => Ok(()),
        (_, plans) => {
            let [buffer, queue] = [&input.plans, plans].map(|of| of.queue.device().to_string());
            Err(site.blame(Error::WrongDevice { buffer, queue }))
        }
    })
}

/// A node that its consumers fuse.
pub fn fused(
    plans: &Arc<Plans>,
    site: Site,
    dtype: DType,
    kind: Kind,
    inputs: Vec<Arc<Node>>,
) -> Arc<Node> {
    if let Err(error) = check_inputs(site, &inputs) {
        return failed(plans, site, dtype, error);
    }
    let mut node = Node { inputs, ..leaf(plans, site, dtype, kind) };
    line_up(&mut node);
    while weigh(&mut node) > MAX_WEIGHT {
        let heaviest = node.inputs.iter().max_by_key(|input| input.weight).cloned();
        // An input that is stored already gets no lighter.
        let Some(heaviest) = heaviest.filter(|input| !input.inputs.is_empty()) else { break };
        for input in node.inputs.iter_mut().filter(|input| Arc::ptr_eq(input, &heaviest)) {
            *input = stored(input);
        }
        line_up(&mut node);
    }
    node.is_single = node.kind.broadcasts() && node.inputs.iter().all(|input| input.is_single);
    node.depth = node.inputs.iter().map(|input| input.depth).max().unwrap_or(0);
    if node.inputs.iter().all(|input| input.len.get().is_some()) {
        match node.len_from_inputs() {
            Ok(len) => node.len = Length::new(Some(len)),
            Err(error) => return failed(plans, site, dtype, site.blame(error)),
        }
    }
    node.into()
}

/// Gives the node its mask. Filtered inputs stay fused only while they are read in place, and all
/// under one mask.
fn line_up(node: &mut Node) {
    let Node { kind, inputs, .. } = node;
    let broadcasts = kind.broadcasts();
    let mut masks = (inputs.iter().enumerate())
        .filter(|(place, input)| {
            !(kind.moves(*place) || broadcasts && input.known_len() == Some(1))
        })
        .map(|(_, input)| input.mask.as_ref().map(Arc::as_ptr));
    let first = masks.next().flatten();
    let agree = masks.all(|mask| mask == first);
    for (place, input) in inputs.iter_mut().enumerate() {
        if input.mask.is_some() && (kind.moves(place) || !agree) {
            *input = stored(input);
        }
    }
    node.mask = match kind {
        Kind::Filter => Some(inputs[1].clone()),
        _ => inputs.iter().find_map(|input| input.mask.clone()),
    };
}

/// Roughly its bytes of arguments, with some more for its code.
fn own_weight(kind: &Kind, dtype: DType) -> u32 {
    match kind {
        Kind::Word(_) => 4,
        Kind::Data(Data::Host(_)) => dtype.bytes as u32,
        Kind::Apply(operation) if operation.is_cheap(dtype) => 4,
        Kind::ApplyWith(operation, _) => 4 + own_weight(&Kind::Apply(*operation), dtype),
        Kind::Range(_) | Kind::Positions | Kind::Filter => 4,
        Kind::Data(_) | Kind::Output(..) => 24,
        _ => 12,
    }
}

/// Sets and returns the node's weight.
fn weigh(node: &mut Node) -> u32 {
    let of_inputs: u32 = node.inputs.iter().map(|input| input.weight).sum();
    node.weight = own_weight(&node.kind, node.dtype) + of_inputs;
    if node.weight > MAX_WEIGHT {
        // That sum counts a shared input once for each use.
        node.weight = exact_weight(node, 0, &mut HashSet::new());
    }
    node.weight
}

/// A node's code is repeated for each `place` at which it is read.
fn exact_weight(node: &Node, place: usize, seen: &mut HashSet<(*const Node, usize)>) -> u32 {
    let mut weight = own_weight(&node.kind, node.dtype);
    for (index, input) in node.inputs.iter().enumerate() {
        let place = if node.kind.moves(index) { seen.len() + 1 } else { place };
        if seen.insert((Arc::as_ptr(input), place)) {
            weight += exact_weight(input, place, seen);
        }
    }
    weight
}

/// The same elements, written to memory once for all who need them so.
pub fn stored(node: &Arc<Node>) -> Arc<Node> {
    let Node { ref plans, site, dtype, .. } = **node;
    let work =
        Work { plans: plans.clone(), site, inputs: vec![node.clone()], len: None, run: None };
    let (job, place) = job(work, Some(("stored", [0; 2])), 0);
    let len = Length::new(node.known_len());
    Node { len, is_single: node.is_single, ..output(plans, site, dtype, job, place) }.into()
}

pub fn output(plans: &Arc<Plans>, site: Site, dtype: DType, job: Arc<Job>, place: usize) -> Node {
    Node { depth: job.depth, ..leaf(plans, site, dtype, Kind::Output(job, place)) }
}

/// A job for `work`, and the place of `request` among its requests. It is an earlier job with the
/// same name, options and inputs, if that has the request or can still take it.
///
/// Of the calls that share a job, the one with the highest request says how it runs.
pub fn job(
    mut work: Work,
    shared_as: Option<(&'static str, [u64; 2])>,
    request: u64,
) -> (Arc<Job>, usize) {
    let new = |work: Work| {
        let depth = 1 + work.inputs.iter().map(|input| input.depth).max().unwrap_or(0);
        let state = State {
            requests: vec![request],
            has_started: false,
            outputs: None,
            work: Some(work.into()),
        };
        Arc::new(Job {
            depth,
            state: Mutex::new(state),
            readers: Default::default(),
            notes: Default::default(),
        })
    };
    let Some((name, options)) = shared_as else { return (new(work), 0) };
    let inputs = work.inputs.clone();
    let key = Arc::new(Key { name, options, inputs: inputs.iter().map(Node::origin).collect() });
    // Every input lists the job. One that each step of a loop reads lists very many.
    let fewest = inputs.iter().map(|input| input.readers()).min_by_key(|all| lock(all).len());
    let alike = fewest.map_or(Vec::new(), |readers| {
        Vec::from_iter(
            lock(readers).iter().filter(|known| known.0 == key).map(|known| known.1.clone()),
        )
    });
    for job in alike.iter().filter_map(Weak::upgrade) {
        let mut state = lock(&job.state);
        let place = state.requests.iter().position(|&known| known == request);
        if place.is_none() && state.has_started {
            continue;
        }
        if place.is_none() {
            let is_highest = state.requests.iter().all(|&known| known < request);
            state.requests.push(request);
            if let (true, Some(earlier)) = (is_highest, &mut state.work) {
                work.site = earlier.site;
                *earlier = work.into();
            }
        }
        return (job.clone(), place.unwrap_or(state.requests.len() - 1));
    }
    let job = new(work);
    for input in &inputs {
        let mut readers = lock(input.readers());
        if readers.len() == readers.capacity() {
            readers.retain(|(_, job)| job.strong_count() > 0);
            let living = readers.len();
            readers.reserve(living);
        }
        readers.push((key.clone(), Arc::downgrade(&job)));
    }
    (job, 0)
}
