//! The Rust firmware example, built twice from clean. Each build compiles clbake again.

use clbake_e2e::firmware::{self, CleanRoom, number, value};
use clbake_e2e::{Run, Sandbox, repository};

fn built() -> CleanRoom {
    let room = CleanRoom::with_examples();
    // Both copies take clbake from one place, as they would from a registry.
    let manifest = "examples/embassy/Cargo.toml";
    let text = String::from_utf8(room.0.read(manifest)).unwrap();
    room.0.write(manifest, text.replace("../../..", &repository().display().to_string()));
    room.make("embassy").succeeds();
    room
}

#[test]
fn it_matches_x86_keeps_ticking_and_rebuilds_bit_for_bit() {
    let expected = firmware::run(&Sandbox::new(), "sensor-filter", "linux");
    let first = built();
    let output = first.make("embassy").arg("run").succeeds().stdout;
    println!("{output}");
    assert_eq!(value(&output, "result"), value(&expected, "result"));
    assert!(number(&output, "ticks during the launch") >= 10);
    assert_eq!(first.0.inspect("examples/embassy/image.bin")[0]["hash"], value(&output, "bundle"));

    let second = built();
    for image in ["embassy/image.bin", "embassy/target/thumbv7em-none-eabihf/release/sensor-filter"] {
        assert_eq!(first.sha256(image), second.sha256(image));
    }
}
