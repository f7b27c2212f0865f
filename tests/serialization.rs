//! The stored forms of results. Users keep files of them, so never change a form pinned here.
#![cfg(feature = "serde")]

use std::fmt::Debug;

use clprims::*;
use fastrand::Rng;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The value is written as `json` and as `bytes`, and both read back as it.
#[track_caller]
fn pin<T: Serialize + DeserializeOwned + Debug>(value: T, json: &str, bytes: &[&[u8]]) {
    let bytes = bytes.concat();
    let from_json = serde_json::from_str(json).unwrap();
    let from_bytes = postcard::from_bytes(&bytes).unwrap();
    // NaN is not equal to itself, but prints the same.
    for read in [&from_json, &from_bytes] {
        assert_eq!(format!("{read:?}"), format!("{value:?}"));
    }
    assert_eq!(postcard::to_allocvec(&value).unwrap(), bytes);
    for each in [value, from_json, from_bytes] {
        assert_eq!(serde_json::to_string(&each).unwrap(), json);
    }
}

fn doubles(values: &[f64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

#[test]
fn extremes_keep_their_form() {
    let json = r#"{"min":-3,"max":9,"argmin":1,"argmax":2}"#;
    pin(reference::min_max(&[4i8, -3, 9]).unwrap(), json, &[&[5, 18, 1, 2]]);
    let json = r#"{"min":7,"max":18446744073709551615,"argmin":1,"argmax":0}"#;
    pin(reference::min_max(&[u64::MAX, 7]).unwrap(), json, &[&[7], &[255; 9], &[1, 1, 0]]);
    let json = r#"{"min":"-inf","max":0.1,"argmin":1,"argmax":0}"#;
    let bytes: &[&[u8]] = &[&[0, 0, 0x80, 0xff], &[0xcd, 0xcc, 0xcc, 0x3d], &[1, 0]];
    pin(reference::min_max(&[0.1f32, f32::NEG_INFINITY]).unwrap(), json, bytes);
    let json = r#"{"min":-0.0,"max":"inf","argmin":0,"argmax":1}"#;
    let ends = [-0.0, f64::INFINITY];
    pin(reference::min_max(&ends).unwrap(), json, &[&doubles(&ends), &[0, 1]]);
    let json = r#"{"min":"NaN","max":"NaN","argmin":1,"argmax":1}"#;
    pin(reference::min_max(&[1.0, f64::NAN]).unwrap(), json, &[&doubles(&[f64::NAN; 2]), &[1, 1]]);
}

#[cfg(feature = "half")]
#[test]
fn halves_are_stored_as_f32() {
    let json = r#"{"min":-2.0,"max":1.5,"argmin":1,"argmax":0}"#;
    let bytes: &[&[u8]] = &[&[0, 0, 0, 0xc0], &[0, 0, 0xc0, 0x3f], &[1, 0]];
    pin(reference::min_max(&[1.5, -2.0].map(half::f16::from_f32)).unwrap(), json, bytes);
    pin(reference::min_max(&[1.5, -2.0].map(half::bf16::from_f32)).unwrap(), json, bytes);
}

const SUMMARY: &str =
    r#"{"count":2,"sum":7.0,"mean":3.5,"min":2,"max":5,"population_variance":2.25}"#;
const GROUP: &str = r#"{"count":2,"mean":3.5,"min":2.0,"max":5.0,"population_variance":2.25}"#;

#[test]
fn summaries_keep_their_form() {
    let summary = reference::stats(&[2u8, 5]).unwrap();
    pin(summary, SUMMARY, &[&[2], &doubles(&[7.0, 3.5]), &[2, 5], &doubles(&[2.25])]);
    pin(GroupSummary::from(summary), GROUP, &[&[2], &doubles(&[3.5, 2.0, 5.0, 2.25])]);

    let json =
        r#"{"count":2,"sum":"inf","mean":"inf","min":1.0,"max":"inf","population_variance":"NaN"}"#;
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    pin(
        reference::stats(&[1.0, inf]).unwrap(),
        json,
        &[&[2], &doubles(&[inf, inf, 1.0, inf, nan])],
    );
    let json = r#"{"count":0,"mean":"NaN","min":"NaN","max":"NaN","population_variance":"NaN"}"#;
    pin(GroupSummary::default(), json, &[&[0], &doubles(&[nan; 4])]);
}

fn accumulator_json(start: &str) -> String {
    format!("\"{start:0<560}\"")
}

#[test]
fn exact_sums_keep_their_form() {
    let tiny = f64::from_bits(0xab01);
    let sums: [(&[f64], u8); 6] = [
        (&[], 0),
        (&[-0.0], 1),
        (&[tiny], 3),
        (&[f64::INFINITY], 7),
        (&[f64::NEG_INFINITY], 11),
        (&[f64::NAN], 15),
    ];
    for (values, seen) in sums {
        let [low, high] = if seen == 3 { [0x01, 0xab] } else { [0, 0] };
        let json = accumulator_json(&format!("{seen:02x}00000000000000{low:02x}{high:02x}"));
        let bytes: &[&[u8]] = &[&[0x98, 2], &[seen], &[0; 7], &[low, high], &[0; 270]];
        pin(ExactAccumulator::from_iter(values.iter().copied()), &json, bytes);
    }
}

#[test]
fn what_a_device_finds_opens_again() -> Result<()> {
    fn reopens<T: Serialize + DeserializeOwned + Debug>(value: T) {
        let from_bytes: T = postcard::from_bytes(&postcard::to_allocvec(&value).unwrap()).unwrap();
        assert_eq!(format!("{from_bytes:?}"), format!("{value:?}"));
        serde_json::from_str::<T>(&serde_json::to_string(&value).unwrap()).unwrap();
    }
    let (queue, mut rng) =
        (Queue::builder(&Device::best()?).without_extensions().build()?, Rng::with_seed(1));
    let odd = [0.1, 0.1, 0.10000001, -0.0, 1e-44, f32::MAX, f32::MIN, f32::INFINITY, f32::NAN];
    for _ in 0..300 {
        let kinds = [(); 2].map(|()| rng.choice(odd).unwrap());
        let data = Vec::from_iter((0..rng.usize(1..99)).map(|_| rng.choice(kinds).unwrap()));
        reopens(MinMax::new(&queue)?.run(&data)?);
        reopens(Stats::new(&queue)?.run(&data)?);
        reopens(ExactSum::new(&queue)?.accumulate(&data)?);
        let mut groups = [GroupSummary::default(); 2];
        SegmentedReduce::stats(&queue)?.run(&data, &[0, 0, data.len() as u32], &mut groups)?;
        reopens(groups);
    }
    Ok(())
}

#[test]
fn nonsense_is_refused_by_name() {
    #[track_caller]
    fn refuses<T: DeserializeOwned + Debug>(json: &str, words: &str) {
        let message = serde_json::from_str::<T>(json).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    for (sound, broken, words) in [
        (r#""count":2"#, r#""count":0"#, "at least 1"),
        (r#""min":2"#, r#""min":6"#, "a `min` of 6"),
        (r#""max":5"#, r#""max":256"#, "expected u8"),
        (r#""max":5"#, r#""max":5.5"#, "expected u8"),
        (r#""sum":7.0,"#, "", "missing field `sum`"),
        ("3.5", "9", "`mean` of 9"),
        ("3.5", r#""warm""#, "expected f64"),
        ("2.25", "-1", "negative"),
    ] {
        refuses::<Summary<u8>>(&SUMMARY.replace(sound, broken), words);
    }
    refuses::<GroupSummary>(&GROUP.replace("5.0", r#""NaN""#), "a `max` of NaN");
    refuses::<GroupSummary>(&GROUP.replace("2.25", "-1"), "negative");
    refuses::<Extremes<f32>>(r#"{"min":2,"max":1,"argmin":0,"argmax":1}"#, "a `min` of 2.0");
    refuses::<Extremes<f32>>(r#"{"min":2,"max":1e99,"argmin":0,"argmax":1}"#, "expected f32");
    refuses::<ExactAccumulator>(r#""0300""#, "280 bytes");
    refuses::<ExactAccumulator>(&accumulator_json("é0"), "not hexadecimal");
    for start in ["02", "13", "000000000000000001", "070000000000000001"] {
        refuses::<ExactAccumulator>(&accumulator_json(start), "no sum has");
    }
}
