//! The examples, run as a user runs them. A plain `cargo test` builds them first.

mod all_devices;
mod grouping;
mod lines_left_out;
mod pipelines;
mod plotting;
mod reading_files;
mod reading_numbers;
mod sample_tokens;
mod scan_large_arrays;
mod small_examples;
mod temperature_stats;
mod tpch;
mod tune;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

struct Ran {
    succeeded: bool,
    stdout: String,
    stderr: String,
}

impl Ran {
    #[track_caller]
    fn json(&self) -> Value {
        assert!(self.succeeded, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    fn prints(&self, words: &[&str]) {
        assert!(self.succeeded, "{}", self.stderr);
        assert!(words.iter().all(|word| self.stdout.contains(word)), "{words:?}: {}", self.stdout);
    }

    #[track_caller]
    fn notes(&self, words: &[&str]) {
        assert!(self.succeeded, "{}", self.stderr);
        assert!(words.iter().all(|word| self.stderr.contains(word)), "{words:?}: {}", self.stderr);
    }

    #[track_caller]
    fn fails_with(&self, words: &[&str]) {
        assert!(
            !self.succeeded && !self.stderr.contains("panicked"),
            "{}{}",
            self.stdout,
            self.stderr
        );
        assert!(words.iter().all(|word| self.stderr.contains(word)), "{words:?}: {}", self.stderr);
    }
}

fn example(name: &str, arguments: &[&str]) -> Command {
    let test = std::env::current_exe().unwrap();
    let mut command = Command::new(test.parent().unwrap().with_file_name("examples").join(name));
    command.args(arguments);
    command
}

fn run(command: &mut Command, input: &[u8]) -> Ran {
    let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("`cargo build --examples` builds the examples");
    // A program that refuses its input may stop reading it.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        succeeded: output.status.success(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

fn run_without_opencl(command: &mut Command, input: &[u8]) -> Ran {
    let empty = tempfile::tempdir().unwrap();
    run(command.env("OCL_ICD_VENDORS", empty.path()).env_remove("OCL_ICD_FILENAMES"), input)
}

#[test]
fn both_choose_and_list_devices() {
    for (name, small) in [("temperature_stats", "-"), ("scan_large_arrays", "-x9")] {
        let with = |arguments: &[&str]| run(example(name, arguments).arg(small), b"1.5\n");
        with(&["-h"]).prints(&["--json", "--list"]);
        with(&["-l"]).prints(&["-p 0 -d 0", "compute units"]);
        let devices = with(&["-l", "--json"]).json();
        assert_eq!(with(&["-p", "0", "-d", "0", "--json"]).json()["device"], devices[0]["name"]);
        with(&["-d", "99"]).fails_with(&["device 99", devices[0]["name"].as_str().unwrap()]);

        let has_gpu = devices.as_array().unwrap().iter().any(|device| device["kind"] == "GPU");
        let on_gpu = with(&["--device", "gpu"]);
        assert!(on_gpu.succeeded && on_gpu.stderr.contains("no GPU was found") != has_gpu);
    }
}

#[test]
fn without_opencl_both_show_the_reference_and_say_what_to_install() {
    for (name, shown) in
        [("temperature_stats", "12.922440"), ("scan_large_arrays", "cpu-reference")]
    {
        let ran = run_without_opencl(&mut example(name, &[]), b"");
        ran.prints(&["no OpenCL device", shown]);
        assert!(ran.stderr.contains("install"), "{}", ran.stderr);
    }
}

#[test]
fn both_say_that_they_may_compile_but_not_among_their_results() {
    for (name, small) in [("temperature_stats", "-"), ("scan_large_arrays", "-x9")] {
        let ran = run(&mut example(name, &[small]), b"1.5\n");
        ran.notes(&["compiles kernels"]);
        assert!(!ran.stdout.contains("compiles"), "{}", ran.stdout);
        let on_host = run_without_opencl(&mut example(name, &[small]), b"1.5\n");
        assert!(!on_host.stderr.contains("compiles"), "{}", on_host.stderr);
    }
}

#[test]
fn none_panics_when_its_output_is_closed() {
    for name in ["sum", "vec_add", "custom_kernel", "temperature_stats", "scan_large_arrays"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = example(name, &[]).stdout(writer).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() || errors.contains("Broken pipe"), "{name}: {errors}");
        assert!(!errors.contains("panicked"), "{name}: {errors}");
    }
}
