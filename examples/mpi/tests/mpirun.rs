//! The example under Open MPI's `mpirun`, on this machine alone.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use clprims::reference;
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_clprims-mpi-example");

/// Ranks talk through shared memory, may outnumber the cores, and may be root's.
const SETTINGS: [(&str, &str); 9] = [
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self,vader"),
    ("OMPI_MCA_btl_vader_single_copy_mechanism", "none"),
    ("OMPI_MCA_plm", "isolated"),
    ("OMPI_MCA_oob_tcp_if_include", "lo"),
    ("OMPI_MCA_mpi_yield_when_idle", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    // Without this, finding the machine's layout also tries to reach X displays.
    ("HWLOC_COMPONENTS", "-gl,-opencl"),
];

/// A folder whose file `in` holds `bytes`.
fn folder_with(bytes: &[u8]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in"), bytes).unwrap();
    folder
}

/// Runs a rank for each pair of files. Returns what they printed, or their errors.
fn mpirun(folder: &Path, ranks: &[[&str; 2]]) -> Result<String, String> {
    let mut command = Command::new("mpirun");
    command.args(["--oversubscribe", "--bind-to", "none", "--timeout", "300"]);
    let each = ranks.iter().map(|&[input, output]| vec!["-n", "1", PROGRAM, input, output]);
    command.args(each.collect::<Vec<_>>().join(&":"));
    let ran = command.envs(SETTINGS).current_dir(folder).stdin(Stdio::null()).output().unwrap();
    let [printed, errors] = [ran.stdout, ran.stderr].map(|text| String::from_utf8(text).unwrap());
    match ran.status.code() {
        Some(0) => Ok(printed),
        Some(1) => Err(errors),
        _ => panic!("{}: {errors}", ran.status),
    }
}

fn check(values: &[f32], ranks: usize) {
    let folder = folder_with(&Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes())));
    // Nothing of an older, longer output may remain.
    fs::write(folder.path().join("out"), vec![1; 4 * values.len() + 8]).unwrap();
    let printed = mpirun(folder.path(), &vec![["in", "out"]; ranks]).unwrap();
    let after = |label| printed.lines().find_map(|line| line.strip_prefix(label)).unwrap().trim();

    let (summary, ends) = reference::stats(values).zip(reference::min_max(values)).unwrap();
    let sum = reference::exact_sum(values);
    assert_eq!(after("Exact sum"), format!("{sum:?} (bits {:#010x})", sum.to_bits()), "{ranks}");
    assert_eq!(after("Count"), values.len().to_string());
    assert_eq!(after("Min"), format!("{:?} at {}", ends.min, ends.argmin));
    assert_eq!(after("Max"), format!("{:?} at {}", ends.max, ends.argmax));
    for (label, expected) in [("Mean", summary.mean), ("Std dev", summary.std_dev(0))] {
        let error = (after(label).parse::<f64>().unwrap() - expected).abs();
        assert!(error <= 1e-5 * summary.std_dev(0), "{label} is not {expected}: {printed}");
    }

    let written = fs::read(folder.path().join("out")).unwrap();
    assert_eq!(written.len(), size_of_val(values));
    let (mut total, mut magnitude) = (0.0, 0.0);
    for (index, (&bytes, &value)) in written.as_chunks().0.iter().zip(values).enumerate() {
        (total, magnitude) = (total + f64::from(value), magnitude + f64::from(value.abs()));
        let error = (f64::from(f32::from_le_bytes(bytes)) - total).abs();
        assert!(error <= magnitude / 262_144.0, "sum {index} with {ranks} ranks");
    }
}

#[test]
fn any_number_of_ranks_gives_the_same_results() {
    let mut rng = fastrand::Rng::with_seed(1);
    let readings: Vec<f32> = (0..200_003).map(|_| rng.i32(-100..400) as f32 / 10.0).collect();
    // Rounding any share's sum, even to f64, would lose all the readings.
    let cancelling = [&[1e30][..], &readings, &[-1e30]].concat();
    for ranks in 1..=3 {
        check(&readings, ranks);
        check(&cancelling, ranks);
    }
}

#[test]
fn ranks_may_outnumber_the_values() {
    check(&[2.5], 3);
    check(&[2.5, -4.0], 3);
    check(&[1.0, 2.0, 3.0, 4.0], 3);
}

#[test]
fn a_bad_file_stops_every_rank_with_one_message() {
    let fails = |bytes: &[u8], ranks: &[[&str; 2]], message: &str| {
        let folder = folder_with(bytes);
        let errors = mpirun(folder.path(), ranks).unwrap_err();
        assert!(errors.contains(message), "{message}: {errors}");
        assert_eq!(errors.matches("error on rank").count(), 1, "{errors}");
        assert_eq!(fs::read(folder.path().join("in")).unwrap(), bytes);
        assert!(!folder.path().join("out").exists());
    };
    fails(&[], &[["in", "out"]; 3], "in is empty");
    fails(&[7; 10], &[["in", "out"]; 2], "in has 10 bytes");
    fails(&[7; 12], &[["missing", "out"]], "cannot read missing");
    fails(&[7; 12], &[[".", "out"]; 2], ". is not a regular file");
    fails(&[7; 12], &[["in", "./in"]; 2], "./in is also the input");
    fails(&[7; 12], &[["in", "no/out"]; 3], "cannot write no/out");
    // As on a machine that has not mounted the data.
    let one_lacks_it = [["in", "out"], ["in", "out"], ["missing", "out"]];
    fails(&[7; 12], &one_lacks_it, "rank 2: cannot read missing");
}
