//! Turns each `.cl` file into translation units, as the directives among its comments ask.
//!
//! | Directive | Meaning |
//! |---|---|
//! | `// Types: float double` | one module for each, with the macro `S` naming the type |
//! | `// Widths: all` | the file is included once for each vector width `N`, 1 first |
//! | `// Branches: keep` | its conditions are the same for all work-items, so they stay branches |

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::Result;

const WIDTHS: [u32; 6] = [1, 2, 3, 4, 8, 16];

/// Code that names none of these is the same for any size of pointer.
const POINTER_SIZED: [&str; 3] = ["size_t", "ptrdiff_t", "intptr_t"];

#[derive(Clone)]
pub struct Unit {
    pub name: String,
    pub text: String,
    /// The text of every file that it includes.
    pub dependencies: Vec<String>,
    pub keeps_branches: bool,
    /// None where it serves every size of pointer.
    pub pointer_bits: Option<u32>,
}

pub fn find_all(root: &Path) -> Result<Vec<Unit>> {
    let mut units = Vec::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "cl") {
                let expanded = expand(root, &path.strip_prefix(root)?.to_string_lossy())?;
                units.extend(expanded.into_iter().flat_map(for_each_pointer_size));
            }
        }
    }
    Ok(units)
}

fn for_each_pointer_size(unit: Unit) -> Vec<Unit> {
    // Every unit declares the primitives, and only `work_item.cl` calls those that give a `size_t`.
    let lines = unit.dependencies.iter().flat_map(|text| text.lines());
    let mut code = lines.filter(|line| !line.starts_with("PRIMITIVE ") && !line.starts_with("//"));
    if !code.any(|line| POINTER_SIZED.iter().any(|name| line.contains(name))) {
        return vec![unit];
    }
    let narrow = Unit { name: format!("{}-32", unit.name), pointer_bits: Some(32), ..unit.clone() };
    vec![narrow, Unit { pointer_bits: Some(64), ..unit }]
}

fn expand(root: &Path, file: &str) -> Result<Vec<Unit>> {
    let source = fs::read_to_string(root.join(file))?;
    let directive = |name: &str| source.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    let widths = if directive("// Widths:") == Some("all") { &WIDTHS[..] } else { &WIDTHS[..1] };
    let body: String =
        widths.iter().map(|n| format!("#define N {n}\n#include \"{file}\"\n#undef N\n")).collect();
    let stem = file.trim_end_matches(".cl").replace(['/', '\\'], "-");
    let unit = |name: String, defines: String| {
        let text = format!("{defines}#include \"include/prelude.h\"\n{body}");
        let dependencies = included_texts(root, &text)?;
        let keeps_branches = directive("// Branches:") == Some("keep");
        Ok(Unit { name, text, dependencies, keeps_branches, pointer_bits: None })
    };
    match directive("// Types:") {
        Some(types) => {
            types.split(' ').map(|s| unit(format!("{stem}-{s}"), format!("#define S {s}\n"))).collect()
        }
        None => Ok(vec![unit(stem, String::new())?]),
    }
}

/// Every `#include` names its file from the root, so there is no search path to follow.
fn included_texts(root: &Path, text: &str) -> Result<Vec<String>> {
    let mut seen = BTreeSet::new();
    let mut texts = Vec::new();
    let mut waiting = vec![text.to_owned()];
    while let Some(text) = waiting.pop() {
        for file in text.lines().filter_map(|line| line.strip_prefix("#include \"")?.split('"').next()) {
            if seen.insert(file.to_owned()) {
                waiting
                    .push(fs::read_to_string(root.join(file)).map_err(|error| format!("{file}: {error}"))?);
            }
        }
        texts.push(text);
    }
    Ok(texts)
}
