//! Every primitive against its reference, across types, families, shapes, options and data.
//!
//! A plan's number settles all that is compiled, and a case's number the rest. Compiling is what
//! costs, so each plan runs many cases. docs/testing.md says how to choose them.

mod case;
mod folds;
mod groups;
mod keyed;
mod moving;
mod ordering;
mod slot;
mod statistics;
mod subjects;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use clprims::*;
use fastrand::Rng;

use crate::support::*;
use case::Case;
use subjects::SUBJECTS;

const VARIABLE: &str = "CLPRIMS_DIFFERENTIAL";

/// Runs one case on a plan that is already made.
type Check = Box<dyn Fn(&mut Case) -> Result<()>>;

/// How a plan's work is cut up.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Cut {
    Tuned,
    TinyTiles,
    WorkGroups(usize),
    Chunks,
}

impl Cut {
    fn applied_to<P: Plan>(self, plan: P) -> P {
        if let Self::WorkGroups(size) = self { plan.work_group_size(size) } else { plan }
    }
}

/// Seven, which shares no factor with the number of families or of any subject's types.
const CUTS: [Cut; 7] = [
    Cut::Tuned,
    Cut::TinyTiles,
    Cut::WorkGroups(12),
    Cut::Chunks,
    Cut::WorkGroups(1),
    Cut::Tuned,
    Cut::WorkGroups(64),
];

/// What a plan is made from. Options that change its code are drawn from `rng`.
struct Setup {
    queue: Queue,
    rng: Rng,
    cut: Cut,
    /// Whether the plan takes a count from the device, if it can.
    up_to: bool,
    has_fp64: bool,
    /// Whether scans take the strategy that users get.
    keeps_defaults: bool,
}

impl Setup {
    fn sized<P: Plan>(&self, plan: Result<P>) -> Result<P> {
        Ok(self.cut.applied_to(plan?))
    }

    /// The plan, which has `option` half of the time, and whether it has.
    fn maybe<P: Plan>(&mut self, plan: Result<P>, option: fn(P) -> P) -> Result<(P, bool)> {
        let (plan, chosen) = (self.sized(plan)?, self.rng.bool());
        Ok((if chosen { option(plan) } else { plan }, chosen))
    }
}

/// Some cases of some plans, with lengths up to about 2^`bits`.
struct Run {
    plans: Range<u64>,
    cases: Range<u64>,
    bits: u32,
    /// This family's own shapes for every plan, with no extension that its type does not need.
    plain_family: Option<Family>,
}

impl Run {
    /// One plan for each subject.
    fn round(round: u64, cases: u64, bits: u32) -> Self {
        let count = SUBJECTS.len() as u64;
        let plans = round * count..(round + 1) * count;
        Self { plans, cases: 0..cases, bits, plain_family: None }
    }

    fn set(&mut self, setting: &str) -> Option<()> {
        let range = |text: &str| match text.split_once("..") {
            Some((start, end)) => Some(start.parse().ok()?..end.parse().ok()?),
            None => text.parse().ok().map(|only| only..only + 1),
        };
        match setting.split_once('=')? {
            ("plans", text) => self.plans = range(text)?,
            ("cases", text) => self.cases = range(text)?,
            ("bits", text) => self.bits = text.parse().ok()?,
            ("family", text) => self.plain_family = Some(text.parse().ok()?),
            _ => return None,
        }
        Some(())
    }

    /// Goes on after a plan fails, so that a long run finds all it can.
    fn check(mut self, test: &str) {
        for setting in std::env::var(VARIABLE).unwrap_or_default().split_whitespace() {
            let problem = "is not like `plans=0..50`, `cases=7`, `bits=20` or `family=gpu`";
            self.set(setting).unwrap_or_else(|| panic!("{VARIABLE}: `{setting}` {problem}"));
        }
        let mut failures = Vec::new();
        let family = self.plain_family.map_or(String::new(), |family| format!(" family={family}"));
        for plan in self.plans.clone() {
            let mut case = self.cases.start;
            let outcome = catch_unwind(AssertUnwindSafe(|| self.check_plan(plan, &mut case)));
            println!("plan {plan} passed {} cases", case - self.cases.start);
            match outcome {
                Ok(Ok(())) => continue,
                Ok(Err(error)) => println!("{error}"),
                Err(_) => {}
            }
            failures.push(format!(
                "{VARIABLE}='plans={plan} cases={case} bits={}{family}' \
                 cargo test --all-features --test suite -- --include-ignored {test}",
                self.bits
            ));
        }
        assert!(failures.is_empty(), "to run a failed case again:\n{}", failures.join("\n"));
    }

