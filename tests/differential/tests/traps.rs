//! The kernels of traps/traps.cl against their known right values, on every ISA at several widths.

use std::fs;
use std::path::Path;

use clbake_differential::{Device, Variant};
use clbake_harness::Scalar::{self, Double, Float, Int};
use clbake_harness::{Baker, Board, Case, Formula, Memory, Outcomes, Output, Repeat, Tolerance};

/// Work-items, unless a trap says otherwise: more than two gangs of any width, and a multiple of none.
const N: i64 = 135;

struct Trap {
    case: Case,
    expected: Vec<Output>,
}

fn trap(kernel: &str, args: &[&str]) -> Trap {
    let case = Case {
        name: kernel.to_owned(),
        kernel: kernel.to_owned(),
        source: Path::new(env!("CARGO_MANIFEST_DIR")).join("traps/traps.cl"),
        sizes: [("n".to_owned(), N as f64)].into(),
        global: vec![Formula::Number(N as u64)],
        args: args.iter().map(|&arg| arg.to_owned()).collect(),
        memory: Memory::GuardAfter,
        ..Case::default()
    };
    Trap { case, expected: Vec::new() }
}

impl Trap {
    fn with(mut self, change: impl FnOnce(&mut Case)) -> Self {
        change(&mut self.case);
        self
    }

    fn range(self, global: i64, local: u64) -> Self {
        self.with(|case| {
            (case.global, case.local) = (vec![Formula::Number(global as u64)], vec![Formula::Number(local)]);
        })
    }

    /// The contents of the next output.
    fn writes_all(mut self, scalar: Scalar, values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<_> = values.into_iter().collect();
        self.expected.push(Output::new(self.expected.len(), scalar, &values));
        self
    }

    fn writes(self, scalar: Scalar, count: i64, value: impl Fn(i64) -> i64) -> Self {
        self.writes_all(scalar, (0..count).map(|index| value(index) as f64))
    }
}

fn long_quotients(x: i64) -> [u64; 8] {
    let ends = [u64::MAX, 1 << 63, 0x9e37_79b9_7f4a_7c15, 0x8000_0000_0000_0401];
    let [a, b] = [x / 48, x % 48].map(|k| ends[k as usize % 4] >> (k / 4 * 9 % 64));
    let (c, d) = (a as i64, if b == u64::MAX { -3 } else { b as i64 });
    [a / b, a % b, (c / d) as u64, (c % d) as u64, a / 3, (c % 3) as u64, a % 1_000_000_007, (c / -7) as u64]
}

fn control_flow_traps() -> Vec<Trap> {
    vec![
        trap("divergent_exit", &["out int[n]", "int = 3"])
            .writes(Int, N, |x| 100 * (x % 7) + 3 * (x % 7 + 1)),
        trap("inactive_divisors", &["out int[n]", "in int[n] = (i % 9) - 1", "int = 0"]).writes(
            Int,
            N,
            |x| {
                let divisor = x % 9 - 1;
                if divisor > 0 { 1000 / divisor + 1000 % divisor } else { 0 }
            },
        ),
        trap("inactive_addresses", &["out int[n]", "in int[n] = 2 * i", "long = 2^44"])
            .writes(Int, N, |x| if x % 3 == 0 { 0 } else { 2 * x }),
        trap("inactive_poison", &["out int[n]", "in int[n] = (i % 40) + 2000000000 * (i % 2)"]).writes(
            Int,
            N,
            |x| if x % 2 == 0 { 5 - x % 40 / 10 } else { 0 },
        ),
        trap("long_division", &["out int[16 * 48 * 48]", "long = 3"]).range(48 * 48, 48).writes(
            Int,
            16 * 48 * 48,
            |i| ((long_quotients(i / 16)[i as usize / 2 % 8] >> (i % 2 * 32)) as i32).into(),
        ),
        trap("atomic_in_divergent_loop", &["out int[4]"])
            .writes(Int, 4, |i| (0..N).filter(|x| x % 5 > i).sum()),
        trap("spin_lock", &["out int[2]"]).range(N, 45).writes(Int, 2, |i| i * N * (N - 1) / 2),
        trap("kernel_calls_kernel", &["out int[n]"]).writes(Int, N, |x| x + 1000),
    ]
}

