//! The graph in words.

use std::collections::HashSet;
use std::sync::Arc;

use crate::array::node::{Kind, Node, Work, pending_jobs};

/// A longer list says only how many more there are.
const MAX_LISTED: usize = 40;

/// The calls that `nodes` fuse, in an order in which they could run, and the inputs that they read.
fn fused(nodes: &[Arc<Node>]) -> (Vec<&'static str>, usize) {
    fn visit<'a>(node: &'a Arc<Node>, order: &mut Vec<&'a Arc<Node>>) {
        if !order.iter().any(|known| Arc::ptr_eq(known, node)) {
            node.inputs.iter().for_each(|input| visit(input, order));
            order.push(node);
        }
    }
    let mut order = Vec::new();
    nodes.iter().for_each(|node| visit(node, &mut order));
    let is_read = |node: &&&Arc<Node>| matches!(node.kind, Kind::Data(_) | Kind::Output(..));
    let steps = order.iter().filter(|node| !is_read(node) && !matches!(node.kind, Kind::Word(_)));
    let arrays = order.iter().filter(is_read).filter(|node| !node.is_single);
    (steps.map(|node| node.site.name).collect(), arrays.count())
}

/// The work that `root` waits for, with each job after those that it reads.
fn pending_work(root: &Arc<Node>) -> Vec<Arc<Work>> {
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    let mut unseen = pending_jobs(std::slice::from_ref(root));
    while let Some(job) = unseen.pop() {
        if let Some(work) = job.pending().filter(|_| seen.insert(Arc::as_ptr(&job))) {
            unseen.extend(pending_jobs(&work.inputs));
            found.push((job.depth, work));
        }
    }
    found.reverse();
    found.sort_by_key(|(depth, _)| *depth);
    found.into_iter().map(|(_, work)| work).collect()
}

/// A line for each pass that a read of `root` runs.
pub fn passes(root: &Arc<Node>) -> String {
    if let Some(Err(error)) = root.data() {
        return format!("no pass, because {error}");
    }
    let describe = |what: String, inputs: &[Arc<Node>]| {
        let (steps, arrays) = fused(inputs);
        let fusing = if steps.is_empty() { "" } else { ", fusing " };
        let plural = if arrays == 1 { "" } else { "s" };
        format!("{what}: reads {arrays} array{plural}{fusing}{}", steps.join(", "))
    };
    let line = |work: Arc<Work>| match work.run {
        Some(_) => describe(work.site.to_string(), &work.inputs),
        None => describe(format!("store {}", work.site), &work.inputs),
    };
    let mut lines = Vec::from_iter(pending_work(root).into_iter().map(line));
    let root = std::slice::from_ref(root);
    if !fused(root).0.is_empty() {
        lines.push(describe(format!("store {}", root[0].site), root));
    }
    if lines.is_empty() {
        return "no pass: the elements are stored".into();
    }
    Vec::from_iter(lines.iter().zip(1..).map(|(line, n)| format!("pass {n}: {line}"))).join("\n")
}

/// The names of the calls that have not run, as a list.
pub fn pending_steps(root: &Arc<Node>) -> String {
    let mut steps = Vec::new();
    for work in pending_work(root) {
        steps.extend(fused(&work.inputs).0);
        steps.extend(work.run.as_ref().map(|_| work.site.name));
    }
    steps.extend(fused(std::slice::from_ref(root)).0);
    match steps.len().saturating_sub(MAX_LISTED) {
        0 => steps.join(", "),
        earlier => format!("{earlier} more, {}", steps[earlier..].join(", ")),
    }
}
