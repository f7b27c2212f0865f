//! The warp layer's form on sub-groups, which the `gpu` family tries before the plain one.

use std::sync::Arc;

use crate::runtime::Program;
use crate::{Error, Family, Queue, Result};

/// Best first. Every Intel GPU offers 16, which leaves a work-item twice the registers of 32.
const SIZES: [usize; 5] = [16, 32, 8, 64, 4];

/// A larger sub-group holds several warps, so that a vote always fits a word.
const MAX_WARP: usize = 32;

/// Builds `code` with warps made of sub-groups. `None` means that the plain form must serve.
pub(super) fn build(
    queue: &Queue,
    primitive: &'static str,
    code: &str,
    group: usize,
) -> Result<Option<Arc<Program>>> {
    let (device, options) = (queue.device(), &queue.settings().compiler_options);
    let wanted = queue.family() == Family::Gpu
        && !options.contains("-cl-std=CL1.")
        && code.contains("\"lib/warp.cl\"");
    let Some(offer) = wanted.then(|| device.sub_groups()).flatten() else { return Ok(None) };

    let required = SIZES.into_iter().find(|size| {
        offer.requirable.contains(size)
            && group.is_multiple_of(*size)
            && test_switch(options, "TEST_SUB_GROUP_SIZE").is_none_or(|chosen| chosen == *size)
    });
    let extras = !queue.quirks().botches_shuffles
        && test_switch(options, "TEST_SUB_GROUP_EXTRAS") != Some(0);
    let mut warp = required.unwrap_or(MAX_WARP).min(MAX_WARP);
    while group.is_multiple_of(warp) {
        let defines = [
            ("SUB_GROUP_WARP", warp),
            ("SUB_GROUP_REQUIRED", required.unwrap_or(0)),
            ("SUB_GROUP_SHUFFLES", usize::from(extras && offer.shuffles)),
            ("SUB_GROUP_BALLOTS", usize::from(extras && offer.ballots)),
        ];
        let defines = defines.map(|(name, value)| format!("#define {name} {value}\n")).concat();
        let program = match queue.program_in(offer.standard, primitive, &(defines + code)) {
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

/// For this crate's tests: the number after `-D name=`.
fn test_switch(options: &str, name: &str) -> Option<usize> {
    options.split(' ').find_map(|word| word.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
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