fn memory_traps() -> Vec<Trap> {
    const PADDED: [u32; 12] = [7, 0, 0, 0, 0, 0, 0, 8f32.to_bits(), 9, 0, 0, 0];
    const STREAM: i64 = 20_000_001;
    let wrapped = |i: i64| match (i / 3, i % 3) {
        (x @ 5..105, 0) => x - 5,
        (x, 1) => (x + 200) % 256,
        (x @ 21.., 2) => x - 21,
        _ => -1,
    };
    vec![
        trap("wrapping_indices", &["out int[3 * n]", "in int[256] = i", "uint = 5"])
            .with(|case| {
                (case.offset, case.memory) = (vec![Formula::Number((1 << 31) - 21)], Memory::GuardBefore)
            })
            .writes(Int, 3 * N, wrapped),
        trap("restrict_across_barrier", &["out int[n] = 1000", "out int[n]"])
            .range(N, 45)
            .writes(Int, N, |x| x)
            .writes(Int, N, |x| 1000 + x - x % 45 + (x + 1) % 45),
        trap("local_variables", &["out int[6400]", "int = 2000"])
            .range(6400, 16)
            .writes(Int, 6400, |x| x / 16 * 2000),
        trap("folded_barrier", &["out int[512]", "in int[96] = i", "int = 3"])
            .with(|case| {
                [case.global, case.local] = [[32, 16], [16, 16]].map(|size| size.map(Formula::Number).into())
            })
            .writes(Int, 512, |i| (3 * (i % 32) + 96 + 7) * (i / 32) + 3),
        trap("loose_c", &["out int[n]", "in int[n] = i"])
            .writes(Int, N, |x| 7 * (x % 8 / 2 + 1) + if x % 2 == 1 { x } else { -1 }),
        trap("large_private_array", &["out int[n]", "int = 80"]).writes(Int, N, |x| 81 * x),
        trap("struct_layout", &["out int[n]", "in int[12 * n] = i"]).writes(Int, N, |x| 36 * x + 5 + 8 + 48),
        trap(
            "struct_layout_everywhere",
            &["out int[n]", &PADDED.map(|field| format!("int = {field}")).join("; ")],
        )
        .range(N, 45)
        .writes(Int, N, |x| [123, 456][x as usize % 2] + 790 + [789, 123, 456][x as usize % 3] + 6 + 5),
        trap("three_lanes", &["out float[3 * 128]", "in float[3 * 128] = i"]).range(128, 64).writes(
            Float,
            3 * 128,
            |i| i - i % 3 + 2 - i % 3,
        ),
        trap("unaligned_vectors", &["out float[8 * n + 1]", "in float[8 * n + 1] = i"]).writes(
            Float,
            8 * N + 1,
            |i| if i < 8 * N { 2 * i + 1 } else { 0 },
        ),
        trap("unaligned_stream", &[&format!("out int[{STREAM}]")])
            .with(|case| case.global = vec![Formula::Number(STREAM as u64)])
            .writes(Int, STREAM, |x| x),
        trap("masked_accesses", &["out double[n] = -1", "in short[n - 2] = i", "in int[n - 2] = 10 * i"])
            .writes(Double, N, |x| if x % 3 != 0 && x > 1 { 11 * (x - 2) } else { -1 }),
    ]
}

/// Code that gets a version or a layout of its own.
fn idiom_traps() -> Vec<Trap> {
    let strided = |from: i64, to: i64| {
        trap(
            "strided",
            &["out int[3 * n]", "in int[3 * n] = i", &format!("int = {from}"), &format!("int = {to}")],
        )
        .with(|case| case.name = format!("strided-{from}-{to}"))
        .writes(Int, 3 * N, |i| if i % to == 0 && i / to < N { i / to * from + 1 } else { 0 })
    };
    let triple = |i: i64| (0..=i / 3 % 4).map(|j| 3 * (i / 3 + j).min(100) + i % 3).sum();
    let halved = |shift: i64| {
        trap("halved_indices", &["out int[n]", "in int[400] = i - 64", &format!("int = {shift}")])
            .with(|case| case.name = format!("halved_indices{shift}"))
            .writes(Int, N, |id| {
                let x = id + shift;
                x / 2 + 3 * ((x + 1) >> 1) + 5 * (x ^ 1) + 7 * (2 * (x & !3) - x % 4)
            })
    };
    vec![
        halved(0),
        halved(3),
        halved(-16),
        trap("stragglers", &["out int[n]", "in int[41] = i - 1"]).writes(Int, N, |x| {
            (0..=if x % 7 == 0 { 40 } else { x % 3 }).flat_map(|at| at - at % 4 + 1..=at).sum()
        }),
        strided(1, 1),
        strided(1, 3),
        strided(2, 1),
        trap("packed_channels", &["out int[3 * n]", "in int[3 * n] = i"])
            .writes(Int, 3 * N, |i| i + 2 - 2 * (i % 3)),
        trap("carried_triples", &["out int[3 * n]", "in int[303] = i"])
            .writes(Int, 3 * N, |i| if i / 3 % 5 == 0 { 0 } else { triple(i) }),
        trap("gapped_fields", &["out int[4 * n] = 7"])
            .writes(Int, 4 * N, |i| if i / 4 % 3 == 0 { 7 } else { [7, i / 4, -(i / 4), 7][i as usize % 4] }),
        trap("short_id", &["out int[n]", "in int[65536] = i", "int = 32699"])
            .writes(Int, N, |x| (x + 32699 + 32768) % 65536),
        trap("long_chunks", &["out int[5]", "out int[1500]", "in int[1500] = i", "int = 300", "int = 1333"])
            .range(5, 5)
            .writes(Int, 5, |x| (300 * x..300 * (x + 1)).sum::<i64>() + 1332)
            .writes(Int, 1500, |i| if i < 1333 && i % 2 == 1 { 2 * i } else { 0 }),
        trap("swapped_rows", &["out int[n]", "int = 8"])
            .writes(Int, N, |x| ((2 * x + 2 + x % 4) << (x % 4)) / 2),
    ]
}

