//! A seeded generator of kernels whose results the language defines.
//!
//! Three things keep them so. Integer expressions carry bounds ([`value`]). A work-item writes only
//! elements that are its own, or does so by commutative atomics ([`memory`]). Barriers stand only
//! where the whole work-group arrives together ([`scope`]).

mod control;
mod expression;
mod group;
mod idiom;
mod index;
mod kernel;
mod memory;
mod optional;
mod scope;
mod statement;
mod value;
mod vector;

use std::cell::{Cell, RefCell};
use std::ops::{Range, RangeInclusive};

use clbake_harness::Case;
use fastrand::Rng;

/// Which results a kernel's floating point must share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arithmetic {
    /// No contraction and only exactly rounded functions: the same bits on every ISA and runtime.
    Portable,
    /// Contraction and the maths library: the same bits at every gang width of one ISA.
    Native,
    /// As portable, with `half` and the rest of what OpenCL C 3.0 leaves optional.
    Optional,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub seed: u32,
    /// All but its source file.
    pub case: Case,
    arithmetic: Arithmetic,
    /// Helper functions, then the kernel. An empty line has been removed.
    lines: Vec<String>,
    /// Without one of these runs of lines, the kernel is still well defined or does not compile.
    removable: Vec<Range<usize>>,
}

const PRELUDE: &str = "\
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
typedef struct { uint a; short b; uchar c; char d; int e[2]; } Record;
typedef struct { char a; double b; ushort c; float d; long e; uchar f; } Settings;
";

impl Kernel {
    pub fn generate(seed: u32, arithmetic: Arithmetic) -> Self {
        Generator::new(seed, arithmetic).kernel()
    }

    /// The source of one program that holds all the kernels.
    pub fn program<'a>(kernels: impl IntoIterator<Item = &'a Self>) -> String {
        let mut source = PRELUDE.to_owned();
        for kernel in kernels {
            let contract = if kernel.arithmetic == Arithmetic::Native { "ON" } else { "OFF" };
            source += &format!("\n#pragma OPENCL FP_CONTRACT {contract}\n");
            let mut depth = 0;
            for line in kernel.lines.iter().filter(|line| !line.is_empty()) {
                depth -= usize::from(line.starts_with('}'));
                source += &format!("{}{line}\n", "    ".repeat(depth));
                depth += usize::from(line.ends_with('{'));
            }
        }
        source
    }

    /// Removes statements, the last and outermost first, as long as the kernel `still_fails`.
    pub fn shrunk<E>(&self, mut still_fails: impl FnMut(&Self) -> Result<bool, E>) -> Result<Self, E> {
        let mut smallest = self.clone();
        for run in self.removable.iter().rev() {
            let mut candidate = smallest.clone();
            candidate.lines[run.clone()].fill(String::new());
            if candidate.lines != smallest.lines && still_fails(&candidate)? {
                smallest = candidate;
            }
        }
        Ok(smallest)
    }
}

/// Lines of code, and which runs of them are removable statements.
#[derive(Default)]
struct Text {
    lines: Vec<String>,
    removable: Vec<Range<usize>>,
}

impl Text {
    fn append(&mut self, other: Self) {
        let shift = self.lines.len();
        self.removable.extend(other.removable.iter().map(|run| run.start + shift..run.end + shift));
        self.lines.extend(other.lines);
    }
}

/// Its state is in cells, so that calls nest as the expressions that they make do.
struct Generator {
    seed: u32,
    arithmetic: Arithmetic,
    /// Has a statement or two and shallow expressions. Most kernels do: they are cheap to bake, and
    /// what the vectoriser specialises on is not buried in what it does not.
    terse: bool,
    rng: RefCell<Rng>,
    names: Cell<u32>,
    /// Statements that may still be made.
    budget: Cell<u32>,
    /// Each parameter's declaration, and its argument in the harness's notation.
    parameters: RefCell<Vec<(String, String)>>,
    inputs: RefCell<Vec<scope::Array>>,
    helpers: RefCell<Text>,
    /// Declarations that must be at the kernel's outermost level.
    local_arrays: RefCell<Vec<String>>,
    body: RefCell<Text>,
}

impl Generator {
    fn new(seed: u32, arithmetic: Arithmetic) -> Self {
        let mut rng = Rng::with_seed(seed.into()).fork();
        Self {
            seed,
            arithmetic,
            terse: rng.u32(..100) < 88,
            rng: RefCell::new(rng),
            names: Cell::default(),
            budget: Cell::default(),
            parameters: RefCell::default(),
            inputs: RefCell::default(),
            helpers: RefCell::default(),
            local_arrays: RefCell::default(),
            body: RefCell::default(),
        }
    }

    fn number(&self, range: RangeInclusive<i128>) -> i128 {
        self.rng.borrow_mut().i128(range)
    }

    fn below(&self, end: u32) -> u32 {
        self.rng.borrow_mut().u32(..end)
    }

    fn chance(&self, percent: u32) -> bool {
        self.below(100) < percent
    }

    fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    fn any<T>(&self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let choices: Vec<T> = choices.into_iter().collect();
        self.rng.borrow_mut().choice(choices)
    }

    fn name(&self, prefix: &str) -> String {
        format!("{prefix}{}", self.names.replace(self.names.get() + 1))
    }

    fn line(&self, text: impl ToString) {
        self.body.borrow_mut().lines.push(text.to_string());
    }

    /// Marks the lines that `write` adds as a statement that the shrinker may try without.
    fn removable(&self, write: impl FnOnce()) {
        let start = self.body.borrow().lines.len();
        write();
        let mut body = self.body.borrow_mut();
        let end = body.lines.len();
        body.removable.push(start..end);
    }

    /// Adds a parameter of the kernel and returns its name.
    fn parameter(&self, type_name: &str, prefix: &str, argument: String) -> String {
        let name = self.name(prefix);
        self.parameters.borrow_mut().push((format!("{type_name} {name}"), argument));
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(seed: u32) -> String {
        Kernel::program([&Kernel::generate(seed, Arithmetic::Native)])
    }

    #[test]
    fn a_seed_decides_its_kernel() {
        assert_eq!(source(7), source(7));
        assert_ne!(source(7).lines().count(), source(8).lines().count());
    }

    #[test]
    fn a_few_hundred_kernels_use_every_construct() {
        let all: String = (0..300).map(source).collect();
        let constructs = "barrier( goto switch continue; break; return; while atomic_ vload3 __local \
                          __constant restrict get_group_id clamp( double Record Settings";
        for construct in constructs.split(' ') {
            assert!(all.matches(construct).count() > PRELUDE.matches(construct).count() * 300, "{construct}");
        }
    }

    #[test]
    fn shrinking_keeps_the_fault_and_drops_the_rest() {
        let has_switch = |kernel: &Kernel| Kernel::program([kernel]).contains("switch");
        let kernel = (0..).map(|seed| Kernel::generate(seed, Arithmetic::Native)).find(has_switch).unwrap();
        let shrunk = kernel.shrunk(|candidate| Ok::<_, ()>(has_switch(candidate))).unwrap();
        assert!(has_switch(&shrunk));
        assert!(Kernel::program([&shrunk]).len() < Kernel::program([&kernel]).len());
    }
}
