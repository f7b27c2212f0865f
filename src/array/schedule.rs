//! Running the jobs that a read needs, in a loop: a graph may be far deeper than the stack.

use std::sync::Arc;

use crate::array::lowering::{Findings, fault_codes, lower};
use crate::array::node::{Job, Node, Outputs, Work, pending_jobs, regions};
use crate::array::pass::{Data, Pass};
use crate::array::plans::Plans;
use crate::array::site::check_fault;
use crate::runtime::ledger::call::Call;
use crate::runtime::memory::region::Region;
use crate::types::error::{Error, Result};
use crate::types::lock::lock;

/// Runs the jobs that `node` reads.
pub fn prepare(node: &Arc<Node>) -> Result<()> {
    pending_jobs(std::slice::from_ref(node)).iter().try_for_each(|job| complete(job, false))
}

/// Runs `job` and those before it. One that fails, even after this returns, stays pending.
pub fn complete(job: &Arc<Job>, is_awaited: bool) -> Result<()> {
    // As a call of its own, a step in place would count as a retry, and clear its input's fault.
    let _call = Call::enter();
    let mut stack = vec![job.clone()];
    while let Some(job) = stack.last() {
        let Some(work) = job.pending() else {
            stack.pop();
            continue;
        };
        // The deepest goes first, or every level would hold its other inputs' results meanwhile.
        if let Some(earlier) = pending_jobs(&work.inputs).into_iter().max_by_key(|job| job.depth) {
            stack.push(earlier);
            continue;
        }
        let mut state = lock(&job.state);
        // A request may have come meanwhile, with work of its own.
        let Some(work) = state.pending() else { continue };
        state.has_started = true;
        let (requests, is_retry) = (state.requests.clone(), state.outputs.is_some());
        drop(state);
        let queue = &work.plans.queue;
        let can_fail_late = queue.can_fail_late();
        if can_fail_late {
            queue.settle_if_grown()?;
        }
        let outputs = run(&work, &requests, is_awaited && stack.len() == 1)?;
        if can_fail_late {
            // An output may be an input, as it was.
            regions(&outputs).try_for_each(|region| queue.follow(region))?;
        }
        // If an input is lost for good, this ends the retries.
        if is_retry {
            queue.confirm(regions(&outputs)).map_err(|error| work.site.blame(error))?;
        }
        let is_provisional = can_fail_late && !is_retry && regions(&outputs).next().is_some();
        // Of two threads that have both run it, the first decides.
        let mut state = lock(&job.state);
        if state.outputs.is_none() || is_retry && state.pending().is_some() {
            state.outputs = Some(outputs);
            match is_provisional {
                true => queue.settle_later(Arc::<Job>::downgrade(job)),
                false => state.work = None,
            }
        }
    }
    Ok(())
}

fn run(work: &Work, requests: &[u64], is_awaited: bool) -> Result<Outputs> {
    let (plans, mut findings) = (&*work.plans, Findings::default());
    let inputs = work.inputs.iter().map(|input| lower(input, &mut findings));
    let inputs = &inputs.collect::<Result<Vec<_>>>()?;
    let blame = |error| match (&error, findings.text) {
        (Error::Build { .. }, Some(text)) => text.blame(error),
        _ => work.site.blame(error),
    };
    let lens = Vec::from_iter(inputs.iter().map(|input| input.len()));
    let output_len = work.len.as_ref().map_or(Ok(0), |rule| rule(&lens)).map_err(blame)?;
    let pass = Pass { plans, inputs, requests, output_len, is_awaited };
    let outputs = match &work.run {
        Some(run) => run(&pass),
        None => pass.stored(0).map(|region| vec![Ok(Data::Device(region))]),
    };
    // A job's outputs are kept, so they must be known to be sound. That takes a wait.
    let Some(cell) = findings.fault_cell else { return outputs.map_err(blame) };
    let code = take_fault(plans, &cell).map_err(blame)?;
    if code == 0 {
        plans.give_back(cell);
        return outputs.map_err(blame);
    }
    let codes = fault_codes(&inputs[0]).filter(|_| work.run.is_none());
    if let (Some(codes), Ok([Ok(Data::Device(values))])) = (codes, outputs.as_deref()) {
        let codes = codes.stored(plans).map_err(blame)?;
        // What remains is a fault of a mask, which no later step can leave out.
        check_fault(take_fault(plans, &cell).map_err(blame)?)?;
        return Ok(vec![Ok(Data::Spoiled([values.clone(), codes].into()))]);
    }
    check_fault(code).and(outputs)
}

/// Waits for the code in `cell`, and clears it.
fn take_fault(plans: &Plans, cell: &Region) -> Result<u32> {
    let code = plans.queue.view::<u32>(cell).get(0)?;
    if code != 0 {
        plans.queue.fill_region(cell, &[0; size_of::<u32>()])?;
    }
    Ok(code)
}
