//! The warp layer's form on sub-groups, which the `gpu` family tries before the plain one.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::Arc;

use crate::plan::recipe::Recipe;
use crate::runtime::compile::program::{Program, Trials};
use crate::runtime::queue::Queue;
use crate::types::error::{Error, Result};
use crate::types::tuning::Family;

/// Best first. Every Intel GPU offers 16, which leaves a work-item twice the registers of 32.
const SIZES: [usize; 5] = [16, 32, 8, 64, 4];

/// A larger sub-group holds several warps, so that a vote always fits a word.
const MAX_WARP: usize = 32;

const TEST_SIZE: &str = "TEST_SUB_GROUP_SIZE";

/// How a program makes its warps. The default is the plain form.
#[derive(Default)]
struct Form {
    warp: usize,
    required: usize,
    shuffles: bool,
    ballots: bool,
}

impl Form {
    fn build(
        &self,
        queue: &Queue,
        standard: &str,
        recipe: &Recipe,
        code: &str,
        trials: &mut Trials,
    ) -> Result<Arc<Program>> {
        let defines = [
            ("SUB_GROUP_WARP", self.warp),
            ("SUB_GROUP_REQUIRED", self.required),
            ("SUB_GROUP_SHUFFLES", self.shuffles.into()),
            ("SUB_GROUP_BALLOTS", self.ballots.into()),
        ];
        let code = defines.map(|(name, value)| format!("#define {name} {value}\n")).concat() + code;
        keep_source(queue, recipe, &code);
        let program = queue.program_in(standard, recipe.primitive, &code)?;
        trials.push(program.clone());
        Ok(program)
    }
}

/// Writes a program's text to the folder that `CLPRIMS_KEEP_SOURCES` names, for other compilers.
fn keep_source(queue: &Queue, recipe: &Recipe, code: &str) {
    let Some(folder) = std::env::var_os("CLPRIMS_KEEP_SOURCES") else { return };
    let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(code);
    let name = format!("{}-{}-{digest:x}.cl", queue.family(), recipe.file.trim_end_matches(".cl"));
    // It is only an aid, and must not fail the call.
    let _ = std::fs::write(Path::new(&folder).join(name), code);
}

/// Builds `code` with warps made of sub-groups if it can, and otherwise in the plain form.
pub(super) fn build(
    queue: &Queue,
    recipe: &Recipe,
    code: &str,
    group: usize,
    trials: &mut Trials,
) -> Result<Arc<Program>> {
    let may_be_newer = queue.family() == Family::Gpu
        && !queue.settings().compiler_options.contains("-cl-std=CL1.");
    let is_wanted = may_be_newer && code.contains("\"lib/warp.cl\"");
    if is_wanted && let Some(program) = build_on_sub_groups(queue, recipe, code, group, trials)? {
        return Ok(program);
    }
    if is_wanted && let Some(size) = queue.settings().test_value(TEST_SIZE) {
        let problem = format!("{}: sub-groups of {size} were not taken", recipe.primitive);
        return Err(Error::Unsupported(problem));
    }
    let newer = may_be_newer.then(|| queue.device().standard_for_atomics()).flatten();
    match newer.map(|standard| Form::default().build(queue, standard, recipe, code, trials)) {
        None | Some(Err(Error::Build { .. })) => {
            Form::default().build(queue, "CL1.2", recipe, code, trials)
        }
        Some(built) => built,
    }
}

fn build_on_sub_groups(
    queue: &Queue,
    recipe: &Recipe,
    code: &str,
    group: usize,
    trials: &mut Trials,
) -> Result<Option<Arc<Program>>> {
    let (device, settings) = (queue.device(), queue.settings());
    let Some(offer) = device.sub_groups() else { return Ok(None) };
    let required = SIZES.into_iter().find(|size| {
        offer.requirable.contains(size)
            && group.is_multiple_of(*size)
            && settings.test_value(TEST_SIZE).is_none_or(|chosen| chosen == *size)
    });
    if required.is_none() && settings.test_value(TEST_SIZE).is_some() {
        return Ok(None);
    }
    let extras =
        !queue.quirks().botches_shuffles && settings.test_value("TEST_SUB_GROUP_EXTRAS") != Some(0);
    let mut warp = required.unwrap_or(MAX_WARP).min(MAX_WARP);
    while group.is_multiple_of(warp) {
        let (shuffles, ballots) = (extras && offer.shuffles, extras && offer.ballots);
        let form = Form { warp, required: required.unwrap_or(0), shuffles, ballots };
        let program = match form.build(queue, offer.standard, recipe, code, trials) {
            Ok(program) if program.fits(device, group) => program,
            // A fault in the user's code shows again in the plain form.
            Ok(_) | Err(Error::Build { .. }) => break,
            Err(error) => return Err(error),
        };
        let sizes = match (device.sub_group_sizes(&program, group), required) {
            // A required size is promised, and PoCL gives no answer, or the work-group's size.
            (None, Some(size)) => Some(vec![size]),
            (Some(told), Some(size)) if told.iter().all(|&told| told == group) => Some(vec![size]),
            (told, _) => told,
        };
        match sizes.as_deref().and_then(widest_warp) {
            Some(widest) if widest >= warp => return Ok(Some(program)),
            Some(widest) => warp = widest,
            None => break,
        }
    }
    Ok(None)
}

/// The widest warp that lies within one sub-group in each of the kernels that have these sizes.
fn widest_warp(sizes: &[usize]) -> Option<usize> {
    sizes.iter().copied().min().filter(|_| sizes.iter().all(|size| SIZES.contains(size)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_narrowest_kernel_decides_and_odd_sizes_are_refused() {
        assert_eq!(widest_warp(&[64, 64]), Some(64));
        assert_eq!(widest_warp(&[32, 8, 16]), Some(8));
        for size in [0, 1, 2, 24, 128] {
            assert_eq!(widest_warp(&[32, size]), None);
        }
    }
}
