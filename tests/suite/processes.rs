//! What depends on a process's environment. Each test runs itself again as a child.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use clprims::*;

use crate::support::*;

pub const ROLE: &str = "CLPRIMS_TEST_ROLE";

/// In a child, the role that its parent gave it.
pub fn role() -> Option<String> {
    std::env::var(ROLE).ok()
}

/// A process that runs one test in `role`.
pub fn child(test: &str, role: &str) -> Command {
    let path = if test.contains("::") { test.into() } else { format!("processes::{test}") };
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", &path, "--include-ignored", "--nocapture"]).env(ROLE, role);
    command
}

#[track_caller]
pub fn run_child(test: &str, role: &str, variables: &[(&str, &dyn AsRef<OsStr>)]) {
    let variables = variables.iter().map(|(name, value)| (name, value.as_ref()));
    assert_passed(child(test, role).envs(variables).output().unwrap(), role);
}

/// Whether this process is `test`'s alone. If not, runs `test` in one that is.
#[track_caller]
pub fn has_own_process(test: &str, variables: &[(&str, &dyn AsRef<OsStr>)]) -> bool {
    let is_child = role().is_some();
    if !is_child {
        run_child(test, "child", variables);
    }
    is_child
}

#[track_caller]
pub fn assert_passed(Output { status, stdout, stderr }: Output, role: &str) {
    let printed = String::from_utf8_lossy(&stdout) + String::from_utf8_lossy(&stderr);
    assert!(status.success() && printed.contains("1 passed"), "{role}, {status}: {printed}");
}

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

pub fn is_on_pocl() -> bool {
    let device = Device::best().unwrap();
    device.kind() == DeviceKind::Cpu && device.info().platform == "Portable Computing Language"
}

