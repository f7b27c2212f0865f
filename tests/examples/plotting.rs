//! `temperature_stats --plot`.

use std::fs::{self, File};
use std::path::Path;

use crate::{Ran, example, run, run_without_opencl};

fn plot_in(folder: &Path, arguments: &[&str], input: &str) -> Ran {
    run_without_opencl(
        example("temperature_stats", arguments).current_dir(folder),
        input.as_bytes(),
    )
}

/// The picture, and the text in it.
fn drawn(flags: &[&str], input: &str) -> (String, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    plot_in(folder.path(), &[flags, &["--plot", "out.svg"]].concat(), input).prints(&["Count"]);
    let svg = fs::read_to_string(folder.path().join("out.svg")).unwrap();
    let text = svg.lines().filter(|line| !line.starts_with('<')).map(String::from).collect();
    (svg, text)
}

#[test]
fn each_bin_has_its_count_and_each_group_its_box() {
    for (by, groups, name) in [("station", 3, "JFK"), ("year", 1, "2013"), ("month", 12, "May")] {
        let (svg, text) = drawn(&["--by", by], "");
        assert_eq!(svg.matches("<circle").count(), groups);
        for word in [name, "28", "4317", "-15", "40"] {
            assert!(text.iter().any(|line| line == word), "{word}: {text:?}");
        }
    }
    assert!(drawn(&["-"], "7.25\n7.25\n").1.contains(&"All readings".into()));
}

#[test]
fn of_many_groups_the_first_hundred_are_drawn() {
    let rows = String::from_iter((0..5000).map(|station| format!("s{station:04},{station}\n")));
    let (svg, text) = drawn(&["-"], &format!("station,t\n{rows}"));
    assert_eq!(svg.matches("<circle").count(), 100);
    assert!(text.iter().any(|line| line.contains("first 100 of 5000")), "{text:?}");
}

#[test]
fn names_stay_text() {
    let (svg, text) = drawn(&["-"], "station,t\n<b>&é,1\nbell\u{7}s,NA\n");
    assert!(
        text.contains(&"&lt;b&gt;&amp;é".into()) && text.contains(&"bell s".into()),
        "{text:?}"
    );
    assert_eq!(svg.matches("<circle").count(), 1);
}

#[test]
fn any_range_of_readings_is_counted_and_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let largest = "3.4028235e38";
    let ranges = [["0", "0"], ["10000000", "10000001"], ["1e30", "1e30"], ["-1e-12", "1e-12"]];
    for [low, high] in ranges.into_iter().chain([[largest, largest]]) {
        let mut command = example("temperature_stats", &["-", "--plot", "out.svg"]);
        let ran = run(command.current_dir(&folder), format!("{low}\n{high}\n").as_bytes());
        ran.prints(&["agrees with the CPU"]);
        let bins = ran.stdout.lines().filter(|line| line.contains(" to <"));
        let count =
            |line: &str| line.trim_end_matches(['#', ' ']).rsplit(' ').next()?.parse::<u32>().ok();
        assert_eq!(bins.map(count).sum::<Option<u32>>(), Some(2), "{}", ran.stdout);
    }
    drawn(&["-"], &format!("-{largest}\n{largest}\n"));
}

#[test]
fn data_is_never_overwritten_and_a_bad_path_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let (data, rows) = (folder.path().join("data.txt"), "1.5\n2.5\n");
    fs::write(&data, rows).unwrap();
    fs::hard_link(&data, folder.path().join("link.svg")).unwrap();
    let plot = |arguments: &[&str]| plot_in(folder.path(), arguments, "");
    plot(&["--plot", "data.txt"]).fails_with(&["must end in .svg"]);
    plot(&["data.txt", "--plot", "link.svg"]).fails_with(&["is the input file"]);
    plot(&["link.svg", "--plot", "./link.svg"]).fails_with(&["is the input file"]);
    plot(&["data.txt", "--plot", "no/out.svg"]).fails_with(&["cannot write", "no/out.svg"]);

    let mut redirected = example("temperature_stats", &["-", "--plot", "link.svg"]);
    let output =
        redirected.current_dir(&folder).stdin(File::open(&data).unwrap()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("is the input file"));
    assert_eq!(fs::read_to_string(data).unwrap(), rows);
}
