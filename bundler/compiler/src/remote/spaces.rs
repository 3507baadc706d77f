//! Moves a module from SPIR's address spaces to a device's.
//!
//! LLVM cannot change a type in place, so this goes through text. Its parser renames the intrinsics.

use crate::llvm::{Builder, Layout, Machine, Module, Op, Type};
use crate::{AddressSpaces, Error, Remote, Target};

/// The data layout for the passes, unless the device's own will do.
pub fn logical_layout(physical: &Machine, target: &Target, remote: &Remote) -> Result<Option<String>, Error> {
    let (layout, bits) = (physical.layout(), u64::from(remote.address_bits));
    let widths = remote.address_spaces.by_logical_number().map(|space| layout.bits(Type::pointer(space)));
    let global_bits = widths[crate::space::GLOBAL as usize];
    let refuse = |message: String, help: &str| Err(Error::program(message, help));
    if global_bits != bits || widths.iter().any(|&width| width > bits) {
        return refuse(
            format!("`address-bits` is {bits}, but the data layout has pointers of {widths:?} bits"),
            "give `address-bits` the width of a global pointer; no other may be wider",
        );
    }
    if target.isa.vector_bits > 0 && remote.lockstep.is_none() && widths.iter().any(|&width| width != bits) {
        return refuse("gangs need pointers of one width".to_owned(), "set `vector-bits = 0`");
    }
    let own = layout.text();
    if own.split('-').any(|rule| rule == "E") {
        return refuse("the data layout is big-endian".to_owned(), "clbake has little-endian devices only");
    }
    let (stack, private) = (
        own.split('-').find_map(|rule| rule.strip_prefix('A')).unwrap_or("0"),
        remote.address_spaces.private,
    );
    if stack != private.to_string() {
        return refuse(
            format!("the data layout puts the stack in address space {stack}, but `private` is {private}"),
            "make them agree; a data layout names the stack's with `A`, as in `-A5`",
        );
    }
    let is_of_spir_space = |rule: &&str| {
        let name = rule.split(':').next().unwrap_or_default();
        matches!(name, "p1" | "p2" | "p3" | "p4" | "ni") || name.starts_with(['A', 'G', 'P'])
    };
    if remote.address_spaces == AddressSpaces::default()
        && !own.split('-').any(|rule| is_of_spir_space(&rule))
    {
        return Ok(None);
    }
    let is_kept =
        |rule: &&str| !is_of_spir_space(rule) && !rule.starts_with("p:") && !rule.starts_with("p0:");
    let pointer = format!("p:{bits}:{bits}");
    let rules = own.split('-').filter(|rule| !rule.is_empty()).filter(is_kept).chain([&*pointer]);
    Ok(Some(rules.collect::<Vec<_>>().join("-")))
}

pub fn to_physical(module: Module, physical: &Machine, spaces: AddressSpaces) -> Result<Module, Error> {
    let numbers = spaces.by_logical_number();
    keep_sizes(&module, physical.layout(), numbers)?;
    let text = module.to_string();
    drop(module);
    let mut mapped = format!("target datalayout = \"{}\"\n", physical.layout().text());
    let is_left_out = |line: &str| {
        ["target datalayout", "!opencl.", "!llvm.ident"].iter().any(|start| line.starts_with(start))
    };
    for line in text.lines().filter(|line| !is_left_out(line)) {
        map_line(line, numbers, &mut mapped);
    }
    Module::from_text(mapped.as_bytes())
}

/// Offsets are in bytes already, so memory that holds pointers must not shrink with them.
fn keep_sizes(module: &Module, physical: Layout, numbers: [u32; 5]) -> Result<(), Error> {
    let functions = module.definitions();
    let Some(logical) = functions.first().map(|function| function.layout()) else { return Ok(()) };
    let shrinks = |pointer: Type| {
        let space = numbers.get(pointer.address_space() as usize);
        space.is_some_and(|&space| physical.size(Type::pointer(space)) != logical.size(pointer))
    };
    if let Some(variable) =
        module.variables().into_iter().find(|variable| holds(variable.held_type(), &shrinks))
    {
        return Err(Error::program(
            format!(
                "`{}` holds pointers that are narrower than the device's `address-bits`",
                variable.name()
            ),
            "keep offsets or indices in it instead",
        ));
    }
    for local in functions.iter().flat_map(|function| function.instructions()) {
        if local.is(Op::LLVMAlloca) && holds(local.held_type(), &shrinks) {
            let bytes = Type::int(8).array(logical.size(local.held_type()));
            local.replace_and_erase(Builder::before(local).slot(bytes).set_align(local.align()));
        }
    }
    Ok(())
}

