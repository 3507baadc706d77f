//! Every release must open the files in `tests/samples`, which earlier ones wrote.

use std::fs;

use clbake_e2e::{Run, assert_contains, repository};
use serde_json::Value;

use crate::{app, bake_and_link, sandbox};

/// Keys may be added, and nothing else may change.
fn assert_still_holds(old: &Value, new: &Value) {
    match (old, new) {
        (Value::Object(old), _) => old.iter().for_each(|(key, old)| assert_still_holds(old, &new[key])),
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_still_holds(old, new));
        }
        _ => assert_eq!(old, new, "until the first release, `make samples` makes them anew"),
    }
}

#[test]
fn every_sample_still_opens() {
    let folders: Vec<_> =
        fs::read_dir(repository().join("tests/samples")).unwrap().map(Result::unwrap).collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let sandbox = sandbox();
        sandbox.command("cp").arg("-rT").arg(folder.path()).arg(".").succeeds();
        let described: Value = serde_json::from_slice(&sandbox.read("inspect.json")).unwrap();
        assert_still_holds(&described["bundles"], &sandbox.inspect("libkernels.a"));
        let verified = sandbox.clbake(&["verify", "libkernels.a", "--manifest", "clbake.toml"]).succeeds();
        assert_contains(&verified.stdout, &["is intact", "was built from these sources"]);

        bake_and_link(&sandbox, &["--device", "device.toml"]);
        let actions =
            "device|binary|program.bin|run|build|k.cl|-DM=2|run|header|n.h|n.h|compile|k.cl|-DM=3|link||run";
        assert_eq!(app(&sandbox, &actions.split('|').collect::<Vec<_>>()), "sample 64\n6\n12\n18\n");
    }
}
