use crate::{Ran, example, run, run_without_opencl};

fn on_pocl_devices(devices: &str, n: &str) -> Ran {
    run(example("all_devices", &["-n", n]).env("POCL_DEVICES", devices), b"")
}

fn lines<'a>(ran: &'a Ran, starts: &[&str]) -> Vec<&'a str> {
    ran.prints(&["agree with the CPU"]);
    ran.stdout.lines().filter(|line| starts.iter().any(|start| line.starts_with(start))).collect()
}

#[test]
fn two_devices_find_what_one_does() {
    let [one, two] = ["pthread", "pthread pthread"].map(|list| on_pocl_devices(list, "100003"));
    assert_eq!(lines(&two, &["Share"]).len(), lines(&one, &["Share"]).len() + 1);
    let exact = ["Count      100003", "Min", "Max", "Exact sum", "Histogram"];
    assert_eq!(lines(&one, &exact).len(), exact.len());
    assert_eq!(lines(&one, &exact), lines(&two, &exact));
}

#[test]
fn a_device_may_get_no_share() {
    assert_eq!(lines(&on_pocl_devices("pthread pthread", "1"), &["Share"]).len(), 1);
}

#[test]
fn no_readings_and_no_devices_are_errors() {
    on_pocl_devices("pthread", "0").fails_with(&["0 is not in 1.."]);
    run_without_opencl(&mut example("all_devices", &["-n", "9"]), b"").fails_with(&["install"]);
}