    /// Leaves in `reached` the first case that has not passed.
    fn check_plan(&self, plan: u64, reached: &mut u64) -> Result<()> {
        // From round to round, a subject steps through its families, types and cuts at once.
        let (round, index) = (plan as usize / SUBJECTS.len(), plan as usize % SUBJECTS.len());
        let (subject, step) = (&SUBJECTS[index], round + index);
        let family = self.plain_family.unwrap_or(FAMILIES[step % 3]);
        let device = Device::best()?;
        let mut computable = subject.types.to_vec();
        computable.retain(|(types, _)| device.info().fp64 || !types.contains("f64"));
        let (types, make) = computable[(step / 3 + index) % computable.len()];
        let on_gpu = device.kind() == DeviceKind::Gpu;
        let cut = match CUTS[step % CUTS.len()] {
            _ if self.plain_family.is_some() => Cut::Tuned,
            // A GPU would reserve gigabytes for that family's long private arrays.
            _ if on_gpu && family == Family::Cpu => Cut::TinyTiles,
            Cut::Chunks if !subject.streams => Cut::Tuned,
            cut => cut,
        };
        let mut rng = Rng::with_seed(Rng::with_seed(plan).u64(..));
        let is_plain = (rng.u8(..3) == 0 || self.plain_family.is_some()) && !types.contains("f64");
        let extensions = if is_plain { "without" } else { "with" };
        println!(
            "plan {plan}: {}<{types}>, {family} family, {cut:?}, {extensions} extensions",
            subject.name
        );

        let builder = self.builder(family, cut, &mut rng);
        let queue = if is_plain { builder.without_extensions() } else { builder }.build()?;
        let (up_to, seed) = (rng.u8(..4) == 0, rng.u64(..));
        let has_fp64 = !is_plain && queue.device().info().fp64;
        let keeps_defaults = self.plain_family.is_some();
        let check =
            make(&mut Setup { queue: queue.clone(), rng, cut, up_to, has_fp64, keeps_defaults })?;
        let bits = match cut {
            Cut::TinyTiles => self.bits.min(14),
            Cut::WorkGroups(1) if on_gpu => self.bits.saturating_sub(4),
            _ => self.bits,
        };
        for number in self.cases.clone() {
            let rng = Rng::with_seed(Rng::with_seed(seed ^ number).u64(..));
            // The first cases are long, so that a short run has some.
            check(&mut Case::new(&queue, rng, bits, number < 2, cut == Cut::Chunks))?;
            queue.finish()?;
            *reached += 1;
        }
        Ok(())
    }

    fn builder(&self, family: Family, cut: Cut, rng: &mut Rng) -> QueueBuilder {
        match cut {
            Cut::Chunks => builder(family).streaming_memory(1 << self.bits.max(14)),
            Cut::TinyTiles => {
                let group = match family {
                    Family::Nvidia => [4, 32, 64][rng.usize(..3)],
                    Family::Gpu => [3, 8, 32][rng.usize(..3)],
                    _ => 1,
                };
                // The `cpu` family's vector paths take packs of 16.
                let pack = [1, 2, 4, if group == 1 { 16 } else { 2 }][rng.usize(..4)];
                let (rows, block_tiles) = (rng.usize(2..6), if group == 1 { 3 } else { 1 });
                // Withheld prefixes make work-groups look further back.
                let builder = match family {
                    Family::Gpu if rng.bool() => stalling(builder(family), 9),
                    _ => builder(family),
                };
                builder
                    .tile_shape(TileShape { group, rows, pack, block_tiles, groups_per_unit: 3 })
                    .test_switch("POST_PREFIX_EVERY", if rng.bool() { 40 } else { 1 })
            }
            _ => builder(family),
        }
    }
}

#[test]
fn every_primitive_matches_its_reference() {
    Run::round(0, 40, 17).check("every_primitive_matches");
}

fn check_small_device(family: Family, test: &str) {
    // Each size has other types.
    let size = Device::best().unwrap().info().max_work_group_size as u64;
    Run { plain_family: Some(family), ..Run::round(size, 2, 10) }.check(test);
}

#[test]
#[ignore = "scripts/oclgrind.sh runs it on devices with small work-groups and little local memory"]
fn every_primitive_fits_a_small_gpu() {
    check_small_device(Family::Gpu, "fits_a_small_gpu");
}

#[test]
#[ignore = "scripts/oclgrind.sh runs it on a device with little local memory"]
fn every_primitive_fits_a_small_cpu() {
    check_small_device(Family::Cpu, "fits_a_small_cpu");
}