fn holds(ty: Type, is_wanted: &dyn Fn(Type) -> bool) -> bool {
    match ty {
        _ if ty.is_struct() => ty.fields().into_iter().any(|field| holds(field, is_wanted)),
        _ if ty.is_aggregate() || ty.is_vector() => holds(ty.element(), is_wanted),
        _ => ty.is_pointer() && is_wanted(ty),
    }
}

/// A piece of a line, with its physical address space if it has one.
#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Text(&'a str),
    Pointer(u32),
    Space(u32),
}

fn tokens(mut rest: &str, numbers: [u32; 5]) -> Vec<Token<'_>> {
    let space = |text: &mut &str| {
        let (number, after) = text.trim_start().strip_prefix("addrspace(")?.split_once(')')?;
        let number: u32 = number.parse().ok()?;
        *text = after;
        Some(numbers.get(number as usize).copied().unwrap_or(number))
    };
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let is_in_word = |next: char| next.is_ascii_alphanumeric() || "_.$-%@!#:".contains(next);
        let length = match first {
            // LLVM escapes the quotes within a string.
            '"' => rest[1..].find('"').map_or(rest.len(), |end| end + 2),
            _ => rest.find(|next| !is_in_word(next)).unwrap_or(rest.len()).max(first.len_utf8()),
        };
        if first == 'a'
            && let Some(number) = space(&mut rest)
        {
            tokens.push(Token::Space(number));
            continue;
        }
        let word;
        (word, rest) = rest.split_at(length);
        tokens.push(if word == "ptr" {
            Token::Pointer(space(&mut rest).unwrap_or(numbers[0]))
        } else {
            Token::Text(word)
        });
    }
    tokens
}

/// Whether the cast whose operands start with `tokens` stays within one address space.
fn is_within_a_space(tokens: &[Token]) -> bool {
    let first_pointer = |tokens: &[Token]| {
        tokens.iter().find_map(|token| if let Token::Pointer(space) = token { Some(*space) } else { None })
    };
    // A constant's operands are in brackets.
    let mut depth = -i32::from(tokens.get(1) == Some(&Token::Text("(")));
    let result = tokens.iter().position(|&token| {
        depth += i32::from(token == Token::Text("(")) - i32::from(token == Token::Text(")"));
        depth == 0 && token == Token::Text("to")
    });
    result.is_some_and(|result| first_pointer(tokens) == first_pointer(&tokens[result..]))
}

fn map_line(line: &str, numbers: [u32; 5], out: &mut String) {
    let tokens = tokens(line, numbers);
    let private = format!("addrspace({})", numbers[0]);
    let mut lacks_space = line.starts_with('@');
    let is_alloca = tokens.contains(&Token::Text("alloca"));
    for (index, &token) in tokens.iter().enumerate() {
        match token {
            Token::Pointer(space) => *out += &format!("ptr addrspace({space})"),
            Token::Space(space) => {
                lacks_space = false;
                *out += &format!("addrspace({space})");
            }
            Token::Text(kind @ ("global" | "constant")) if lacks_space => {
                lacks_space = false;
                *out += &format!("{private} {kind}");
            }
            Token::Text("addrspacecast") if is_within_a_space(&tokens[index + 1..]) => *out += "bitcast",
            Token::Text(bytes) if is_alloca && index >= 2 && tokens[index - 2] == Token::Text("align") => {
                *out += &format!("{bytes}, {private}");
            }
            Token::Text(text) => *out += text,
        }
    }
    out.push('\n');
}

#[cfg(test)]
mod tests {
    #[test]
    fn types_variables_and_casts_move_and_strings_stay() {
        for (logical, physical) in [
            (
                r#"@ptr = addrspace(2) constant [17 x i8] c"ptr addrspace(1)\00""#,
                r#"@ptr = addrspace(1) constant [17 x i8] c"ptr addrspace(1)\00""#,
            ),
            ("@table = private constant i8 0", "@table = private addrspace(5) constant i8 0"),
            (
                "  %ptr = alloca <2 x ptr>, align 8",
                "  %ptr = alloca <2 x ptr addrspace(5)>, align 8, addrspace(5)",
            ),
            (
                "  %1 = addrspacecast ptr addrspace(1) addrspacecast (ptr addrspace(2) @a to ptr addrspace(1)) to ptr",
                "  %1 = addrspacecast ptr addrspace(1) bitcast (ptr addrspace(1) @a to ptr addrspace(1)) to ptr addrspace(5)",
            ),
        ] {
            let mut mapped = String::new();
            super::map_line(logical, [5, 1, 1, 3, 0], &mut mapped);
            assert_eq!(mapped.trim_end(), physical);
        }
    }
}
