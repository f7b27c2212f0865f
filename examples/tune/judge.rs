//! Checking and timing a job on the device.

use std::time::{Duration, Instant};

use anyhow::Result;
use clprims::{Number, Queue};

use crate::data::{Data, Outcome};
use crate::search::Judge;
use crate::siblings::Call;
use crate::work::Job;

const TIMED_FOR: Duration = Duration::from_millis(30);
const MIN_RUNS: usize = 3;

/// The reference is slow, so it judges a short input. On the timed one, the default's result does.
pub struct OnDevice<'a, T> {
    short: &'a mut Data<T>,
    timed: &'a mut Data<T>,
    expected: Option<[Outcome; 2]>,
}

impl<'a, T> OnDevice<'a, T> {
    /// The first job that it checks must be the default.
    pub fn new(short: &'a mut Data<T>, timed: &'a mut Data<T>) -> Self {
        Self { short, timed, expected: None }
    }
}

impl<T: Number> Judge<Job<T>> for OnDevice<'_, T> {
    fn is_right(&mut self, job: &Job<T>) -> Result<bool> {
        let run = |data: &mut Data<T>| (job.run)(data).and_then(|()| Ok(job.queue.finish()?));
        let [short, timed] = match &self.expected {
            Some(expected) => expected,
            None => {
                self.expected.insert([self.short.outcome(job.reference)?, self.timed.outcome(run)?])
            }
        };
        Ok(self.short.outcome(run)?.matches(short) && self.timed.outcome(run)?.matches(timed))
    }

    fn seconds(&mut self, job: &Job<T>) -> Result<f64> {
        self.median_seconds(&job.queue, &job.run)
    }

    fn seconds_of_siblings(&mut self, job: &Job<T>) -> Result<Vec<f64>> {
        job.siblings.iter().map(|call| self.median_seconds(&job.queue, call)).collect()
    }
}

impl<T: Number> OnDevice<'_, T> {
    fn median_seconds(&mut self, queue: &Queue, call: &Call<T>) -> Result<f64> {
        let (begun, mut times) = (Instant::now(), Vec::new());
        while times.len() < MIN_RUNS || begun.elapsed() < TIMED_FOR {
            self.timed.reset()?;
            let start = Instant::now();
            call(self.timed)?;
            queue.finish()?;
            times.push(start.elapsed());
        }
        // Each candidate has a queue, and together their scratch could fill the device.
        queue.release_scratch();
        times.sort();
        Ok(times[times.len() / 2].as_secs_f64())
    }
}
