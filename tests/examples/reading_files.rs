//! `temperature_stats` on files as people save them. Reading needs no device, so these use none.

use crate::{Ran, example, run_without_opencl};

fn read(flags: &[&str], file: impl AsRef<[u8]>) -> Ran {
    run_without_opencl(example("temperature_stats", flags).args(["--json", "-"]), file.as_ref())
}

/// Every file here holds -1.5, 4 and 20.25.
#[track_caller]
fn assert_reads(flags: &[&str], file: impl AsRef<[u8]>, missing: u64) {
    let report = read(flags, &file).json();
    let found =
        ["count", "missing", "min", "median", "max"].map(|key| report[key].as_f64().unwrap());
    let file = String::from_utf8_lossy(file.as_ref());
    assert_eq!(found, [3.0, missing as f64, -1.5, 4.0, 20.25], "{file}");
}

const CLEAN: &str = "A 2001 01 02 0950 -1.5\nB 2001 01 03 0950 4\nA 2002 02 04 1050 20.25\n";

#[test]
fn separators_line_ends_and_encodings_change_nothing() {
    for separator in [" ", "   ", "\t", ",", ", ", ";"] {
        for end in ["\n", "\r\n", "\r", "\r\r\n", "\n\n", &format!("{separator}\n")] {
            assert_reads(&[], CLEAN.replace(' ', separator).replace('\n', end), 0);
        }
    }
    for separator in [";", "\t"] {
        assert_reads(&[], CLEAN.replace(' ', separator).replace('.', ","), 0);
    }
    assert_reads(&[], "\u{feff}-1.5\n4\n20.25", 0);
    let utf16: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_reads(&[], utf16, 0);
    assert_reads(&[], b"Ort;\xb0C\nK\xf6ln;-1,5\nUlm;4\nBonn;20,25\n", 0);
    assert_reads(&[], "\"a, b\",\"-1,5\"\n\"say \"\"c\"\"\",\"4\"\n\"two\nlines\",\"20,25\"\n", 0);
    assert_reads(&[], CLEAN.replace('B', "\"NEW YORK\"").replace("-1", "−1"), 0);
}

#[test]
fn titles_and_headers_are_skipped_with_a_note() {
    let padded = "Weather 2001,,\n,,\nwhere,year,temp\nA,2001,-1.5\n,,\nB,2001,4\nC,2002,20.25\n";
    for file in [&format!("Weather 2001\n\nplace y m d time temp\n{CLEAN}"), padded] {
        assert_reads(&[], file, 0);
        assert!(read(&[], file).stderr.contains("skipped lines 1 to 3"));
    }
}

#[test]
fn columns_are_chosen_by_name_or_number() {
    let file = "yyyy Tmax rain\n degC mm\n1908 -1.5 3\n1909 4* 5\n1910 20.25 7* Provisional\n";
    assert_reads(&["--column", "TMAX"], file, 0);
    assert_reads(&["--column", "2"], file, 0);
    read(&["--column", "tmin"], file).fails_with(&["`tmin`", "Tmax"]);
    read(&["--column", "4"], file).fails_with(&["1 to 3"]);
    read(&["--column", "t"], "T,t\n1.5,2\n").fails_with(&["1 and 2", "a number"]);
}

#[test]
fn missing_values_are_counted() {
    let file = "1;\n2;NA\n3;-1.5\n4;nan\n5;---\n6;4\n7;-999.0\n8;20.25\n9;M\n";
    assert_reads(&["--missing", "-999", "--missing", "M"], file, 6);
    read(&[], file).fails_with(&["line 9", "`M`", "--missing"]);
}

#[test]
fn a_row_that_cannot_be_read_is_named_wherever_it_is() {
    let bad_rows = ["C 2003 01 01 0950 warm", "C 2003 01 01 0950", "NEW YORK 2003 01 01 0950 5"];
    for row in bad_rows.into_iter().chain(["C 2003 01 01 0950 inf", "C 2003 01 01 0950 1e99"]) {
        read(&[], format!("{row}\n{CLEAN}")).fails_with(&["line 1:"]);
        read(&[], format!("{CLEAN}\n{row}\n{CLEAN}").replace('\n', "\r\n"))
            .fails_with(&["line 5:"]);
    }
    read(&[], "a,t\nA,1.5\n\"B,2.5\nC\",3.5\nD,4.5\n").fails_with(&["line 3:", "quote"]);
    read(&[], "a;1.5\nb;1,234\n").fails_with(&["line 2:", "decimal mark"]);
    read(&[], format!("1\n{}\n", "7".repeat(9 << 20))).fails_with(&["line 2", "1 MiB"]);
    read(&[], "").fails_with(&["no numbers"]);
    read(&[], "1,NA\n2,NA\n").fails_with(&["no readings"]);
}

#[test]
fn a_comma_that_could_be_either_is_not_guessed() {
    let files = ["-1,5\n4,0\n20,25\n", &CLEAN.replace('.', ",")];
    for file in files {
        read(&[], file).fails_with(&["line 1:", "--separator"]);
        assert_reads(&["--separator", "space"], file, 0);
    }
    read(&[], "day,temp\nMon,1,5\nTue,2,5\n").fails_with(&["line 2:", "--separator"]);
    assert_eq!(read(&[], "year,temp\n2001,5\n2002,7\n").json()["mean"], 6.0);
}
