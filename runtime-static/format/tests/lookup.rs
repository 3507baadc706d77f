//! What must hit, and above all what must not.

use std::collections::BTreeSet;

use clbake_format::bundle::{Build, Bundle, Device, Entry, Header, OpenError, entry_id};
use clbake_format::headers::Mismatch;
use clbake_format::lookup::{Request, find, find_binary};
use clbake_format::miss::{AllOptions, Cause};
use clbake_format::options::Options;
use clbake_format::table::Writer;
use clbake_format::token::Token;
use clbake_format::{Digest, source};

const SOURCE: &str = "kernel void k(global int *p) {\n    *p = N;\n}\n";

fn key(text: &str, options: &str) -> Digest {
    Request::build(text.as_bytes(), options).unwrap().key
}

#[test]
fn the_way_a_source_is_saved_makes_no_difference() {
    let defeater = "\n\n__constant int pyopencl_defeat_cache_0123456789abcdef0123456789abcdef = 0;";
    let same = [
        format!("\u{feff}{SOURCE}"),
        SOURCE.replace('\n', "\r\n"),
        SOURCE.trim_end().to_owned(),
        format!("{SOURCE} \t\n\0\0"),
        format!("{SOURCE}{defeater}"),
        format!("{}{defeater}\0", SOURCE.replace('\n', "\r\n")),
    ];
    for text in same {
        assert_eq!(source::normalise(text.as_bytes()), SOURCE.as_bytes(), "{text:?}");
        assert_eq!(key(&text, ""), key(SOURCE, ""), "{text:?}");
    }
}

#[test]
fn sources_that_may_mean_something_else_have_other_keys() {
    let different = [
        "int a;",
        "\nint a;",
        "int  a;",
        "int a; // b",
        "int\0 a;",
        "#define A \\\r\r\nint a;",
        "#define A \\\r\nint a;",
        "#define A \\\r\n\rint a;",
        "#define A \\\n\rint a;",
        "#define A \\",
        "#define A \\\n__constant int pyopencl_defeat_cache_1 = 0;",
        "int a;\n__constant int pyopencl_defeat_cache_1 = 1;",
        "int a;\n__constant int pyopencl_defeat_cache_1 = 0; int b;",
        "int a; __constant int pyopencl_defeat_cache_1 = 0;",
        "#define A pyopencl_defeat_cache_1",
        "#define A pyopencl_defeat_cache_1\n__constant int pyopencl_defeat_cache_1 = 0;",
    ];
    let keys: BTreeSet<_> = different.iter().map(|text| key(text, "")).collect();
    assert_eq!(keys.len(), different.len());
}

#[test]
fn normalising_twice_changes_nothing_more() {
    let alphabet: [&[u8]; 6] = [b"\r", b"\n", b"\\", b"\0", b"a", b"\xef\xbb\xbf"];
    for number in 0..6usize.pow(6) {
        let text: Vec<u8> =
            (0..6).flat_map(|place| alphabet[number / 6usize.pow(place) % 6]).copied().collect();
        let once = source::normalise(&text);
        assert_eq!(source::normalise(&once), once, "{text:?}");
    }
}

#[test]
fn strings_lose_a_bom_or_a_nul_only_between_lines() {
    assert_eq!(source::next_string(b"int a;\n", b"\xef\xbb\xbfint b;\n\0"), b"int b;\n");
    assert_eq!(source::next_string(b"char s[] = \"", b"\xef\xbb\xbf\";"), b"\xef\xbb\xbf\";");
    assert_eq!(source::next_string(b"", b"in\0"), b"in\0");
}

#[test]
fn options_that_mean_the_same_have_one_key() {
    let same = [
        ("-D N=1", "-DN=1"),
        ("  -DA \t-DB\n", "-DB -DA"),
        ("-w -cl-mad-enable -w -DA", "-DA -cl-mad-enable -w"),
        ("-D \"T=unsigned int\"", "-DT=\"unsigned int\""),
        ("\"-DA=1\"", "-DA=1"),
        ("-I one -DA -Itwo", "-DA"),
        ("-DA=1 -DAB=2 -DA=3", "-DAB=2 -DA=1 -DA=3"),
    ];
    for (first, second) in same {
        assert_eq!(key(SOURCE, first), key(SOURCE, second), "{first}");
    }
}

