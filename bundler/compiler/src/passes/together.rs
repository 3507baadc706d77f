//! Gives loops and guards on an index a copy for while the whole gang goes the same way.
//!
//! In `for (i = id; i < n; i += step)` the work-items part only in the last turn, and a bounds test
//! inside a loop splits only gangs at a border. The copy has a scalar branch and no mask.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use crate::analysis::cfg::Cfg;
use crate::analysis::shapes::Shapes;
use crate::idioms::{copy_blocks, open_before};
use crate::llvm::{Block, Builder, Op, Place, Type, Value};

/// True only where its argument is true for the whole gang. It may always be false.
const TOGETHER: &str = "clbake.together";
const MAX_COPIED_INSTRUCTIONS: usize = 300;

pub fn is_together(instruction: Value) -> bool {
    instruction.callee().is_some_and(|callee| callee.name() == TOGETHER)
}

/// Says whether it changed anything. `shapes` are those of the full-speed gang.
pub fn copy_for_whole_gangs(cfg: &Cfg, shapes: &Shapes) -> bool {
    let is_on_index = |block: usize| {
        shapes.splits(block)
            && cfg.blocks[block].terminator().condition().is_some_and(|test| shapes.of_value(test).is_some())
    };
    let is_worth_it = |blocks: RangeInclusive<usize>| {
        let code: Vec<Value> = blocks.flat_map(|block| cfg.blocks[block].instructions()).collect();
        code.len() <= MAX_COPIED_INSTRUCTIONS && code.iter().any(|access| access.address().is_some())
    };
    let leaves_only_at_latch = |range: &RangeInclusive<usize>| {
        (*range.start()..*range.end())
            .all(|block| cfg.successors[block].iter().all(|next| range.contains(next)))
    };
    let loops: Vec<_> = cfg
        .innermost_loops()
        .filter(|range| {
            is_on_index(*range.end()) && leaves_only_at_latch(range) && is_worth_it((*range).clone())
        })
        .collect();
    let predecessors = cfg.predecessors();
    // A loop's header has several predecessors too, but uses its preheader's values with no phi.
    let is_join =
        |block: usize| predecessors[block].len() > 1 && predecessors[block].iter().all(|&from| from < block);
    let mut guards = Vec::new();
    for block in (0..cfg.blocks.len()).filter(|&block| {
        cfg.depth[block] > 0 && is_on_index(block) && !loops.iter().any(|range| range.contains(&block))
    }) {
        let is_guarded = |&body: &usize| {
            predecessors[body].len() == 1
                && cfg.depth[body] == cfg.depth[block]
                && matches!(cfg.successors[body][..], [join] if join > body && is_join(join))
        };
        guards.extend(
            cfg.successors[block]
                .iter()
                .copied()
                .find(|body| is_guarded(body) && is_worth_it(*body..=*body))
                .map(|body| (block, body)),
        );
    }
    loops.iter().for_each(|range| copy_loop(&cfg.blocks[(*range).clone()]));
    guards.iter().for_each(|&(block, body)| copy_guarded(cfg.blocks[block], cfg.blocks[body]));
    !loops.is_empty() || !guards.is_empty()
}

fn together(builder: &Builder, condition: Value) -> Value {
    let primitive = builder.function().import(TOGETHER, Type::bool(), &[Type::bool()]);
    primitive.add_attribute(Place::Function, "convergent");
    builder.call(primitive, &[condition])
}

/// The condition under which a block's branch goes to `target`.
fn leads_to(builder: &Builder, block: Block, target: Block) -> Value {
    let condition = block.terminator().condition().expect("the block splits");
    if block.successors()[0] == target { condition } else { builder.not(condition) }
}

fn copies_of(blocks: &[Block], entered_from: Block) -> impl Fn(Value) -> Value + use<> {
    let mut map = FxHashMap::from_iter([(entered_from.as_value(), entered_from.as_value())]);
    copy_blocks(blocks, entered_from.function(), &mut map);
    move |value| map.get(&value).copied().unwrap_or(value)
}

/// Gives the phis of `target` an entry for `copy`, like the one that they have for `original`.
fn copy_entries(target: Block, original: Block, copy: Block, copy_of: &impl Fn(Value) -> Value) {
    for phi in target.phis() {
        let (value, _) = phi
            .incoming()
            .into_iter()
            .find(|&(_, from)| from == original)
            .expect("a phi names each predecessor");
        phi.add_incoming(copy_of(value), copy);
    }
}

fn copy_loop(blocks: &[Block]) {
    let (header, latch) = (blocks[0], blocks[blocks.len() - 1]);
    let mut entries =
        header.as_value().users().into_iter().filter(|user| user.is(Op::LLVMBr)).map(Value::block);
    let before = entries.find(|&from| from != latch).expect("a loop has a preheader");
    let exit =
        latch.successors().into_iter().find(|&next| next != header).expect("the latch leaves the loop");
    let copy_of = copies_of(blocks, before);
    let [new_header, new_latch] =
        [header, latch].map(|block| copy_of(block.as_value()).as_block().expect("a block's copy is a block"));
    let again = leads_to(&Builder::before(new_latch.terminator()), new_latch, new_header);
    let parting = Builder::at_end(header.function().add_block("parting"));
    parting.branch(again, header, exit);
    for target in [header, exit] {
        copy_entries(target, latch, parting.block(), &copy_of);
    }
    for (block, condition, otherwise) in
        [(new_latch, again, parting.block()), (before, Type::bool().constant(1), header)]
    {
        block.terminator().erase();
        let builder = Builder::at_end(block);
        builder.branch(together(&builder, condition), new_header, otherwise).set_likely();
    }
}

fn copy_guarded(block: Block, body: Block) {
    let builder = open_before(block.terminator());
    body.phis().into_iter().for_each(|phi| phi.replace_and_erase(phi.operand(0)));
    let copy_of = copies_of(&[body], builder.block());
    let copy = copy_of(body.as_value()).as_block().expect("a block's copy is a block");
    copy_entries(body.successors()[0], body, copy, &copy_of);
    builder.branch(together(&builder, leads_to(&builder, block, body)), copy, block).set_likely();
}
