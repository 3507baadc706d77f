use crate::seeds;

/// Checks `rounds` inputs, each a valid one with a few bytes changed, moved or cut.
fn mutate(target: &str, check: fn(&[u8]), rounds: u64) {
    let seeds = seeds(target);
    for round in 0..rounds {
        let mut state = round;
        let mut below = |end: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) as usize % end
        };
        let mut input = seeds[below(seeds.len())].clone();
        for _ in 0..below(6) {
            let at = below(input.len() + 1);
            let span = at..input.len().min(at + below(9));
            match below(8) {
                0 => input.truncate(at),
                1 => drop(input.drain(span)),
                2 => drop(input.splice(at..at, [b"\0\n\r \"\\\xc0\xdb"[below(8)]])),
                3 => {
                    let (piece, to) = (input[span].to_vec(), below(input.len() + 1));
                    input.splice(to..to, piece);
                }
                4 => input[span].fill(0xff),
                _ => input[span].iter_mut().take(1).for_each(|byte| *byte ^= 1 << below(8)),
            }
        }
        let outcome = std::panic::catch_unwind(|| check(&input));
        assert!(outcome.is_ok(), "round {round}: {}", input.escape_ascii());
    }
}

macro_rules! targets {
    ($($target:ident: $rounds:literal,)*) => {$(
        #[test]
        fn $target() {
            mutate(stringify!($target), crate::$target, $rounds);
        }
    )*};
}

targets! {
    bundle: 3000,
    frames: 3000,
    options: 3000,
    recording: 500,
    source: 5000,
    spirv: 3000,
    token: 3000,
}
