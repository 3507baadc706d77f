//! The FPGA overlay's RTL against this machine, on generated kernels and on the benchmark's.

use std::path::Path;
use std::process::Command;

use clbake_e2e::{Run, Sandbox, clbake_path, repository, shared_cache};
use clbake_harness::{Baker, Case, Outcomes, Repeat, host_device, load_suite};

const DIFFERENTIAL: &str = env!("CARGO_BIN_EXE_clbake-differential");

#[test]
fn generated_kernels_agree_with_the_cpu() {
    let mut command = Command::new(DIFFERENTIAL);
    // Half of these seeds have portable arithmetic, and half native.
    command.args(["--seed", "34", "--count", "12", "--device", "overlay", "--clbake"]).arg(clbake_path());
    command.arg("--build").arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join("overlay"));
    command.args(["--", "--cache-dir"]).arg(shared_cache()).succeeds();
}

/// The benchmark's cases that `overlay-sizes.txt` names, at the sizes that it gives.
fn small_cases() -> Vec<Case> {
    let suite = load_suite(&repository().join("tests/bench/suite")).unwrap();
    let shrink = |line: &str| {
        let mut words = line.split(' ');
        let name = words.next().unwrap();
        let mut case =
            suite.iter().find(|case| case.name == name).unwrap_or_else(|| panic!("no case `{name}`")).clone();
        for (size, value) in words.map(|word| word.split_once('=').unwrap()) {
            *case.sizes.get_mut(size).unwrap_or_else(|| panic!("`{name}` has no `{size}`")) =
                value.parse().unwrap();
        }
        case
    };
    include_str!("overlay-sizes.txt").lines().filter(|line| !line.starts_with('#')).map(shrink).collect()
}

fn assert_agree(port: &str, cases: &[Case]) {
    let sandbox = Sandbox::new();
    let baker =
        Baker::new(Some(clbake_path())).unwrap().with(["--cache-dir", shared_cache().to_str().unwrap()]);
    let [on_cpu, on_rtl] = ["cpu", "rtl"].map(|name| Outcomes::in_folder(&sandbox.path(name)).unwrap());
    let cpu = baker
        .with(["--device", host_device(), "--gang-width=1"])
        .build(cases, &sandbox.path("cpu-out"))
        .unwrap();
    cpu.with_worker(DIFFERENTIAL.as_ref()).run(cases, Repeat::default(), &on_cpu).unwrap();
    baker.build_for_overlay(port, cases, &sandbox.path("rtl-out")).unwrap().run(cases, &on_rtl).unwrap();
    let judge = |case: &Case| {
        let problem = match (on_rtl.get(case), on_cpu.get(case)) {
            (_, Ok(expected)) if !expected.wrote => Some("it writes nothing at this size".to_owned()),
            (Ok(found), Ok(expected)) => case.tolerance.difference(&found.outputs, &expected.outputs),
            (Err(why), _) | (_, Err(why)) => Some(why),
        };
        problem.map(|problem| format!("{}: {problem}", case.name))
    };
    assert_eq!(cases.iter().filter_map(judge).collect::<Vec<_>>(), [""; 0]);
    println!("{} benchmark kernels agree through {port}", cases.len());
}

fn named(names: &[&str]) -> Vec<Case> {
    let cases: Vec<_> =
        small_cases().into_iter().filter(|case| names.contains(&case.name.as_str())).collect();
    assert_eq!(cases.len(), names.len());
    cases
}

#[test]
fn some_benchmark_kernels_agree_with_the_cpu() {
    assert_agree("uio", &named(&["gemm-tiled", "black-scholes", "scatter-add", "sobel"]));
}

#[test]
#[ignore = "takes minutes; `make test-fpga` runs it"]
fn every_benchmark_kernel_that_fits_agrees_with_the_cpu() {
    assert_agree("uio", &small_cases());
}

#[test]
#[ignore = "`make test-fpga` runs it"]
fn a_few_agree_through_the_uart() {
    assert_agree("serial", &named(&["saxpy", "reduce", "histogram-global", "mandelbrot", "philox"]));
}
