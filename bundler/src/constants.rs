//! Programs' tokens as C and Rust constants, for firmware that has no files to read them from.

use std::collections::BTreeMap;

use clbake_format::token::Token;

const NOTICE: &str = "Made by clbake: each program's token, for clCreateProgramWithBinary.";

/// Tokens by the names of their constants.
pub struct Constants(BTreeMap<String, Token>);

fn identifier(text: &str) -> String {
    let plain = |next: char| if next.is_ascii_alphanumeric() { next.to_ascii_uppercase() } else { '_' };
    let guard = if text.starts_with(|first: char| first.is_ascii_alphabetic()) { "" } else { "PROGRAM_" };
    guard.chars().chain(text.chars().map(plain)).collect()
}

fn byte_list(token: &Token) -> String {
    token.encode().map(|byte| byte.to_string()).join(", ")
}

impl Constants {
    /// Programs whose names give the same constant are told apart by the start of their ids.
    pub fn new<'a>(programs: impl Iterator<Item = (&'a str, Token)>) -> Self {
        Self(distinct_names(programs.map(|(name, token)| (identifier(name), token)), '_'))
    }

    pub fn to_c(&self, bundle: &str) -> String {
        let prefix = identifier(bundle);
        let constant = |(name, token): (&String, _)| {
            format!(
                "static const unsigned char {prefix}_{}[] = {{{}}};\n",
                name.to_uppercase(),
                byte_list(token)
            )
        };
        format!("/* {NOTICE} */\n#pragma once\n{}", self.0.iter().map(constant).collect::<String>())
    }

    pub fn to_rust(&self) -> String {
        let constant = |(name, token): (&String, _)| {
            let (name, bytes) = (name.to_uppercase(), Token::BYTES);
            format!("#[allow(dead_code)]\npub const {name}: [u8; {bytes}] = [{}];\n", byte_list(token))
        };
        format!("// {NOTICE}\n{}", self.0.iter().map(constant).collect::<String>())
    }
}

/// Programs that share a name each get the start of their id after it.
pub fn distinct_names(named: impl Iterator<Item = (String, Token)>, joint: char) -> BTreeMap<String, Token> {
    let mut by_name: BTreeMap<String, BTreeMap<_, _>> = BTreeMap::new();
    for (name, token) in named {
        by_name.entry(name).or_default().insert(token.id, token);
    }
    let mut distinct = BTreeMap::new();
    for (name, tokens) in by_name {
        for (id, token) in &tokens {
            let distinction = if tokens.len() > 1 { format!("{joint}{id:.12}") } else { String::new() };
            distinct.insert(format!("{name}{distinction}"), *token);
        }
    }
    distinct
}

#[cfg(test)]
mod tests {
    use clbake_format::Digest;

    use super::*;

    #[test]
    fn any_file_name_gives_a_constant_of_its_own() {
        let token = |byte| Token { source: Digest([byte; 32]), id: Digest([byte; 32]) };
        let programs = [("a-b", token(0xaa)), ("A_b", token(0xbb)), ("3x3 */é", token(1)), ("_", token(2))];
        let text = Constants::new(programs.into_iter()).to_rust();
        let names: Vec<_> =
            text.lines().filter_map(|line| line.strip_prefix("pub const ")?.split(':').next()).collect();
        assert_eq!(names, ["A_B_AAAAAAAAAAAA", "A_B_BBBBBBBBBBBB", "PROGRAM_3X3____", "PROGRAM__"]);
    }
}
