//! What addresses are made of.

use rustc_hash::FxHashSet;

use crate::llvm::{Layout, Op, Value};

/// A `getelementptr` as its base and steps of (index, bytes).
pub fn steps(address: Value, layout: Layout) -> (Value, Vec<(Value, u64)>) {
    let operands = address.operands();
    let mut ty = address.indexed_type();
    let mut steps = Vec::new();
    for (depth, &index) in operands[1..].iter().enumerate() {
        if depth > 0 && ty.is_struct() {
            let field = index.as_int().expect("a field's index is constant") as u32;
            steps.push((layout.usize().constant(layout.field_offset(ty, field) as i64), 1));
            ty = ty.fields()[field as usize];
        } else {
            ty = if depth > 0 { ty.element() } else { ty };
            steps.push((index, layout.size(ty)));
        }
    }
    steps.retain(|&(index, _)| index.as_int() != Some(0));
    (operands[0], steps)
}

/// The parameter, variable or alloca that a pointer points into, if there can be only one.
pub fn object(pointer: Value) -> Option<Value> {
    match objects(pointer)?[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// All that a pointer may point into, unless it came from memory or from an integer.
pub fn objects(pointer: Value) -> Option<Vec<Value>> {
    let (mut found, mut seen, mut open) = (Vec::new(), FxHashSet::default(), vec![pointer]);
    while let Some(value) = open.pop() {
        if !seen.insert(value) {
            continue;
        }
        match value.op() {
            Some(Op::LLVMGetElementPtr | Op::LLVMFreeze) => open.push(value.operand(0)),
            Some(Op::LLVMSelect) => open.extend(&value.operands()[1..]),
            Some(Op::LLVMPHI) => open.extend(value.operands()),
            Some(Op::LLVMAlloca) => found.push(value),
            None if value.is_param() || value.is_variable() => found.push(value),
            None if value.is_undefined() => {}
            _ => return None,
        }
    }
    Some(found)
}

/// An address as a base plus a weighted sum of values, modulo 2^32.
///
/// No object is that large, so two accesses that differ only in `constant` are just that far apart.
pub struct Linear {
    pub base: Value,
    terms: Vec<(Value, i32)>,
    pub constant: i32,
}

impl Linear {
    const MAX_DEPTH: u32 = 8;

    pub fn of(pointer: Value, layout: Layout) -> Self {
        let mut linear = Self { base: pointer, terms: Vec::new(), constant: 0 };
        while linear.base.is(Op::LLVMGetElementPtr) {
            let (base, steps) = steps(linear.base, layout);
            steps.into_iter().for_each(|(index, bytes)| linear.add(index, bytes as i32, 0));
            linear.base = base;
        }
        linear
    }

    fn add(&mut self, value: Value, weight: i32, depth: u32) {
        if let Some(constant) = value.as_int() {
            self.constant = self.constant.wrapping_add(weight.wrapping_mul(constant as i32));
            return;
        }
        let is_wide = |value: Value| value.ty().int_bits() >= 32;
        let op = value.op().filter(|_| depth < Self::MAX_DEPTH && value.is_instruction() && is_wide(value));
        let constant = || value.operand(1).as_int().map(|constant| constant as i32);
        let mut part =
            |operand, factor: i32| self.add(value.operand(operand), weight.wrapping_mul(factor), depth + 1);
        match op {
            Some(Op::LLVMSExt | Op::LLVMZExt | Op::LLVMTrunc) if is_wide(value.operand(0)) => part(0, 1),
            Some(_) if value.is_sum() => (0..2).for_each(|operand| part(operand, 1)),
            Some(Op::LLVMSub) => {
                [(0, 1), (1, -1)].into_iter().for_each(|(operand, sign)| part(operand, sign))
            }
            Some(Op::LLVMMul) if let Some(factor) = constant() => part(0, factor),
            Some(Op::LLVMShl) if let Some(shift @ 0..31) = constant() => part(0, 1 << shift),
            _ => match self.terms.iter_mut().find(|(known, _)| *known == value) {
                Some((_, sum)) => *sum = sum.wrapping_add(weight),
                None => self.terms.push((value, weight)),
            },
        }
    }

    pub fn terms(&self) -> &[(Value, i32)] {
        &self.terms
    }

    pub fn differs_by_a_constant_from(&self, other: &Self) -> bool {
        self.base == other.base
            && self.terms.len() == other.terms.len()
            && self.terms.iter().all(|term| other.terms.contains(term))
    }
}