#[test]
fn options_that_may_mean_something_else_have_other_keys() {
    let different = [
        "",
        "-DA",
        "-DA=",
        "-DA=0",
        "-Da",
        "-DA=a",
        "-DA='a'",
        "-DA=1 -DA=2",
        "-DA=2 -DA=1",
        "-DA=1 -DA(x)=2",
        "-DA(x)=2 -DA=1",
        "-DA=1 -DB",
        "-DA=\"1 -DB\"",
        "-cl-std=CL1.1 -cl-std=CL1.2",
        "-cl-std=CL1.2 -cl-std=CL1.1",
        "-cl-fast-relaxed-math",
        "-cl-single-precision-constant",
        "-Werror",
        "-I -DB -DC",
        "-DB -DC",
    ];
    let keys: BTreeSet<_> = different.iter().map(|options| key(SOURCE, options)).collect();
    assert_eq!(keys.len(), different.len());
    for options in different {
        let canonical = AllOptions(&Options::parse(options).unwrap()).to_string();
        assert_eq!(key(SOURCE, &canonical), key(SOURCE, options), "{options} became {canonical}");
    }
}

#[test]
fn only_opencl_options_are_taken() {
    for options in [
        "-O3",
        "-Xclang -load",
        "@file",
        "-include x",
        "-D",
        "-I",
        "-D1",
        "-DA=\"b",
        "-cl-std=CL9",
        "-create-library",
    ] {
        assert!(Options::parse(options).is_err(), "{options}");
    }
    assert!(Options::parse_link("-create-library -enable-link-options").is_ok());
    assert!(Options::parse_link("-enable-link-options").is_err());
    assert!(Options::parse_link("-DA").is_err());
}

#[test]
fn steps_header_programs_and_link_inputs_are_in_the_key() {
    let (text, one, two) = (SOURCE.as_bytes(), Digest::of(b"1"), Digest::of(b"2"));
    let keys = [
        Request::build(text, "").unwrap().key,
        Request::compile(text, "", &[]).unwrap().key,
        Request::compile(text, "", &[("a.h", b"1")]).unwrap().key,
        Request::compile(text, "", &[("a.h", b"2")]).unwrap().key,
        Request::compile(text, "", &[("b.h", b"1")]).unwrap().key,
        Request::link(&[one], "").unwrap().key,
        Request::link(&[one], "-create-library").unwrap().key,
        Request::link(&[one, two], "").unwrap().key,
    ];
    assert_eq!(BTreeSet::from(keys).len(), keys.len());
}

/// Keys and tokens are stored in users' recordings and binaries.
#[test]
fn keys_and_ids_never_change() {
    let id = entry_id(&key(SOURCE, "-DN=4 -w"), [header("n.h", None, Some("1"))].into_iter());
    assert_eq!(id.to_string(), "8745dbbfda5298f0d7d5976edd8b35b83e68366a4faa990595063f2b2612967b");
}

fn header<'a>(name: &'a str, includer: Option<u32>, text: Option<&str>) -> Header<'a> {
    Header { name, angled: false, includer, digest: text.map(|text| source::digest(text.as_bytes())) }
}

/// A bundle for the device `cpu`, of programs given by source, options and headers.
fn encode(name: &str, programs: &[(&str, &str, &[Header])]) -> Vec<u8> {
    let mut writer = Writer::default();
    let requests: Vec<_> =
        programs.iter().map(|(text, options, _)| Request::build(text.as_bytes(), options).unwrap()).collect();
    let texts: Vec<_> = requests
        .iter()
        .map(|request| (request.options.keyed().to_string(), request.options.includes().to_string()))
        .collect();
    let mut entries = Vec::new();
    for ((request, (options, include_options)), (_, _, headers)) in requests.iter().zip(&texts).zip(programs)
    {
        let Request { source, key, .. } = *request;
        let id = entry_id(&key, headers.iter().copied());
        let (headers, builds) =
            (writer.list(headers), writer.list(&[Build { meaning: id, ..Build::default() }]));
        entries.push(Entry {
            source,
            key,
            id,
            name: "k.cl",
            options,
            include_options,
            headers,
            builds,
            ..Entry::default()
        });
    }
    entries.sort_by_key(|entry| entry.source);
    let (devices, entries) =
        (writer.list(&[Device { name: "cpu", ..Device::default() }]), writer.list(&entries));
    Bundle { name, devices, entries, ..Bundle::default() }.finish(writer).unwrap()
}

fn look_up<'a>(bundles: &[&'a [u8]], options: &str, files: &[(&str, &str)]) -> Result<Digest, Cause<'a>> {
    let request = Request::build(SOURCE.as_bytes(), options).unwrap();
    let mut read = |path: &str| files.iter().find(|file| file.0 == path).map(|file| file.1.into());
    let bundles = bundles.iter().map(|bytes| Bundle::open(bytes).unwrap());
    find(bundles, "cpu", &request, &mut read).map(|found| found.entry.id).map_err(|miss| miss.cause)
}

