use std::fs;

use crate::{Ran, example, run};

fn scan(arguments: &[&str]) -> Ran {
    run(&mut example("scan_large_arrays", arguments), b"")
}

#[test]
fn any_length_passes_by_every_strategy() {
    for length in [0, 1, 1_000_003] {
        let report = scan(&["-x", &length.to_string(), "-i", "2", "--json"]).json();
        assert_eq!(report["passed"], true);
        let runs = report["strategies"].as_array().unwrap();
        assert!(runs.len() == 3 && runs.iter().all(|run| run["elements"] == length));
    }
    scan(&["-x", "99"]).prints(&["Input", "Output", "Set-up", "GB/s", "block-addition", "Passed"]);
    let quiet = scan(&["-x", "99", "-q", "--strategy", "totals-then-scan"]).stdout;
    assert!(
        quiet.contains("totals-then-scan") && !quiet.contains("block-") && !quiet.contains("Input")
    );
    scan(&["-x", "999999999999999"]).fails_with(&["too long"]);
}

#[test]
fn programs_are_dumped_and_loaded_and_take_flags() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name).to_str().unwrap().to_string();
    let (binary, flags, cache) = (path("scan.bin"), path("flags.txt"), path("cache"));
    fs::write(&flags, "\u{feff}-cl-mad-enable\r\n").unwrap();
    scan(&["-x9", "--flags", &flags, "--dump", &binary]).prints(&["Passed"]);
    let mut load = example("scan_large_arrays", &["-x9", "--flags", &flags, "--load", &binary]);
    // PoCL can then compile no source, and other drivers cache whatever they compile.
    load.env("POCL_EXTRA_BUILD_FLAGS", "-Dvoid=@").env("CLPRIMS_CACHE", &cache);
    run(&mut load, b"").prints(&["Passed"]);
    assert!(!fs::exists(&cache).unwrap());

    scan(&["--load", &binary]).fails_with(&["scan.bin", "-cl-mad-enable"]);
    let whole = fs::read(&binary).unwrap();
    fs::write(&binary, &whole[..whole.len() / 2]).unwrap();
    scan(&["--load", &binary]).fails_with(&["scan.bin", "damaged"]);
}
