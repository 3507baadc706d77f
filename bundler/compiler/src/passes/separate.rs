//! Tells LLVM that address spaces do not overlap, and neither do two objects in local memory.
//!
//! A sum in a buffer can then stay in a register while a loop reads local memory. Unlike `restrict`,
//! this says nothing of barriers, which still order every access.

use crate::analysis::address;
use crate::llvm::{Function, Value};
use crate::space;

/// Each access names every part, so this bounds the work.
const MAX_LOCAL_OBJECTS: usize = 16;

pub fn separate_spaces(function: Function) {
    let space_of = |access: Value| access.address().map(|address| address.ty().address_space());
    let accesses: Vec<Value> =
        function.instructions().into_iter().filter(|&access| space_of(access).is_some()).collect();
    let local_object =
        |access: Value| address::object(access.address()?).filter(|_| space_of(access) == Some(space::LOCAL));
    let mut objects = Vec::new();
    for object in accesses.iter().copied().filter_map(local_object) {
        if !objects.contains(&object) && objects.len() < MAX_LOCAL_OBJECTS {
            objects.push(object);
        }
    }
    // Buffers, private memory, each of those objects, and the rest of local memory.
    let parts = objects.len() + 3;
    for access in accesses {
        let own = local_object(access).and_then(|object| objects.iter().position(|&known| known == object));
        let within = match (space_of(access), own) {
            (Some(space::GLOBAL | space::CONSTANT), _) => 0..1,
            (Some(space::PRIVATE), _) => 1..2,
            (Some(space::LOCAL), Some(place)) => 2 + place..3 + place,
            (Some(space::LOCAL), None) => 2..parts,
            _ => continue,
        };
        access.confine_to(within, parts);
    }
}
