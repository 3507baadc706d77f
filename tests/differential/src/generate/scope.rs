//! What the code at one point of a kernel may use and do.

use clbake_harness::Scalar;

use super::value::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Assignable: a variable, or an element of memory that no other work-item touches.
    Place,
    Constant,
    /// A constant that indices and guards are made of, such as an id or a loop's counter.
    Coordinate,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub value: Value,
    pub role: Role,
    /// Known to be the same for a whole work-group.
    pub uniform: bool,
}

/// An array, all of which may be read.
#[derive(Clone, Debug)]
pub struct Array {
    pub name: String,
    pub scalar: Scalar,
    pub length: i128,
    /// A private array may be written too. The others look the same to a whole work-group.
    pub private: bool,
}

#[derive(Clone, Debug)]
pub struct Jump {
    pub statement: String,
    /// It may skip a barrier, so a whole work-group must take it together.
    pub together: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    pub arrays: Vec<Array>,
    pub jumps: Vec<Jump>,
    /// The whole work-group gets here together, so there may be a barrier.
    pub converged: bool,
    /// In a function that the kernel calls, which cannot reach the kernel's parameters.
    pub in_helper: bool,
    pub depth: usize,
}

impl Scope {
    pub fn add(&mut self, value: Value, role: Role, uniform: bool) {
        self.variables.push(Variable { value, role, uniform });
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Value> {
        self.variables.iter().filter(move |variable| variable.role == role).map(|variable| &variable.value)
    }

    pub fn find(&self, name: &str) -> Option<&Value> {
        self.variables.iter().map(|variable| &variable.value).find(|value| value.text == name)
    }

    pub fn narrow(&mut self, narrowed: &Value) {
        for variable in self.variables.iter_mut().filter(|variable| variable.value.text == narrowed.text) {
            variable.value = narrowed.clone();
        }
    }

    /// Expressions made in the result are the same for a whole work-group.
    pub fn uniform_part(&self) -> Self {
        let mut part = self.clone();
        part.variables.retain(|variable| variable.uniform);
        part.arrays.retain(|array| !array.private);
        part
    }

    /// The scope of a block, which the work-group enters `together` or not.
    pub fn nested(&self, together: bool) -> Self {
        Self { converged: self.converged && together, depth: self.depth + 1, ..self.clone() }
    }

    /// Lets `statement` leave this block. It replaces an outer jump of the same spelling.
    pub fn allow_jump(&mut self, statement: &str) {
        self.jumps.retain(|jump| jump.statement != statement);
        self.jumps.push(Jump { statement: statement.to_owned(), together: self.converged });
    }
}