#[test]
fn each_of_many_programs_is_found() {
    let texts: Vec<_> =
        (0..1000).map(|number| (format!("int a{};", number / 2), format!("-DN={number}"))).collect();
    let bytes = encode(
        "many",
        &texts.iter().map(|(text, options)| (&text[..], &options[..], &[][..])).collect::<Vec<_>>(),
    );
    let bundles = [Bundle::open(&bytes).unwrap()].into_iter();
    for (text, options) in &texts {
        let request = Request::build(text.as_bytes(), options).unwrap();
        let found =
            find(bundles.clone(), "cpu", &request, &mut |_| panic!("no file is needed")).ok().unwrap();
        assert_eq!(found.entry.options, options);
        let token = Token::decode(&Token::of(&found.entry).encode()).unwrap();
        assert_eq!(find_binary(bundles.clone(), "cpu", &token).unwrap().entry.options, options);
    }
    assert_eq!(look_up(&[&bytes], "", &[]), Err(Cause::UnknownSource));
}

#[test]
fn headers_are_checked_where_a_compiler_would_find_them() {
    let headers = [
        header("sub/a.h", None, Some("a")),
        header("b.h", Some(0), Some("b")),
        header("probe.h", None, None),
    ];
    let bytes = encode("one", &[(SOURCE, "-I inc", &headers)]);
    let miss = |options, files| look_up(&[&bytes], options, files).err();
    let differs = |name| Some(Cause::Header(Mismatch::Differs(name)));

    assert_eq!(miss("-Iinc", &[]), None);
    assert_eq!(miss("-I other", &[("other/sub/a.h", "a\r\n"), ("other/sub/b.h", "b")]), None);
    assert_eq!(
        miss("-I other", &[("other/sub/a.h", "a")]),
        Some(Cause::Header(Mismatch::OtherFolders("b.h")))
    );
    assert_eq!(
        miss("-I inc", &[("inc/sub/a.h", "a"), ("inc/sub/b.h", "B"), ("inc/b.h", "b")]),
        differs("b.h")
    );
    assert_eq!(miss("-I inc", &[("sub/a.h", "A"), ("inc/sub/a.h", "a")]), differs("sub/a.h"));
    assert_eq!(miss("-I inc", &[("inc/probe.h", "")]), differs("probe.h"));
    assert_eq!(miss("-I inc -DX", &[]), Some(Cause::OtherOptions));
}

#[test]
fn versions_of_a_header_are_told_apart_or_miss() {
    let (one, two) = ([header("n.h", None, Some("1"))], [header("n.h", None, Some("2"))]);
    let (first, second) = (encode("first", &[(SOURCE, "", &one)]), encode("second", &[(SOURCE, "", &two)]));
    let both = [&first[..], &second];
    assert_eq!(look_up(&both, "", &[("n.h", "2")]), Ok(entry_id(&key(SOURCE, ""), two.into_iter())));
    assert_eq!(look_up(&both, "", &[]), Err(Cause::Disagreement("first", "second")));
    assert!(look_up(&[&first, &encode("copy", &[(SOURCE, "", &one)])], "", &[]).is_ok());
}

#[test]
fn damage_is_noticed_and_never_causes_a_panic() {
    let bytes = encode("one", &[(SOURCE, "-DN=1", &[header("n.h", None, Some("1"))])]);
    let request = Request::build(SOURCE.as_bytes(), "-DN=1").unwrap();
    for at in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1;
        assert!(Bundle::open(&damaged).is_err(), "byte {at}");
        assert!(Bundle::open(&bytes[..at]).is_err(), "cut at {at}");
        let _ = find([Bundle::open_unchecked(&bytes[..at])].into_iter(), "cpu", &request, &mut |_| None);
    }
    let mut newer = bytes.clone();
    newer[16] = 2;
    assert_eq!(Bundle::open(&newer).err(), Some(OpenError::OtherVersion(2)));

    let bundle = Bundle::open(&bytes).unwrap();
    let binary = Token::of(&bundle.entries.get(0).unwrap()).encode();
    for at in 0..binary.len() {
        let mut damaged = binary;
        damaged[at] ^= 1;
        assert!(
            Token::decode(&damaged)
                .and_then(|token| find_binary([bundle].into_iter(), "cpu", &token))
                .is_none()
        );
        assert_eq!(Token::decode(&binary[..at]), None);
    }
}
