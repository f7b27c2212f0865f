//! The search: move to the fastest right neighbour, for as long as that is clearly faster and
//! slows no other call of its shape.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clprims::Tuning;
use rayon::prelude::*;

/// A challenger must take at most this share of the leader's time, in every one of `BOUTS`.
const MARGIN: f64 = 0.98;
const BOUTS: usize = 3;

/// A plan that was built with some tuning.
pub struct Candidate<P> {
    pub tuning: Tuning,
    pub plan: P,
}

pub trait Judge<P> {
    fn is_right(&mut self, plan: &P) -> Result<bool>;
    fn seconds(&mut self, plan: &P) -> Result<f64>;
    /// For each other call that has the plan's shape.
    fn seconds_of_siblings(&mut self, plan: &P) -> Result<Vec<f64>>;
}

pub struct Found {
    /// `None` if nothing beat the default.
    pub best: Option<Tuning>,
    pub default_seconds: f64,
    pub best_seconds: f64,
    pub tried: usize,
    /// The tunings that gave a wrong result or an error, each with what happened.
    pub failures: Vec<String>,
}

/// `build` is given no tuning for the default. Once that is checked, builds may start for `budget`.
pub fn search<P: Send>(
    build: impl Fn(Option<Tuning>) -> Result<Candidate<P>> + Sync,
    judge: &mut impl Judge<P>,
    budget: Duration,
) -> Result<Found> {
    let default = build(None)?;
    ensure!(judge.is_right(&default.plan)?, "WRONG RESULT from the default, {}", default.tuning);
    let deadline = Instant::now() + budget;
    let (mut best, mut failures) = (None, Vec::new());
    let mut seen = HashSet::from([default.tuning]);
    loop {
        let leader = best.as_ref().unwrap_or(&default);
        // All builds end before any timing starts, since they would disturb it.
        let built: Vec<_> = (leader.tuning.neighbours().into_iter().par_bridge())
            .filter(|tuning| !seen.contains(tuning) && Instant::now() < deadline)
            .map(|tuning| (tuning, build(Some(tuning))))
            .collect();
        let mut timed = Vec::new();
        for (asked, candidate) in built {
            let trial = candidate.and_then(|candidate| {
                // The queue may have adjusted it to one that is already known.
                if seen.insert(candidate.tuning) {
                    ensure!(judge.is_right(&candidate.plan)?, "WRONG RESULT");
                    timed.push((judge.seconds(&candidate.plan)?, candidate));
                }
                Ok(())
            });
            failures.extend(trial.err().map(|error| format!("{asked}: {error:#}")));
        }
        timed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut winner = None;
        for (_, candidate) in timed {
            if !beats(&candidate.plan, &leader.plan, judge)? {
                break;
            }
            if spares_siblings(&candidate.plan, &default.plan, judge)? {
                winner = Some(candidate);
                break;
            }
        }
        match winner {
            Some(winner) => best = Some(winner),
            None => break,
        }
    }
    // Timed afresh, since the times that won were picked for being low.
    let default_seconds = judge.seconds(&default.plan)?;
    let afresh = best.as_ref().map(|best| judge.seconds(&best.plan)).transpose()?;
    let (best, best_seconds) = match best.zip(afresh) {
        Some((best, seconds)) if seconds <= MARGIN * default_seconds => {
            (Some(best.tuning), seconds)
        }
        _ => (None, default_seconds),
    };
    Ok(Found { best, default_seconds, best_seconds, tried: seen.len(), failures })
}

/// They take turns, so that a change in the machine's load or clock favours neither.
fn beats<P>(challenger: &P, leader: &P, judge: &mut impl Judge<P>) -> Result<bool> {
    for _ in 0..BOUTS {
        if judge.seconds(challenger)? > MARGIN * judge.seconds(leader)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether each sibling keeps up with the default's, to within noise, in some bout.
fn spares_siblings<P>(challenger: &P, default: &P, judge: &mut impl Judge<P>) -> Result<bool> {
    let mut best_shares = Vec::new();
    for _ in 0..BOUTS {
        let (own, usual) =
            (judge.seconds_of_siblings(challenger)?, judge.seconds_of_siblings(default)?);
        best_shares.resize(own.len(), f64::INFINITY);
        for (best, (own, usual)) in best_shares.iter_mut().zip(own.iter().zip(usual)) {
            *best = best.min(own / usual);
        }
    }
    Ok(best_shares.iter().all(|share| share * MARGIN <= 1.0))
}
