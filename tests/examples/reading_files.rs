//! `temperature_stats` on files as people save them. Reading needs no device, so these use none.

use crate::{Ran, example, run_without_opencl};

pub fn read(flags: &[&str], file: impl AsRef<[u8]>) -> Ran {
    run_without_opencl(example("temperature_stats", flags).args(["--json", "-"]), file.as_ref())
}

/// Every file here holds -1.5, 4 and 20.25.
#[track_caller]
pub fn assert_reads(flags: &[&str], file: impl AsRef<[u8]>, missing: u64) {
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
    assert_reads(&["--encoding", "latin1"], b"Ort;\xb0C\nK\xf6ln;-1,5\nUlm;4\nBonn;20,25\n", 0);
    assert_reads(&[], b"Ort;\xb0C\nKiel;-1,5\nUlm;4\nBonn;20,25\n", 0);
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
    let bad_rows = ["C 2003 01 01 0950 warm", "C 2003 01 01 0950", "NEW YORK 2003 01 01 0950"];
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

#[test]
fn first_rows_with_gaps_are_data() {
    for gap in ["", "NA", "---"] {
        let rows = format!("A,-1.5,{gap}\nB,NA,{gap}\nC,4,3\nD,20.25,2\nE,,2\n");
        assert_reads(&["-c", "temp"], format!("station,temp,wind\n{rows}"), 2);
        match gap {
            // A title that a spreadsheet has padded looks the same.
            "" => read(&["-c", "2"], &rows).fails_with(&["line 1:", "--skip 0"]),
            _ => assert_reads(&["-c", "2"], &rows, 2),
        }
        assert_reads(&["-c", "2", "--skip", "0"], rows, 2);
    }
    let top = "Leeds\nyyyy tmax tmin rain sun\n degC degC mm hours\n";
    let rest = "1909 4 1 2 3\n1910 20.25 1 2 3\n1911 --- 1 2 3\n";
    assert_reads(&["-c", "tmax"], format!("{top}1908 -1.5 --- --- ---\n{rest}"), 1);
    read(&["-c", "tmax"], format!("{top}1908 -1.5\n{rest}")).fails_with(&["line 4:", "2 columns"]);
}

#[test]
fn a_header_of_numbers_is_not_guessed() {
    let rows = "A,5,6,-1.5\nB,5,7,4\nC,5,8,20.25\n";
    for header in ["station,2000,2010,2020", "station,a,b,2020", "station,1,2,3", ",0,1,2"] {
        read(&[], format!("{header}\n{rows}")).fails_with(&["line 1:", "--skip 1"]);
        assert_reads(&["--skip", "1"], format!("{header}\n{rows}"), 0);
    }
    for end in ["\n", "\r\n", "\r"] {
        let file = format!("Means\n\nstation,2018,2019,2020\n{rows}").replace('\n', end);
        read(&[], &file).fails_with(&["line 3:", "--skip 3"]);
        read(&["-c", "2020"], &file).fails_with(&["--skip"]);
        assert_reads(&["-c", "2020", "--skip", "3"], &file, 0);
        read(&["--skip", "6"], &file).fails_with(&["--skip leaves no lines"]);
    }
    read(&[], "station,2019,2020\nA,5,6\nB,5,7\n").fails_with(&["line 1:", "--skip 1"]);
    read(&[], "Station,10,20\nA,5,6\nB,5,7\n").fails_with(&["line 1:", "--skip 1"]);
    for label in ["station_id", "Station No.", "ID"] {
        read(&[], format!("{label},10,20\nA,5,6\nB,5,7\n")).fails_with(&["line 1:", "--skip 1"]);
    }
    for name in ["City Airport", "NO"] {
        assert_reads(&[], format!("{name},5,-1.5\nB,5,4\nC,5,20.25\n"), 0);
    }
    for name in ["Station Nord", "Station 7"] {
        assert_reads(&[], format!("{name} -1.5\n{name} 4\n{name} 20.25\n"), 0);
    }
    read(&[], "day,10,20,50\n1,5,6,7\n2,5,6,8\n").fails_with(&["line 1:", "--skip 1"]);
}

#[test]
fn a_table_above_the_table_can_be_skipped() {
    let table =
        "time,temperature_2m\n2020-01-01T00:00,-1.5\n2020-01-01T01:00,4\n2020-01-02,20.25\n";
    for above in ["latitude,longitude,elevation,zone\n52.52,13.42,38.0,GMT", "lat,lon\n52.5,13.4"] {
        let file = format!("{above}\n\n{table}");
        read(&[], &file).fails_with(&["--skip"]);
        for lines in ["2", "3", "4"] {
            assert_reads(&["--skip", lines, "-c", "temperature_2m"], &file, 0);
        }
    }
}

#[test]
fn a_hash_before_the_header_is_no_column() {
    let rows = "2001 -1.5 7\n2002 4 8\n2003 20.25 9\n";
    for header in ["# year temp rain", "#year temp rain", "#\n## year temp rain"] {
        assert_reads(&["-c", "temp"], format!("{header}\n{rows}"), 0);
    }
    assert_reads(&["-c", "temp"], format!("#year temp rain\n#yr degC mm\n{rows}"), 0);
    read(&["-c", "temp"], format!("# year temp\n{rows}")).fails_with(&["no header"]);
    assert_reads(&["-c", "temp"], "# temp;year\n-1.5;2001\n4;2002\n20.25;2003\n", 0);
    assert_reads(&["-c", "temp"], "#,temp\n1,-1.5\n2,4\n3,20.25\n", 0);
}

#[test]
fn names_with_spaces_never_shift_a_column() {
    let rows = "1990 1 -1.5 0.1 9 0.2\n1990 2 4 0.1 9 0.2\n1990 3 20.25 0.1 NaN NaN\n";
    let names = ["Year", "Month", "Monthly Anomaly", "Unc.", "Annual Anomaly", "Unc."];
    for (mark, gap) in [("% ", ", "), ("#", ","), ("# ", "   "), ("% ", "\t"), ("", ", ")] {
        let file = format!("% Made in 2020, by us\n%\n{mark}{}\n \n{rows}", names.join(gap));
        assert_reads(&["-c", "monthly anomaly"], &file, 0);
        assert_eq!(read(&["-c", "Annual Anomaly"], &file).json()["mean"], 9.0);
        let listed = ["line 3:", "ambiguous", "--column", "5  \"Annual Anomaly\""];
        read(&["-c", "Anomaly"], &file).fails_with(&[&listed[..], &["3 and 5"]].concat());
        read(&["-c", "Unc."], &file).fails_with(&[&listed[..], &["4 and 6"]].concat());
    }
    // Six words, but five names.
    let file = format!("% Year, Month, Monthly Anomaly, Unc., Annual\n{rows}");
    read(&["-c", "Anomaly"], file).fails_with(&["no header", "--column"]);
}

#[test]
fn met_office_files_are_read_at_any_length() {
    let top = "Hilltop\nLocation 401000E 402000N, Lat 53.500 Lon -1.500, 99 metres amsl\n\
               Estimated data is marked with a * after the value.\n\
               Missing data (more than 2 days missing in month) is marked by  ---.\n\
               Sunshine from a sensor marked with a #, otherwise from a recorder.\n   \
               yyyy  mm   tmax    tmin      af    rain     sun\n              \
               degC    degC    days      mm   hours\n";
    for (count, provisional) in [(1, 0), (1, 1), (2, 1), (3, 3), (14, 12), (1500, 12)] {
        let row = |i: u32| {
            let remark = if i + provisional >= count { "#  Provisional" } else { "" };
            let (year, month, low) = (1890 + i / 12, 1 + i % 12, f64::from(i) / 2.0 - 1.5);
            format!("   {year} {month:>3}    9.5 {low:>7.1}*     21     ---    30.5{remark}\n")
        };
        let table = format!("{top}{}", String::from_iter((0..count).map(row)));
        for file in [table.replace('\n', "\r\r\n"), format!("{table}Site Closed\n")] {
            let report = read(&["-c", "tmin", "--by", "year"], &file).json();
            assert_eq!(report["count"], count);
            assert_eq!(report["mean"], f64::from(count - 1) / 4.0 - 1.5);
            assert_eq!(report["years"][0]["name"], "1890");
            assert_eq!(read(&["-c", "sun"], &file).json()["mean"], 30.5);
        }
    }
}

#[test]
fn a_bad_first_reading_is_no_header() {
    for (header, start) in [("day,temp\n", "1"), ("at,date,temp\n", "A,2020-01-13")] {
        let rows = format!("{start},about 5\n{start},4.5\n{start},5.5\n");
        read(&[], format!("{header}{rows}")).fails_with(&["line 2:", "`about 5`"]);
        read(&[], rows).fails_with(&["line 1:", "`about 5`"]);
    }
    assert_reads(&[], "day,2m temp\n1,-1.5\n2,4\n3,20.25\n", 0);
}