#[test]
fn no_platform_is_an_error_that_says_what_to_install() {
    if role().is_some() {
        assert!(matches!(Device::all(), Err(Error::NoDevice)));
        return assert_error(Queue::best(), NoDevice, &["install"]);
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
        Some("bad family") => {
            assert_error(Queue::best(), InvalidArgument, &["CLPRIMS_FAMILY", "`amd`", "`gpu`"])
        }
        Some("bad device") => assert_error(Queue::best(), NoDevice, &["CLPRIMS_DEVICE=7:7"]),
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
    let two = "pthread pthread";
    if !has_own_process("a_buffer_of_another_device_is_refused", &[("POCL_DEVICES", &two)]) {
        return Ok(());
    }
    let devices = Device::all()?;
    let (ours, theirs) = (Queue::new(&devices[0])?, Queue::new(&devices[1])?);
    let mut foreign = theirs.upload(&[1u32, 2])?;
    let names = [devices[0].to_string(), devices[1].to_string()];
    assert_error(Reduce::sum(&ours)?.run(&foreign), WrongDevice, &[&names[0], &names[1]]);
    assert_error(ours.fill(&mut foreign, 0), WrongDevice, &[]);
    let table = Reduce::new(&ours, Op::<u32>::sum().map("t(x)"))?.with("t", &foreign);
    assert_error(table.run(&[0u8]), WrongDevice, &[]);
    assert_eq!(foreign.to_vec()?, [1, 2]);
    Ok(())
}

#[test]
fn a_saved_binary_loads_without_compiling() -> Result<()> {
    let plan = |queue| Ok(Scan::<u32>::sum(queue)?.strategy(ScanStrategy::BlockAddition));
    // A call on groups builds programs for its steps.
    let total = |plan: &Scan<u32>| {
        let mut sums = [0; 2];
        plan.inclusive_each(&[1, 2], &Groups::segments(&[0, 2]), &mut sums).map(|()| sums[1])
    };
    let queue = Queue::best()?;
    if let Some(path) = role() {
        if path == "nothing" {
            assert_error(
                plan(&queue).and_then(|scan| scan.prepare()),
                ErrorKind::Build,
                &["did not build"],
            );
            return Ok(());
        }
        queue.load_binary(&fs::read(path).unwrap())?;
        assert_eq!(plan(&queue)?.exclusive_in_place_with_total(&mut [1, 2])?, 3);
        assert_eq!(total(&plan(&queue)?)?, 3);
        return Ok(());
    }
    let (folder, cache) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let used = plan(&queue)?;
    total(&used)?;
    let (path, saved) = (folder.path().join("scan.bin"), used.binary()?);
    fs::write(&path, &saved).unwrap();
    // PoCL can then compile no source, and other drivers cache whatever they compile.
    let variables: &[(&str, &dyn AsRef<OsStr>)] =
        &[("POCL_EXTRA_BUILD_FLAGS", &"-Dvoid=@"), ("CLPRIMS_CACHE", &cache.path())];
    let child = |role| run_child("a_saved_binary_loads_without_compiling", role, variables);
    child(path.to_str().unwrap());
    assert!(files_in(cache.path()).is_empty());
    if is_on_pocl() {
        child("nothing");
    }

    assert_error(queue.load_binary(&saved[..saved.len() - 1]), InvalidBinary, &["damaged"]);
    assert_error(
        queue.load_binary(b"some other file"),
        InvalidBinary,
        &["not one that clprims saved"],
    );
    let other = Queue::builder(queue.device()).compiler_options("-cl-mad-enable").build()?;
    assert_error(other.load_binary(&saved), InvalidBinary, &["-cl-mad-enable"]);
    Ok(())
}

#[test]
#[cfg(feature = "tracing")]
fn spans_tell_of_builds_cache_hits_and_launches() -> Result<()> {
    use std::sync::{Arc, Mutex};
    use tracing::span::{Attributes, Id, Record};

    /// Each span as its name and fields.
    struct Spans(Arc<Mutex<Vec<String>>>);
    impl tracing::Subscriber for Spans {
        fn enabled(&self, about: &tracing::Metadata) -> bool {
            about.target() == "clprims"
        }
        fn new_span(&self, span: &Attributes) -> Id {
            let mut line = span.metadata().name().to_string();
            span.record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
                line += &format!(" {field}={value:?}").replace('"', "");
            });
            self.0.lock().unwrap().push(line);
            Id::from_u64(1)
        }
        fn record(&self, _: &Id, _: &Record) {}
        fn record_follows_from(&self, _: &Id, _: &Id) {}
        fn event(&self, _: &tracing::Event) {}
        fn enter(&self, _: &Id) {}
        fn exit(&self, _: &Id) {}
    }

    let Some(first) = role() else {
        let cache = tempfile::tempdir().unwrap();
        for first in ["build primitive=Reduce family=gpu", "cache_hit primitive=Reduce cache=disk"]
        {
            let test = "spans_tell_of_builds_cache_hits_and_launches";
            run_child(test, first, &[("CLPRIMS_CACHE", &cache.path())]);
        }
        return Ok(());
    };
    let (queue, seen) = (queue(Family::Gpu), Arc::new(Mutex::new(Vec::new())));
    tracing::subscriber::set_global_default(Spans(Arc::clone(&seen))).unwrap();
    // On PoCL, only a binary that is asked for reaches the disk.
    Reduce::<u32, u64>::sum(&queue)?.binary()?;
    Reduce::sum(&queue)?.run(&[1u32, 2])?;
    let own = Kernel::builder(&queue).work_group_size(2).build("kernel void own() {}", "own")?;
    // SAFETY: the kernel does nothing.
    unsafe { own.launch(6, ())? };
    let mut seen = std::mem::take(&mut *seen.lock().unwrap());
    // Some drivers need a second try for a kernel without arguments.
    seen.dedup();
    let expected = [
        &first,
        "cache_hit primitive=Reduce cache=memory",
        "launch kernel=reduce_to_partials family=gpu",
        "launch kernel=reduce_partials family=gpu",
        "build primitive=Kernel",
        "launch kernel=own family=gpu work_items=6 work_group_size=2",
    ];
    let agree = seen.iter().zip(expected).all(|(span, start)| span.starts_with(start));
    assert!(agree && seen.len() == expected.len(), "{seen:#?}");
    Ok(())
}

#[test]
fn a_prepared_plan_builds_nothing_more_whatever_its_route() -> Result<()> {
    let Some(kept) = role() else {
        let kept = tempfile::tempdir().unwrap();
        let test = "a_prepared_plan_builds_nothing_more_whatever_its_route";
        run_child(test, kept.path().to_str().unwrap(), &[("CLPRIMS_KEEP_SOURCES", &kept.path())]);
        return Ok(());
    };
    let (plan, sources) =
        (Quantiles::new(&Queue::best()?)?, || fs::read_dir(&kept).unwrap().count());
    assert_eq!(sources(), 0);
    plan.prepare()?;
    let prepared = sources();
    for (len, fractions) in [(9, 1), (200_000, 1), (200_000, 40)] {
        assert_eq!(plan.run(vec![7u8; len], &vec![0.5; fractions])?, vec![7.0; fractions]);
    }
    assert!(prepared > 0 && sources() == prepared, "{prepared}, then {}", sources());
    Ok(())
}
