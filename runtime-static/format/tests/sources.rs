//! The bundler builds the runtime from the list of files, so it must be whole.

#![cfg(feature = "sources")]

#[test]
fn every_source_file_is_listed() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap();
    let mut present: Vec<_> =
        folder.map(|entry| format!("src/{}", entry.unwrap().file_name().display())).collect();
    present.sort();
    assert_eq!(present, clbake_format::FILES.iter().map(|(path, _)| *path).collect::<Vec<_>>());
}
