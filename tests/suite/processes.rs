//! What depends on a process's environment. Each test runs itself again as a child.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use clprims::*;

use crate::support::*;

const ROLE: &str = "CLPRIMS_TEST_ROLE";

/// In a child, the role that its parent gave it.
pub fn role() -> Option<String> {
    std::env::var(ROLE).ok()
}

#[track_caller]
pub fn run_child(test: &str, role: &str, variables: &[(&str, &dyn AsRef<OsStr>)]) {
    let path = if test.contains("::") { test.into() } else { format!("processes::{test}") };
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", &path])
        .env(ROLE, role)
        .envs(variables.iter().map(|(name, value)| (name, value.as_ref())))
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && printed.contains("1 passed"), "{role}: {printed}");
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn no_platform_is_an_error_that_says_what_to_install() {
    if role().is_some() {
        assert!(matches!(Device::all(), Err(Error::NoDevice)));
        return assert_error(Queue::best(), &["no OpenCL device", "install"]);
    }
    let empty = tempfile::tempdir().unwrap();
    let variables: &[(&str, &dyn AsRef<OsStr>)] =
        &[("OCL_ICD_VENDORS", &empty.path()), ("OCL_ICD_FILENAMES", &"")];
    run_child("no_platform_is_an_error_that_says_what_to_install", "child", variables);
}

#[test]
fn variables_choose_the_device_and_the_family() {
    let child = |role, name, value: &str| {
        run_child("variables_choose_the_device_and_the_family", role, &[(name, &value)]);
    };
    match role().as_deref() {
        Some("gpu") => assert_eq!(Queue::best().unwrap().family(), Family::Gpu),
        Some("bad family") => assert_error(Queue::best(), &["CLPRIMS_FAMILY", "`amd`", "`gpu`"]),
        Some("bad device") => assert_error(Queue::best(), &["CLPRIMS_DEVICE=7:7"]),
        Some(name) => assert_eq!(Device::best().unwrap().name(), name),
        None => {
            child("gpu", "CLPRIMS_FAMILY", "GPU");
            child("bad family", "CLPRIMS_FAMILY", "amd");
            child("bad device", "CLPRIMS_DEVICE", "7:7");
            let last = Device::all().unwrap().pop().unwrap();
            let info = last.info();
            let indices = format!("{}:{}", info.platform_index, info.device_index);
            child(last.name(), "CLPRIMS_DEVICE", &indices);
            child(last.name(), "CLPRIMS_DEVICE", &last.name()[1..]);
        }
    }
}

#[test]
fn a_buffer_of_another_device_is_refused() -> Result<()> {
    if role().is_none() {
        let two = "pthread pthread";
        run_child("a_buffer_of_another_device_is_refused", "child", &[("POCL_DEVICES", &two)]);
        return Ok(());
    }
    let devices = Device::all()?;
    let (ours, theirs) = (Queue::new(&devices[0])?, Queue::new(&devices[1])?);
    let mut foreign = theirs.upload(&[1u32, 2])?;
    let names = [devices[0].to_string(), devices[1].to_string()];
    assert_error(Reduce::sum(&ours)?.run(&foreign), &["another device", &names[0], &names[1]]);
    assert_error(ours.fill(&mut foreign, 0), &["another device"]);
    let table = Reduce::new(&ours, Op::<u32>::sum().map("t(x)"))?.with("t", &foreign);
    assert_error(table.run(&[0u8]), &["another device"]);
    assert_eq!(foreign.to_vec()?, [1, 2]);
    Ok(())
}

#[test]
fn the_disk_cache_is_reused_and_mends_itself() -> Result<()> {
    if role().is_some() {
        assert_eq!(Reduce::sum(&Queue::best()?)?.run(&[1u32, 2])?, 3);
        return Ok(());
    }
    let folder = tempfile::tempdir().unwrap();
    let run = |cache: &dyn AsRef<OsStr>| {
        let variables = [("CLPRIMS_CACHE", cache), ("XDG_CACHE_HOME", &folder.path())];
        run_child("the_disk_cache_is_reused_and_mends_itself", "child", &variables);
    };
    let cache = folder.path().join("clprims");
    run(&"off");
    assert!(!cache.exists());
    run(&"");
    let [entry] = &files_in(&cache)[..] else { panic!("expected one entry") };
    let written = || fs::metadata(entry).unwrap().modified().unwrap();
    let (first_written, whole) = (written(), fs::read(entry).unwrap());
    run(&cache);
    assert_eq!(written(), first_written);

    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&whole[..whole.len() / 2], &flipped, &[]] {
        fs::write(entry, damaged).unwrap();
        run(&cache);
        Queue::best()?.load_binary(&fs::read(entry).unwrap())?;
    }
    // A cache that cannot be written costs only time.
    run(&entry.join("not a folder"));
    Ok(())
}

#[test]
fn a_saved_binary_loads_without_compiling() -> Result<()> {
    let plan = |queue| Ok(Scan::<u32>::sum(queue)?.strategy(ScanStrategy::BlockAddition));
    let queue = Queue::best()?;
    if let Some(path) = role() {
        queue.load_binary(&fs::read(path).unwrap())?;
        assert_eq!(plan(&queue)?.exclusive_in_place_with_total(&mut [1, 2])?, 3);
        return Ok(());
    }
    let (folder, cache) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (path, saved) = (folder.path().join("scan.bin"), plan(&queue)?.binary()?);
    fs::write(&path, &saved).unwrap();
    let variables: &[(&str, &dyn AsRef<OsStr>)] = &[("CLPRIMS_CACHE", &cache.path())];
    run_child("a_saved_binary_loads_without_compiling", path.to_str().unwrap(), variables);
    assert!(files_in(cache.path()).is_empty(), "whatever is compiled is also cached");

    assert_error(queue.load_binary(&saved[..saved.len() - 1]), &["damaged"]);
    assert_error(queue.load_binary(b"some other file"), &["not one that clprims saved"]);
    let other = Queue::builder(queue.device()).compiler_options("-cl-mad-enable").build()?;
    assert_error(other.load_binary(&saved), &["-cl-mad-enable"]);
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn memory_stays_flat() -> Result<()> {
    if role().is_none() {
        run_child("memory_stays_flat", "child", &[]);
        return Ok(());
    }
    let resident_pages = || -> usize {
        fs::read_to_string("/proc/self/statm").unwrap().split(' ').nth(1).unwrap().parse().unwrap()
    };
    let data = vec![1u32; 1 << 14];
    for family in FAMILIES {
        let work = |queues: usize, calls: usize| -> Result<()> {
            for _ in 0..queues {
                let plan = Reduce::sum(&queue(family))?;
                for _ in 0..calls {
                    assert_eq!(plan.run(&data)?, 1 << 14);
                }
            }
            Ok(())
        };
        work(20, 20)?;
        let before = resident_pages();
        work(200, 1)?;
        work(1, 10_000)?;
        // Leaking just the upload would take 16 pages a call.
        assert!(resident_pages() < before + 1000, "{before} to {}", resident_pages());
    }
    Ok(())
}