fn environment_traps() -> Vec<Trap> {
    let float_mode = || {
        let right = (0..N).flat_map(|x| [x as f64 * 2f64.powi(-140), (x as f32 / 3.0).into()]);
        trap("float_mode", &["out float[2 * n]", "in float[n] = i"]).writes_all(Float, right)
    };
    vec![
        // First, so that any workers that it starts would inherit the disturbed mode.
        float_mode().with(|case| (case.name, case.disturb_float_mode) = ("disturbed".to_owned(), true)),
        float_mode(),
        trap("typed_printf", &["out int[n]"]).writes(Int, N, |x| (x != 37 && x != 38).into()),
    ]
}

const PRINTED: [&str; 2] =
    ["<37,-2,3,4 0.5,37.0 -1099511627776 9.25>", "<38,-2,3,4 0.5,38.0 -1099511627776 9.50>"];

#[test]
fn every_trap_gives_its_right_values() {
    check(&Device::all(), &[Some(1), None, Some(64)], "traps");
}

#[test]
fn every_trap_gives_its_right_values_on_other_processors() {
    Device::emulated().into_iter().for_each(|device| check(&[device], &[Some(1), None], "emulated-traps"));
}

fn can_run(device: Device, kernel: &str) -> bool {
    match kernel {
        // Only x86 has stores that bypass the caches, and QEMU would take long over so many.
        "unaligned_stream" => device.board.is_none(),
        // QEMU 7.2 aborts on RISC-V's truncating conversion of a vector to integers.
        "inactive_divisors" | "struct_layout_everywhere" => device.board != Some(Board::RISCV64_V),
        _ => true,
    }
}

fn check(devices: &[Device], widths: &[Option<u32>], folder: &str) {
    let worker = Path::new(env!("CARGO_BIN_EXE_clbake-differential"));
    let baker = Baker::new(Some(&worker.with_file_name("clbake"))).unwrap();
    let baker = baker.with([format!("--cache-dir={}", clbake_e2e::shared_cache().display())]);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(folder);
    let (out, outcomes) = (folder.join("out"), Outcomes::in_folder(&folder.join("outcomes")).unwrap());
    let traps = [environment_traps, control_flow_traps, memory_traps, idiom_traps]
        .into_iter()
        .flat_map(|traps| traps());
    let traps = traps.filter(|trap| can_run(devices[0], &trap.case.kernel));
    let (cases, expected): (Vec<_>, Vec<_>) = traps.map(|trap| (trap.case, trap.expected)).unzip();

    let mut faults = Vec::new();
    for &device in devices {
        // A denormal is far within this, and the last bit of any other value far outside it.
        let tolerance =
            Tolerance { relative: if device.is_armv7() { 1e-30 } else { 0.0 }, ..Tolerance::default() };
        for &width in widths {
            let variant = Variant::Clbake { device, width };
            let baker = baker.with(variant.arguments());
            if let Some(board) = device.board {
                baker.build_for(board, &cases, &out).unwrap().run(&cases, &outcomes).unwrap();
            } else {
                let runtime = baker.build(&cases, &out).unwrap();
                runtime.with_worker(worker).run(&cases, Repeat::default(), &outcomes).unwrap();
            }
            for (case, expected) in cases.iter().zip(&expected) {
                let fault = match outcomes.get(case) {
                    Ok(found) => tolerance.difference(&found.outputs, expected),
                    Err(why) => Some(why),
                };
                faults.extend(fault.map(|why| format!("{} on {variant}: {why}", case.name)));
                outcomes.remove(case).unwrap();
            }
            let log = fs::read_to_string(outcomes.log()).unwrap();
            let mut printed: Vec<_> = log.lines().collect();
            printed.sort();
            if printed != PRINTED {
                faults.push(format!("{variant} printed {printed:?}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
