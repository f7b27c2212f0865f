//! The two whole jobs. Each compares all of its output with the CPU's.

use crate::{example, run, run_without_opencl};

#[test]
fn splats_are_binned_as_on_the_cpu() {
    let bin = |n| run(&mut example("splat_binning", &["-n", n, "--frames", "2"]), b"");
    for n in ["1", "30011"] {
        bin(n).prints(&[&format!("Splats    {n}\n"), "45 bits", "a frame", "agree with the CPU"]);
    }
    bin("0").fails_with(&["0 is not in 1.."]);
}

#[test]
fn bands_of_both_types_are_stretched_as_on_the_cpu() {
    let stretch =
        |n, pixel| run(&mut example("contrast_stretch", &["-n", n, "--type", pixel]), b"");
    for (n, pixel) in [("1", "u16"), ("300007", "u16"), ("1", "f32"), ("300007", "f32")] {
        stretch(n, pixel).prints(&[&format!("{n} pixels of {pixel}"), "agree with the CPU"]);
    }
    stretch("0", "u16").fails_with(&["0 is not in 1.."]);
}

#[test]
fn without_opencl_both_say_what_to_install() {
    for name in ["splat_binning", "contrast_stretch"] {
        run_without_opencl(&mut example(name, &[]), b"").fails_with(&["install"]);
    }
}
