//! Runs `sum`, `vec_add` and `custom_kernel` as a user would. `cargo test` builds them first.

use std::fs;
use std::path::Path;
use std::process::Command;

/// What the example printed: `Ok` with its output if it succeeded, or else `Err` with its errors.
fn run_in(folder: &Path, example: &str, arguments: &str) -> Result<String, String> {
    let test = std::env::current_exe().unwrap();
    let output = Command::new(test.parent().unwrap().with_file_name("examples").join(example))
        .args(arguments.split_whitespace())
        .current_dir(folder)
        .output()
        .expect("`cargo build --examples` builds the examples");
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

fn run(example: &str, arguments: &str) -> Result<String, String> {
    run_in(Path::new("."), example, arguments)
}

/// Runs `vec_add` on files named a, b and c, and also returns the file that it wrote.
fn vec_add(files: &[&str], flags: &str) -> Result<(String, String), String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in ["a", "b", "c"].iter().zip(files) {
        fs::write(folder.path().join(name), contents).unwrap();
    }
    let printed = run_in(folder.path(), "vec_add", &format!("a b -o out {flags}"))?;
    Ok((printed, fs::read_to_string(folder.path().join("out")).unwrap()))
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} not all in: {text}");
}

#[test]
fn sum_counts_its_ones() {
    for n in [0, 1, 16_777_219] {
        assert_has(&run("sum", &format!("-n {n}")).unwrap(), &[&format!("Total: {n}\n")]);
    }
    assert_has(&run("sum", &format!("-n {}", usize::MAX)).unwrap_err(), &["out of memory"]);
}

#[test]
fn vec_add_makes_its_own_input_and_times_each_step() {
    let parts = ["Import", "Upload", "Compute", "Download", "[0.0, 1.5, 3.0,", "The sums match"];
    assert_has(&run("vec_add", "").unwrap(), &parts);
}

#[test]
fn vec_add_reads_files_however_they_were_saved() {
    for a in ["1\n-2.5\n", "\u{feff}1\r\n-2.5\r\n", "\n 1\t\n\n-25e-1", "+1\r-2.5\r"] {
        assert_eq!(vec_add(&[a, "10\n20\n"], "").unwrap().1, "11\n17.5\n", "{a:?}");
    }
    assert_eq!(vec_add(&["", ""], "").unwrap().1, "");
    let files = ["2\n0.1\n7\n", "\u{feff}2\r\n0.2\r\n1\r\n", "2\n0.300001\n8\n"];
    let (printed, written) = vec_add(&files, "--counted --expected c").unwrap();
    assert_has(&printed, &["The sums match c."]);
    assert_eq!(written, format!("2\n{}\n8\n", 0.1f32 + 0.2));
}

#[test]
fn vec_add_names_what_is_wrong_with_a_file() {
    let cases: [(&[&str], &str, &str); 8] = [
        (&["1\n2\n3\n", "1\n2\n"], "", "3 in a, but 2 in b"),
        (&["1\n2\n", "1\r\n\r\n2,5\r\n"], "", "b, line 3: `2,5` is not a number"),
        (&["1e50\n", "1\n"], "", "a, line 1: `1e50` is not finite"),
        (&["1\n"], "", "cannot read b"),
        (&["3\n1\n2\n", "2\n1\n2\n"], "--counted", "a starts with the count 3, but 2"),
        (&["0.5\n", "1\n"], "--counted", "a, line 1: `0.5` is not the count"),
        (&["1\n2\n", "1\n2\n", "2\n4.01\n"], "--expected c", "sum 2 is 4, but c has 4.01"),
        (&["1\n2\n", "1\n2\n", "2\n"], "--expected c", "2 sums, but c has 1"),
    ];
    for (files, flags, message) in cases {
        assert_has(&vec_add(files, flags).unwrap_err(), &[message]);
    }
}

#[test]
fn custom_kernel_scales_a_matrix_and_a_vector() {
    let matrix = "   3   6   9  12\n  15  18  21  24\n  27  30  33  36\n  39  42  45  48\n";
    let parts = ["compute units", "Using", matrix, "100003 elements", "[0.5, 1.5, 2.5, 3.5]"];
    assert_has(&run("custom_kernel", "-n 100003").unwrap(), &parts);
    assert_has(&run("custom_kernel", "-n 0").unwrap(), &["to 0 elements"]);
}
