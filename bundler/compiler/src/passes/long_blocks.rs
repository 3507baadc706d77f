//! Cuts very long blocks, as LLVM selects and schedules a block's instructions in more than linear time.

use crate::idioms::split_before;
use crate::llvm::{Function, Op};

/// Code generation loses a little at each cut, so a block is cut only if it has two pieces of this size.
const PIECE_INSTRUCTIONS: usize = 1000;

pub fn cut_long_blocks(function: Function) {
    for block in function.blocks() {
        let instructions = block.instructions();
        let is_pinned = |op| op == Op::LLVMPHI || op == Op::LLVMAlloca;
        let start = instructions.iter().rposition(|instruction| instruction.op().is_some_and(is_pinned));
        let pieces = instructions[start.unwrap_or(0)..].chunks_exact(PIECE_INSTRUCTIONS);
        let cuts: Vec<_> = pieces.skip(1).map(|piece| piece[0]).collect();
        cuts.iter().for_each(|&cut| _ = split_before(cut));
        cuts.iter().for_each(|cut| cut.block().keep_apart());
    }
}
