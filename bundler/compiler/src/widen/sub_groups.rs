//! Sub-group functions, as operations across the lanes of a gang.

use super::{Lanes, Widener};
use crate::analysis::lockstep::Lockstep;
use crate::llvm::{Op, Value};

/// kernel-lib's `FOLD_` constants.
const ADD: i64 = 0;
const MIN: i64 = 1;
const UNSIGNED: i64 = 4;

impl Widener<'_> {
    pub(super) fn in_lockstep(&mut self, kind: Lockstep, call: Value) {
        let builder = &self.builder;
        let own = || self.vector(call.operand(0));
        let neutral = || self.vector(call.operand(1));
        let present = || builder.select(self.mask_or_all(), own(), neutral());
        let fold = |a, b| Some(self.fold(call, a, b));
        let result = match kind {
            Lockstep::Barrier => None,
            Lockstep::Ballot => {
                let votes = builder.not(builder.is_zero(own()));
                let cast = builder.select(self.mask_or_all(), votes, votes.ty().zero());
                Some(builder.resize(builder.mask_bits(builder.freeze(cast)), call.ty()))
            }
            Lockstep::Reduce => builder.reduce(present(), fold),
            Lockstep::Scan => builder.scan(present(), neutral(), fold),
            Lockstep::Shuffle => Some(self.shuffle_lanes(call)),
        };
        match result {
            Some(result) if self.shapes.is_uniform(call) => self.define_affine(call, result),
            vector => drop(self.lanes.insert(call, Lanes { vector, ..Lanes::default() })),
        }
    }

    fn fold(&self, call: Value, a: Value, b: Value) -> Value {
        let (builder, is_real) = (&self.builder, a.ty().scalar().is_float());
        let code = call.operand(2).as_int().expect("kernel-lib gives a literal");
        let is_less = |left, right| match () {
            () if is_real => builder.is_less_real(left, right),
            () if code & UNSIGNED != 0 => builder.ult(left, right),
            () => builder.slt(left, right),
        };
        match code & !UNSIGNED {
            ADD => builder.binary(if is_real { Op::LLVMFAdd } else { Op::LLVMAdd }, a, b),
            MIN => builder.select(is_less(b, a), b, a),
            _ => builder.select(is_less(a, b), b, a),
        }
    }

    fn shuffle_lanes(&self, call: Value) -> Value {
        let (builder, from) = (&self.builder, call.operand(1));
        // Idle lanes may be read, and must then give some value.
        let values = builder.freeze(self.vector(call.operand(0)));
        let within = |lane| builder.and_constant(builder.freeze(lane), i64::from(self.width()) - 1);
        if self.shapes.is_uniform(from) {
            return builder.extract(values, within(self.base(from)));
        }
        let sources = builder.lanes(within(self.vector(from)));
        builder
            .concatenate(&sources.into_iter().map(|lane| builder.extract(values, lane)).collect::<Vec<_>>())
    }
}
