//! Generated kernels on the bare-metal targets under QEMU, against width 1 on this machine.
//!
//! `BARE_METAL_SEEDS=FIRST..END` chooses other seeds.

use clbake_differential::{Arithmetic, Kernel};
use clbake_e2e::{Sandbox, firmware, repository};
use clbake_harness::{Argument, Case, Output, Tolerance};

/// Their code and data fit in a board's flash.
const BATCH: usize = 20;

fn words(numbers: impl IntoIterator<Item = usize>) -> Vec<u8> {
    numbers.into_iter().flat_map(|number| (number as u32).to_le_bytes()).collect()
}

/// The length, then the bytes in whole words.
fn counted(bytes: &[u8]) -> Vec<u8> {
    [&words([bytes.len()]), bytes, &vec![0; bytes.len().wrapping_neg() % 4]].concat()
}

/// The kernel's name, its arguments as a kind and a value each, then the offset and the two sizes.
fn encode(case: &Case) -> Vec<u8> {
    let (arguments, [offset, global, local]) = (case.arguments().unwrap(), case.range().unwrap());
    let mut bytes = [counted(format!("{}\0", case.kernel).as_bytes()), words([arguments.len()])].concat();
    for argument in arguments {
        let (kind, value) = match argument {
            Argument::Value(value) => (0, value),
            Argument::Local { bytes } => (1, words([bytes])),
            Argument::Array(array) => (2, array.contents),
            Argument::Unused { .. } => (2, vec![0]),
            Argument::Same(index) => (3, words([index])),
        };
        bytes.extend([words([kind]), counted(&value)].concat());
    }
    bytes.extend([offset, local, global].map(|sizes| [words([sizes.len()]), words(sizes)].concat()).concat());
    bytes
}

/// Takes the buffers of one case from the front of what the board wrote.
fn decode(case: &Case, written: &mut &[u8]) -> Vec<Output> {
    let mut outputs = Vec::new();
    for (argument, given) in case.arguments().unwrap().into_iter().enumerate() {
        let mut take = |bytes| written.split_off(..bytes).expect("the output is cut short").to_vec();
        match given {
            Argument::Array(array) => {
                outputs.push(Output { argument, scalar: array.scalar, bytes: take(array.contents.len()) });
            }
            Argument::Unused { .. } => drop(take(1)),
            _ => {}
        }
    }
    outputs
}

fn run(sandbox: &Sandbox, kernels: &[Kernel], board: &str, bake: &str) -> Vec<Vec<Output>> {
    let mut make = firmware::make(sandbox, sandbox.path("."), board);
    make.arg(format!("CFLAGS=-Os -DLAUNCHES='\"{}\"'", sandbox.path("launches").display()));
    let ran = make.arg(format!("BAKEFLAGS={bake}")).arg("run").output().unwrap();
    let (first, last_words) = (kernels[0].seed, &ran.stdout[ran.stdout.len().saturating_sub(40)..]);
    let why = [&ran.stderr[..], last_words].map(String::from_utf8_lossy).concat();
    assert!(ran.status.success(), "{board}, the batch from seed {first}: {why}");
    let mut written = &ran.stdout[..];
    kernels.iter().map(|kernel| decode(&kernel.case, &mut written)).collect()
}

fn differences(kernels: &[Kernel]) -> Vec<String> {
    let sandbox = Sandbox::new();
    let launches = kernels.iter().flat_map(|kernel| encode(&kernel.case));
    sandbox.write("launches", words([kernels.len()]).into_iter().chain(launches).collect::<Vec<_>>());
    sandbox
        .write("cases.cl", Kernel::program(kernels))
        .write("clbake.toml", "[[program]]\nsource = 'cases.cl'");
    std::fs::copy(repository().join("tests/differential/board/main.c"), sandbox.path("main.c")).unwrap();
    let expected = run(&sandbox, kernels, "linux", "--gang-width=1 --device=x86-64-v1");

    let mut found = Vec::new();
    for (board, base) in firmware::BOARDS.into_iter().zip(["cortex-m4f", "rv32imac"]) {
        let extensions =
            "['cl_khr_fp64', 'cl_khr_byte_addressable_store', 'cl_khr_global_int32_base_atomics']";
        let limits = "local-memory-bytes = 262144\nprivate-memory-bytes = 32768";
        sandbox
            .write("roomy.toml", format!("base = '{base}'\nextensions = {extensions}\n[limits]\n{limits}"));
        let outputs =
            run(&sandbox, kernels, board, &format!("--device={}", sandbox.path("roomy.toml").display()));
        for ((kernel, outputs), expected) in kernels.iter().zip(outputs).zip(&expected) {
            let difference = Tolerance::default().difference(&outputs, expected);
            found.extend(
                difference.map(|difference| format!("seed {} on {board}: {difference}", kernel.seed)),
            );
        }
    }
    found
}

#[test]
fn generated_kernels_agree_on_cortex_m_and_rv32() {
    let seeds = std::env::var("BARE_METAL_SEEDS").unwrap_or_else(|_| "0..44".to_owned());
    let (first, end) = seeds.split_once("..").expect("BARE_METAL_SEEDS is FIRST..END");
    let generated = (first.parse().unwrap()..end.parse().unwrap())
        .map(|seed| Kernel::generate(seed, Arithmetic::Portable));
    let kernels: Vec<_> = generated.filter(Kernel::suits_32_bits).collect();
    println!("{} kernels", kernels.len());
    assert!(!kernels.is_empty());
    assert_eq!(kernels.chunks(BATCH).flat_map(differences).collect::<Vec<_>>(), [""; 0]);
}
