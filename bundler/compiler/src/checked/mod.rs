//! `--checked`: tests in a kernel's own code, which end a work-item that goes wrong and fail the launch.

mod barriers;
mod bounds;

use rustc_hash::FxHashMap;

use crate::idioms::open_before;
use crate::llvm::{Block, Builder, Function, Machine, Type, Value};
use crate::{Signature, space};

/// Takes `printf`'s arguments.
pub const FAIL: &str = "__clbake_fail";
/// Takes an offset into the argument block, and gives the word that is there.
pub const ARGUMENT_WORD: &str = "__clbake_argument_word";

pub fn add_checks(kernel: Function, signature: &Signature, max_group_size: u32, machine: &Machine) {
    // A pointer in a struct that was passed by value can then be followed.
    machine.run(kernel, "sroa");
    let mut checker = Checker { kernel, name: &signature.name, texts: FxHashMap::default(), failure: None };
    // Found first, while all returns are the kernel's own.
    let barriers = barriers::Barriers::of(kernel);
    bounds::check_accesses(&mut checker, signature);
    barriers.check(&mut checker, max_group_size);
}

struct Checker<'a> {
    kernel: Function,
    name: &'a str,
    texts: FxHashMap<String, Value>,
    /// Where a work-item that fails goes. Its phis take the format, the place and the details.
    failure: Option<Block>,
}

impl Checker<'_> {
    fn text(&mut self, text: &str) -> Value {
        let add = || self.kernel.add_variable("", Value::c_text(text), space::CONSTANT);
        *self.texts.entry(text.to_owned()).or_insert_with(add)
    }

    /// Lets a work-item reach `point` only if `holds`. `complaint` is a format for the `details`: none,
    /// or two numbers, a text and a number.
    fn require(&mut self, holds: Value, point: Value, blamed: Value, complaint: &str, details: &[Value]) {
        let format = self.text(&format!("clbake: %s: kernel `%s`: work-item (%lu, %lu, %lu) {complaint}\n"));
        let place = blamed.place().map_or("<no line>".to_owned(), |(file, line)| format!("{file}:{line}"));
        let (place, failure) = (self.text(&place), self.failure());
        let head = open_before(point);
        head.branch(holds, point.block(), failure).set_likely();
        let mut given = [format, place].into_iter().chain(details.iter().copied());
        for phi in failure.phis() {
            phi.add_incoming(given.next().unwrap_or(phi.ty().zero()), head.block());
        }
    }

    fn failure(&mut self) -> Block {
        if let Some(block) = self.failure {
            return block;
        }
        let (text, number) = (Type::pointer(space::CONSTANT), Type::int(64));
        let builder = Builder::at_end(self.kernel.add_block("failure"));
        let [format, place] = [text; 2].map(|ty| builder.phi(ty));
        let details = [number, number, text, number].map(|ty| builder.phi(ty));
        let id = [0, 1, 2].map(|d| builder.resize(ask(&builder, "global_id", d), number));
        let args = [&[format, place, self.text(self.name)][..], &id, &details].concat();
        let types: Vec<Type> = args.iter().map(|arg| arg.ty()).collect();
        builder.call(self.kernel.import(FAIL, Type::int(32), &types), &args);
        builder.ret(None);
        *self.failure.insert(builder.block())
    }
}

/// Calls a primitive of kernel-lib that takes a dimension.
fn ask(builder: &Builder, what: &str, dimension: i64) -> Value {
    let (usize, int) = (builder.layout().usize(), Type::int(32));
    builder.call(
        builder.function().import(&format!("__clbake_{what}"), usize, &[int]),
        &[int.constant(dimension)],
    )
}
