//! Control flow: masks, phis, and which block runs next.
//!
//! Masks and phis go through stack slots, which LLVM turns back into registers. Other values need
//! none, as the order of the blocks keeps each definition dominating its uses.

use super::{Lanes, Widener};
use crate::analysis::guesses::Guesses;
use crate::llvm::{Op, Type, Value};

impl Widener<'_> {
    /// Makes the slots, and the test of the guesses.
    pub(super) fn enter(&mut self, guesses: &Guesses) {
        let (builder, mask_type) = (&self.builder, self.wide(Type::bool()));
        for (index, block) in self.cfg.blocks.iter().enumerate() {
            let slot = (!self.shapes.frontiers.is_convergent(index)).then(|| builder.slot(mask_type));
            slot.inspect(|&slot| builder.set(slot, mask_type.zero()));
            self.waiting.push(slot);
            for phi in block.phis() {
                let shape = self.shapes.of_value(phi);
                let slots = Lanes {
                    base: shape.map(|_| builder.slot(phi.ty())),
                    vector: shape
                        .is_none_or(|shape| !shape.is_exact())
                        .then(|| builder.slot(self.wide(phi.ty()))),
                    valid: shape.filter(|shape| shape.checked).map(|_| builder.slot(Type::bool())),
                };
                self.phi_slots.insert(phi, slots);
            }
        }
        if self.version.guesses.is_none() {
            return self.builder.jump(self.starts[0]);
        }
        let mut tests = Vec::new();
        for &instruction in &guesses.early {
            self.block = self.cfg.position_of(instruction);
            let stride = self.shapes.of_value(instruction).expect("early values are affine").stride;
            let base = self.base_of_result(instruction, stride);
            self.lanes.insert(instruction, Lanes { base: Some(base), ..Lanes::default() });
            tests.extend(self.own_test(instruction).filter(|_| guesses.assumed.contains(&instruction)));
        }
        let refuse = self.builder.new_block("refuse");
        self.builder.branch(self.builder.all_of(tests), self.starts[0], refuse).set_likely();
        self.builder.go_to(refuse);
        self.builder.ret(Some(Type::bool().zero()));
    }

    pub(super) fn widen_block(&mut self, block: usize) {
        self.block = block;
        self.builder.go_to(self.starts[block]);
        self.mask = self.waiting[block].map(|slot| self.builder.get(slot)).or(self.gang_mask);
        if let Some(slot) = self.waiting[block].filter(|_| self.shapes.frontiers.is_ever_waited_at(block)) {
            self.builder.store(slot.held_type().zero(), slot);
        }
        for instruction in self.cfg.blocks[block].instructions() {
            self.builder.take_line_of(instruction);
            match instruction.op() {
                Some(Op::LLVMPHI) => self.receive(instruction),
                Some(Op::LLVMBr | Op::LLVMRet) => self.leave(instruction),
                _ => self.widen_instruction(instruction),
            }
        }
    }

    fn receive(&mut self, phi: Value) {
        let slots = self.phi_slots[&phi];
        let [base, vector, valid] =
            [slots.base, slots.vector, slots.valid].map(|slot| slot.map(|slot| self.builder.get(slot)));
        match slots.vector {
            Some(slot) => {
                // Otherwise the value would seem alive all round any enclosing loop.
                self.builder.store(slot.held_type().poison(), slot);
                self.lanes.insert(phi, Lanes { base, vector, valid });
            }
            None => self.define_affine(phi, base.expect("a phi with no vector is affine")),
        }
    }

    fn leave(&self, terminator: Value) {
        let (builder, targets) = (&self.builder, &self.cfg.successors[self.block]);
        let Some(condition) = terminator.condition() else {
            targets.iter().for_each(|&target| self.send(target, self.mask));
            return self.go_on(targets, None);
        };
        if !self.shapes.splits(self.block) {
            let ways = [1, 0].map(|_| builder.new_block(""));
            builder.branch(self.base(condition), ways[0], ways[1]).with_odds_of(terminator);
            for (way, target) in ways.into_iter().zip(targets) {
                builder.go_to(way);
                self.send(*target, self.mask);
                self.go_on(&[*target], None);
            }
            return;
        }
        // An idle lane's condition may be poison.
        let taken = builder.freeze(self.vector(condition));
        for (&target, lanes) in targets.iter().zip([taken, builder.not(taken)]) {
            self.send(target, Some(self.mask.map_or(lanes, |mask| builder.and(mask, lanes))));
        }
        self.go_on(targets, terminator.unlikely_way().map(|way| targets[way]));
    }

    /// Has the `lanes` of the current block wait at `target`, with their values for its phis.
    fn send(&self, target: usize, lanes: Option<Value>) {
        let builder = &self.builder;
        let from = self.cfg.blocks[self.block];
        let joins_others = self.shapes.frontiers.may_wait(target, self.block)
            || self.cfg.successors[self.block] == [target, target] && self.shapes.splits(self.block);
        let lanes = lanes.unwrap_or_else(|| self.mask_or_all());
        if let Some(slot) = self.waiting[target] {
            builder.store(if joins_others { builder.or(builder.get(slot), lanes) } else { lanes }, slot);
        }
        for phi in self.cfg.blocks[target].phis() {
            let (value, _) = phi
                .incoming()
                .into_iter()
                .find(|&(_, block)| block == from)
                .expect("a phi names each predecessor");
            let slots = self.phi_slots[&phi];
            slots.base.inspect(|&slot| builder.set(slot, self.base(value)));
            slots.valid.inspect(|&slot| builder.set(slot, self.valid(value)));
            if let Some(slot) = slots.vector {
                let ours = self.vector(value);
                let blend =
                    || builder.select(builder.stretch(lanes, phi.ty().lanes()), ours, builder.get(slot));
                builder.store(if joins_others { blend() } else { ours }, slot);
            }
        }
    }

    /// Jumps to the earliest block at which a work-item waits.
    fn go_on(&self, targets: &[usize], seldom: Option<usize>) {
        let builder = &self.builder;
        let mut candidates = self.shapes.frontiers.next_blocks(self.block, targets);
        let last = if targets.is_empty() { None } else { candidates.pop() };
        for candidate in candidates {
            let (otherwise, start) = (builder.new_block(""), self.starts[candidate]);
            let is_wanted = self.waiting[candidate]
                .map_or(Type::bool().constant(1), |slot| builder.any(builder.get(slot)));
            if seldom == Some(candidate) {
                builder.branch(builder.not(is_wanted), otherwise, start).set_likely();
            } else {
                builder.branch(is_wanted, start, otherwise);
            }
            builder.go_to(otherwise);
        }
        match last {
            Some(last) => builder.jump(self.starts[last]),
            None => builder.ret(self.version.guesses.map(|_| Type::bool().constant(1))),
        }
    }
}
