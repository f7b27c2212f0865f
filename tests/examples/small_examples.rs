//! `sum`, `arrow`, `vec_add` and `custom_kernel`.

use std::fs;

use crate::{Ran, example, run};

fn small(name: &str, arguments: &[&str]) -> Ran {
    run(&mut example(name, arguments), b"")
}

/// Runs `vec_add` on files named a, b and c, and also returns what c, its output, holds then.
fn vec_add(files: &[&str], flags: &str) -> (Ran, Option<String>) {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in ["a", "b", "c"].iter().zip(files) {
        fs::write(folder.path().join(name), contents).unwrap();
    }
    let mut command = example("vec_add", &["a", "b", "-o", "c"]);
    let ran = run(command.args(flags.split_whitespace()).current_dir(&folder), b"");
    (ran, fs::read_to_string(folder.path().join("c")).ok())
}

#[test]
fn sum_counts_its_ones() {
    for n in [0, 1, 16_777_219] {
        small("sum", &["-n", &n.to_string()]).prints(&[&format!("Total: {n}\n")]);
    }
    small("sum", &["-n", &usize::MAX.to_string()]).fails_with(&["out of memory"]);
}

#[test]
fn arrow_leaves_out_the_nulls() {
    small("arrow", &[]).prints(&["771429 fares, with a mean of 24.50 and a maximum of 44\n"]);
}

#[test]
fn vec_add_makes_its_own_input_and_times_each_step() {
    let parts = ["Import", "Upload", "Compute", "Download", "[0.0, 1.5, 3.0,", "The sums match"];
    small("vec_add", &[]).prints(&parts);
}

#[test]
fn vec_add_reads_files_however_they_were_saved() {
    for a in ["1\n-2.5\n", "\u{feff}1\r\n-2.5\r\n", "\n 1\t\n\n-25e-1", "+1\r-2.5\r"] {
        assert_eq!(vec_add(&[a, "10\n20\n"], "").1.unwrap(), "11\n17.5\n", "{a:?}");
    }
    assert_eq!(vec_add(&["", ""], "").1.unwrap(), "");
    let files = ["2\n0.1\n7\n", "\u{feff}2\r\n0.2\r\n1\r\n", "2\n0.300001\n8\n"];
    let (ran, written) = vec_add(&files, "--counted --expected c");
    ran.prints(&["The sums match c."]);
    assert_eq!(written.unwrap(), format!("2\n{}\n8\n", 0.1f32 + 0.2));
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
        let (ran, written) = vec_add(files, flags);
        ran.fails_with(&[message]);
        assert_eq!(written.as_deref(), files.get(2).copied(), "a failed run changed c");
    }
}

#[test]
fn custom_kernel_scales_a_matrix_and_a_vector() {
    let matrix = "   3   6   9  12\n  15  18  21  24\n  27  30  33  36\n  39  42  45  48\n";
    let parts = ["compute units", "Using", matrix, "100003 elements", "[0.5, 1.5, 2.5, 3.5]"];
    small("custom_kernel", &["-n", "100003"]).prints(&parts);
    small("custom_kernel", &["-n", "0"]).prints(&["to 0 elements"]);
}

#[test]
fn vec_add_lets_no_blank_line_shift_a_vector() {
    let shifted = ["1\n\n2\n3\n", "10\n20\n\n30\n"];
    vec_add(&shifted, "").0.fails_with(&["line 2 is blank in a", "--skip-blank-lines"]);
    vec_add(&["1\n2\n\n", "\n10\n20\n"], "").0.fails_with(&["line 1 is blank in b"]);
    assert_eq!(vec_add(&shifted, "--skip-blank-lines").1.unwrap(), "11\n22\n33\n");
    assert_eq!(vec_add(&["1\n\n2\n", "10\n\n20\n\n"], "").1.unwrap(), "11\n22\n");
}

#[test]
fn vec_add_takes_inf_and_nan_as_numbers() {
    let (a, b, sums) = ("inf\nnan\n-Infinity\ninf\n", "1\n2\n3\n-inf\n", "inf\nNaN\n-inf\nNaN\n");
    assert_eq!(vec_add(&[a, b], "").1.unwrap(), sums);
    vec_add(&[a, b, sums], "--expected c").0.prints(&["The sums match c."]);
    vec_add(&["inf", "1", "5"], "--expected c").0.fails_with(&["sum 1 is inf, but c has 5"]);
}

#[cfg(unix)]
#[test]
fn vec_add_replaces_an_input_whole_or_not_at_all() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (a, numbers) = (folder.path().join("a"), "1e30\n".repeat(600_000));
    fs::write(&a, &numbers).unwrap();
    fs::set_permissions(&a, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("a", folder.path().join("link")).unwrap();
    let add_with_limit = |blocks: &str| {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" a a -o link");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script]).arg(example("vec_add", &[]).get_program());
        run(shell.current_dir(&folder), b"")
    };
    // Room for the driver's own files, but not for 19 MB of sums.
    add_with_limit("16000").fails_with(&["cannot write link"]);
    assert!(fs::read_to_string(&a).unwrap() == numbers, "a failed write changed the input");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);

    add_with_limit("unlimited").prints(&["The sums match"]);
    assert!(fs::read_to_string(&a).unwrap() == format!("{}\n", 2e30f32).repeat(600_000));
    assert_eq!(fs::metadata(&a).unwrap().permissions().mode() & 0o777, 0o640);
}
