//! `seeds TARGET FOLDER` writes the valid inputs from which a fuzzer starts.

fn main() -> std::io::Result<()> {
    let [_, target, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        panic!("usage: seeds TARGET FOLDER")
    };
    std::fs::create_dir_all(folder)?;
    let mut seeds = clbake_fuzz::seeds(target).into_iter().enumerate();
    seeds.try_for_each(|(index, seed)| std::fs::write(format!("{folder}/seed-{index}"), seed))
}
