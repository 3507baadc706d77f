//! What must hold of each parser, whatever its input. `libfuzzer/` searches for inputs that break
//! these, and the tests here try seeded changes to valid ones.

#[path = "../../../runtime-static/src/drivers/board/frames.rs"]
mod frames;
#[cfg(test)]
mod seeded;

use std::fs;
use std::path::{Path, PathBuf};

use clbake_format::bundle::{Bundle, MAGIC};
use clbake_format::lookup::{Request, find, find_binary};
use clbake_format::options::Options;
use clbake_format::spirv::Module;
use clbake_format::token::Token;
use clbake_format::{Digest, recording, source};

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../samples/1").join(name)
}

/// Valid inputs, from which a search starts.
pub fn seeds(target: &str) -> Vec<Vec<u8>> {
    let files_in = |folder| {
        let mut paths: Vec<_> =
            fs::read_dir(sample(folder)).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths.iter().map(|path| fs::read(path).unwrap()).collect()
    };
    match target {
        "bundle" => {
            let archive = fs::read(sample("libkernels.a")).unwrap();
            let tables = &archive[archive.windows(MAGIC.len()).position(|bytes| bytes == MAGIC).unwrap()..];
            vec![tables[..u32::from_le_bytes(*tables[20..].first_chunk().unwrap()) as usize].to_vec()]
        }
        "token" => vec![fs::read(sample("program.bin")).unwrap()],
        "options" => {
            vec![br#"-D A -DB="x y" -I "a b" -Ic -DA=2 -w -cl-std=CL3.0 -DF(x)='x' -cl-mad-enable"#.into()]
        }
        "source" => vec![
            b"\xef\xbb\xbf#include \"n.h\"\r\nint a; \\\r\n\n__constant int pyopencl_defeat_cache_1f = 0;\0"
                .into(),
        ],
        "spirv" => vec![
            [0x0723_0203, 0x1_0000, 0, 9, 0, 0x4_0047, 1, 1, 7, 0x4_0015, 2, 32, 0, 0x4_0032, 2, 1, 5]
                .into_iter()
                .flat_map(u32::to_le_bytes)
                .collect(),
        ],
        "recording" => files_in("recording/programs"),
        "frames" => vec![frames::encode((0..16).map(|byte| byte * 16 + 0xb)).bytes().to_vec()],
        _ => panic!("there is no target `{target}`"),
    }
}

/// Tables of any content, given a valid checksum, can be listed and searched.
pub fn bundle(data: &[u8]) {
    _ = Bundle::open(data);
    let body = data.get(56..).unwrap_or_default();
    let length = (56 + body.len() as u32).to_le_bytes();
    let bytes = [&MAGIC[..], &1_u32.to_le_bytes(), &length, &Digest::of(body).0, body].concat();
    let bundle = Bundle::open(&bytes).unwrap();
    assert!(bundle.entries.len() <= bytes.len() && bundle.inputs.len() <= bytes.len());
    let device = bundle.devices.get(0).unwrap_or_default().name;
    for entry in bundle.entries.iter().take(8) {
        for kernel in entry.builds.iter().take(4).flat_map(|build| build.kernels.iter().take(4)) {
            let names = kernel.args.iter().take(4).map(|arg| arg.name.len());
            let images = kernel.code.iter().take(4).map(|code| code.image.len());
            assert!(names.chain(images).all(|length| length <= bytes.len()));
        }
        if let Some(found) = find_binary([bundle].into_iter(), device, &Token::of(&entry)) {
            assert_eq!(found.entry.id, entry.id);
        }
        let request =
            Request { source: entry.source, key: entry.key, ..Request::build(b"", "-I a").unwrap() };
        match find([bundle].into_iter(), device, &request, &mut |path| (path.len() % 2 == 0).then(Vec::new)) {
            Ok(found) => assert_eq!(found.entry.key, request.key),
            Err(miss) => assert!(!miss.to_string().is_empty()),
        }
    }
}

/// A binary has one spelling.
pub fn token(data: &[u8]) {
    if let Some(token) = Token::decode(data) {
        assert_eq!(token.encode(), data);
    }
}

/// The canonical text of options means what they meant, and is its own canonical text.
pub fn options(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    _ = Options::parse_link(&text).map_err(|error| error.to_string());
    let Ok(options) = Options::parse(&text).map_err(|error| error.to_string()) else { return };
    let (keyed, includes) = (options.keyed().to_string(), options.includes().to_string());
    let canonical = format!("{includes} {keyed}");
    let again = Options::parse(&canonical).unwrap();
    assert!(again.keyed().is(&keyed) && again.includes().is(&includes), "{text:?} and {canonical:?}");
}

/// Normalising ends after one round.
pub fn source(data: &[u8]) {
    let normalised = source::normalise(data);
    assert_eq!(Digest::of(&normalised), source::digest(data));
    assert_eq!(source::normalise(&normalised), normalised);
}

/// A SPIR-V module survives its text form, and any of its constants can be set.
pub fn spirv(data: &[u8]) {
    _ = Module::from_text(data);
    let Some(mut module) = Module::read(data).unwrap() else { return };
    module.specialise(7, 3);
    let text = module.text().unwrap();
    assert_eq!(Module::from_text(&text).unwrap().text().unwrap(), text);
}

/// Any program file is read or refused, and what the runtime records comes back under the same key.
pub fn recording(data: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let programs = folder.path().join(recording::PROGRAMS);
    fs::create_dir(&programs).unwrap();
    fs::write(programs.join("any.toml"), data).unwrap();
    let sources = folder.path().join(recording::SOURCES);
    std::os::unix::fs::symlink(sample("recording/sources"), &sources).unwrap();
    _ = clbake::recorded_keys(folder.path());

    fs::remove_file(programs.join("any.toml")).unwrap();
    fs::remove_file(&sources).unwrap();
    fs::create_dir(&sources).unwrap();
    let text = String::from_utf8_lossy(data).replace('"', "");
    let (options, header_programs) = (format!("-DA=\"{text}\""), [(&text[..], data)]);
    let request = Request::compile(data, &options, &header_programs).unwrap();
    for (path, bytes) in recording::Program::missed(&request, &mut |_| None).files() {
        fs::write(folder.path().join(path), bytes).unwrap();
    }
    assert_eq!(clbake::recorded_keys(folder.path()).unwrap(), [request.key]);
}

/// Noise on a serial line never hides the frame after it.
pub fn frames(data: &[u8]) {
    let sent: Vec<_> =
        data.as_chunks().0.iter().take(frames::MOST_WORDS).map(|word| u32::from_le_bytes(*word)).collect();
    let header = [Digest::of(data).0[0].into(), !0];
    let line = frames::encode(header.iter().chain(&sent).flat_map(|word| word.to_le_bytes()));
    let (mut receiver, mut received) = (frames::Receiver::new(), vec![0; sent.len()]);
    receiver.take(data, header, &mut received);
    assert!(receiver.take(line.bytes(), header, &mut received));
    assert_eq!(received, sent);
}
