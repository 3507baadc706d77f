//! Finds each `__has_include` in a program's text, as clang does not say what it looked for.

use anyhow::{Result, ensure};
use clbake_format::headers::names_after;

use crate::includes::{Directive, Unhashable};

const KEYWORD: &str = "__has_include";

/// Takes each file's text, with the directive that it belongs to.
pub fn find_all<'t>(texts: impl Iterator<Item = (&'t [u8], Option<u32>)> + Clone) -> Result<Vec<Directive>> {
    if texts.clone().all(|(text, _)| memchr::memmem::find(text, KEYWORD.as_bytes()).is_none()) {
        return Ok(Vec::new());
    }
    let texts: Vec<_> = texts.map(|(text, includer)| (without_comments(text), includer)).collect();
    let lines = || texts.iter().flat_map(|(text, includer)| text.lines().map(move |line| (line, *includer)));
    // After `#define HAS(x) __has_include(x)`, `HAS` is as good as the keyword.
    let wrapper = |line| defined_name(line).filter(|_| has_unspelt_call(line, KEYWORD));
    let mut keywords: Vec<_> = lines().filter_map(|(line, _)| wrapper(line)).chain([KEYWORD]).collect();
    keywords.sort_unstable();
    keywords.dedup();

    let mut probes = Vec::new();
    for (line, includer) in lines().filter(|(line, _)| wrapper(line).is_none()) {
        for &keyword in keywords.iter().filter(|&&keyword| defined_name(line) != Some(keyword)) {
            ensure!(
                !has_unspelt_call(line, keyword),
                Unhashable(format!(
                    "`{keyword}` takes its name from a macro, so the runtime could not check that header\n  \
                     help: spell the name out, as in {KEYWORD}(\"config.h\")"
                ))
            );
            let probe = |(name, angled): (&str, bool)| Directive { name: name.to_owned(), angled, includer };
            probes.extend(names_after(keyword, line.as_bytes()).map(probe));
        }
    }
    Ok(probes)
}

fn is_word(next: char) -> bool {
    next.is_alphanumeric() || next == '_'
}

/// The macro with parameters that a line defines.
fn defined_name(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("define")?.trim_start();
    rest.split_once('(').map(|(name, _)| name).filter(|name| !name.is_empty() && name.chars().all(is_word))
}

/// Whether a line of the preprocessor's calls `keyword` on other than a header's name.
fn has_unspelt_call(line: &str, keyword: &str) -> bool {
    let is_unspelt = |at: usize| {
        let argument = line[at + keyword.len()..].trim_start().strip_prefix('(');
        !line[..at].ends_with(is_word)
            && argument.is_some_and(|text| !text.trim_start().starts_with(['"', '<']))
    };
    let is_own_name = |at: usize| line[..at].trim_end().ends_with("define");
    line.trim_start().starts_with('#')
        && line.match_indices(keyword).any(|(at, _)| is_unspelt(at) && !is_own_name(at))
}

/// Continued lines are joined too.
fn without_comments(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text).replace("\\\n", "");
    let (mut code, mut rest) = (String::new(), &text[..]);
    while let Some(start) = rest.find(['/', '"', '\'']) {
        let (before, from) = rest.split_at(start);
        let (length, is_comment) = match from.as_bytes() {
            [b'/', b'/', ..] => (from.find('\n').unwrap_or(from.len()), true),
            [b'/', b'*', ..] => (from[2..].find("*/").map_or(from.len(), |end| end + 4), true),
            [b'/', ..] => (1, false),
            _ => (literal_length(from), false),
        };
        code.extend([before, if is_comment { " " } else { &from[..length] }]);
        rest = &from[length..];
    }
    code + rest
}

/// Of the string or character at the start of `text`, which ends with its line at the latest.
fn literal_length(text: &str) -> usize {
    let (quote, mut is_escaped) = (text.as_bytes()[0], false);
    let ends = |byte: u8| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        is_escaped = byte == b'\\' && !was_escaped;
        byte == b'\n' || byte == quote && !was_escaped
    };
    text.bytes().skip(1).position(ends).map_or(text.len(), |end| end + 2)
}

#[cfg(test)]
mod tests {
    fn names(text: &str) -> Option<String> {
        let probes = super::find_all([(text.as_bytes(), None)].into_iter()).ok()?;
        Some(probes.into_iter().map(|probe| probe.name + " ").collect())
    }

    #[test]
    fn probes_are_found_through_wrappers_and_not_in_comments() {
        let wrapper =
            "#ifdef __has_include\n#define HAS(x) \\\n __has_include(x)\n#else\n#define HAS(x) 0\n#endif\n";
        for (text, expected) in [
            ("#if 1 // __has_include(...)\n/*\n#if __has_include(X) */".to_owned(), Some("")),
            ("char *s = \"/*\", c = '\"';\n#if __has_include (<a.h>)".to_owned(), Some("a.h ")),
            ("#define __has_include(x) 0".to_owned(), Some("")),
            (wrapper.to_owned(), Some("")),
            (format!("{wrapper}#if HAS(\"b.h\") && ALIAS_HAS(1)"), Some("b.h ")),
            (format!("{wrapper}#if HAS(NAME)"), None),
            ("#if __has_include(NAME)".to_owned(), None),
        ] {
            assert_eq!(names(&text).as_deref(), expected, "{text}");
        }
    }
}
