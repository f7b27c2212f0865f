use std::time::Duration;

use anyhow::{Result, ensure};
use clprims::Tuning;

use crate::{example, run};

#[path = "../../examples/tune/search.rs"]
mod search;

use search::{Candidate, Judge, search};

#[test]
fn a_short_run_checks_and_times_the_work() {
    let with = |flags: &str| run(&mut example("tune", &Vec::from_iter(flags.split(' '))), b"");
    let ran = with("--work scan,reduce --type u32 --len 5000 --seconds 0");
    ran.prints(&["5000 of u32", "Default ms", "\nscan ", "\nreduce ", "No shape was clearly"]);
    with("--work exact-sum --type u32 --len 5000").fails_with(&["exact-sum", "f32"]);
    with("--family amd").fails_with(&["amd", "nvidia"]);
    with("--device none-such").fails_with(&["none-such"]);
}

fn packs(pack: usize) -> Tuning {
    Tuning::for_all().pack(pack)
}

/// The seconds of packs of 1, 2, 4 and so on, and the one that gives a wrong result.
struct Scripted<const N: usize>([f64; N], Option<usize>);

impl<const N: usize> Judge<usize> for Scripted<N> {
    fn is_right(&mut self, pack: &usize) -> Result<bool> {
        Ok(Some(*pack) != self.1)
    }

    fn seconds(&mut self, pack: &usize) -> Result<f64> {
        Ok(self.0[pack.ilog2() as usize])
    }

    /// The second is slow with packs of 16.
    fn seconds_of_siblings(&mut self, &pack: &usize) -> Result<Vec<f64>> {
        Ok(vec![1.0 / pack as f64, if pack == 16 { 1.1 } else { 1.01 }])
    }
}

fn search_from_packs_of_two(
    packs_that_build: u32,
    mut judge: impl Judge<usize>,
) -> Result<search::Found> {
    let build = |tuning: Option<Tuning>| {
        let tuning = tuning.unwrap_or(packs(2));
        let pack = (0..packs_that_build).map(|bits| 1 << bits).find(|&pack| packs(pack) == tuning);
        ensure!(pack.is_some(), "it does not build");
        Ok(Candidate { tuning, plan: pack.unwrap() })
    };
    search(build, &mut judge, Duration::from_secs(3600))
}

#[test]
fn the_search_climbs_while_it_gains_more_than_noise() -> Result<()> {
    let found = search_from_packs_of_two(6, Scripted([9.0, 8.0, 6.0, 4.0, 3.99, 1.0], None))?;
    assert_eq!((found.best, found.default_seconds, found.best_seconds), (Some(packs(8)), 8.0, 4.0));
    assert_eq!((found.tried, found.failures.len()), (5, 0));
    Ok(())
}

#[test]
fn a_shape_that_slows_another_call_is_not_chosen() -> Result<()> {
    let found = search_from_packs_of_two(6, Scripted([9.0, 8.0, 6.0, 4.0, 2.0, 1.0], None))?;
    assert_eq!(found.best, Some(packs(8)));
    let found = search_from_packs_of_two(3, Scripted([1.0, 8.0, 6.0], None))?;
    assert_eq!(found.best, Some(packs(4)));
    Ok(())
}

#[test]
fn a_shape_that_is_wrong_or_fails_is_reported_and_never_chosen() -> Result<()> {
    let found = search_from_packs_of_two(3, Scripted([0.1, 8.0, 6.0], Some(1)))?;
    assert_eq!(found.best, Some(packs(4)));
    let expected =
        ["Tuning::for_all().pack(1): WRONG RESULT", "Tuning::for_all().pack(8): it does not build"];
    assert_eq!(found.failures, expected);
    let refusal = search_from_packs_of_two(2, Scripted([1.0, 1.0], Some(2))).err().unwrap();
    assert!(refusal.to_string().contains("WRONG RESULT from the default"));
    Ok(())
}

#[test]
fn a_lead_that_does_not_last_is_not_chosen() -> Result<()> {
    /// Packs of 1 are fast this many more times.
    struct Lucky(i32);

    impl Judge<usize> for Lucky {
        fn is_right(&mut self, _: &usize) -> Result<bool> {
            Ok(true)
        }

        fn seconds(&mut self, &pack: &usize) -> Result<f64> {
            self.0 -= i32::from(pack == 1);
            Ok(if pack == 1 && self.0 >= 0 { 1.0 } else { 2.0 })
        }

        fn seconds_of_siblings(&mut self, _: &usize) -> Result<Vec<f64>> {
            Ok(Vec::new())
        }
    }
    for (luck, best) in [(1, None), (4, None), (5, Some(packs(1)))] {
        assert_eq!(search_from_packs_of_two(3, Lucky(luck))?.best, best);
    }
    Ok(())
}
