//! A case that goes wrong costs that case and no other.

use std::fs;
use std::path::Path;

use clbake_harness::{Baker, Outcomes, Repeat, load_suite};

const KERNELS: [(&str, &str); 5] = [
    ("refused", "out[0] = nonsense;"),
    ("overrun", "out[get_global_id(0) + 1] = 1;"),
    ("underrun", "out[(long)get_global_id(0) - 1] = 1;"),
    ("idle", ""),
    ("sound", "out[get_global_id(0)] = 10 * get_global_id(0);"),
];

#[test]
fn each_failure_is_reported_and_the_rest_run() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("a suite with failures");
    fs::create_dir_all(&folder).unwrap();
    let mut suite = String::new();
    for (name, body) in KERNELS {
        fs::write(
            folder.join(format!("{name}.cl")),
            format!("kernel void {name}(global int *out) {{ {body} }}"),
        )
        .unwrap();
        suite += &format!(
            "[[case]]\nname = '{name}'\nglobal = [3]\nargs = ['out int[3]']\nmemory = 'guard-after'\n"
        );
    }
    fs::write(folder.join("suite.toml"), suite).unwrap();

    let worker = Path::new(env!("CARGO_BIN_EXE_clbake-bench"));
    let cases = load_suite(&folder).unwrap();
    let baker = Baker::new(Some(&worker.with_file_name("clbake"))).unwrap();
    let mut baked = baker.bake(&cases, &folder.join("build/out")).unwrap();
    baked.runtime = baked.runtime.with_worker(worker);
    let outcomes = Outcomes::in_folder(&folder.join("build/outcomes")).unwrap();
    baked.run(Repeat::default(), &outcomes).unwrap();

    for (case, cause) in cases.iter().zip(["nonsense", "SIGSEGV", "wrote outside argument 0"]) {
        let why = outcomes.get(case).unwrap_err();
        assert!(why.contains(cause), "{}: {why}", case.name);
    }
    assert!(!outcomes.get(&cases[3]).unwrap().wrote);
    assert!(outcomes.get(&cases[4]).unwrap().outputs[0].values().eq([0.0, 10.0, 20.0]));
}
