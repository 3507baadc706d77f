//! Filling the marked places of a page of the docs.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

/// Replaces what stands between `<!-- SECTION -->` and the next `<!-- end -->`.
pub fn fill(file: &Path, section: &str, text: &str) -> Result<()> {
    let page = fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    let filled = filled(&page, section, text)
        .with_context(|| format!("{} lacks <!-- {section} --> or its <!-- end -->", file.display()))?;
    let partial = file.with_added_extension("partial");
    fs::write(&partial, filled)?;
    Ok(fs::rename(partial, file)?)
}

fn filled(page: &str, section: &str, text: &str) -> Option<String> {
    let marker = format!("<!-- {section} -->");
    let (before, rest) = page.split_once(&marker)?;
    let after = &rest[rest.find("<!-- end -->")?..];
    Some(format!("{before}{marker}\n\n{text}\n{after}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_named_section_changes() {
        let page = "<!-- a -->1<!-- end --> <!-- b -->2<!-- end --> <!-- c -->3<!-- end -->";
        assert_eq!(super::filled(page, "b", "new\n").unwrap(), page.replace('2', "\n\nnew\n\n"));
        assert_eq!(super::filled(page, "d", "new\n"), None);
    }
}
