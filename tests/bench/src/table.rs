//! Markdown tables that also line up on a terminal.

use std::fmt;

/// The first column is set to the left and the others to the right. One with no heading is left out.
pub struct Table<const N: usize> {
    rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    pub fn new(headings: [&str; N]) -> Self {
        Self { rows: vec![headings.map(str::to_owned)] }
    }

    pub fn push(&mut self, row: [&str; N]) {
        self.rows.push(row.map(str::to_owned));
    }
}

impl<const N: usize> fmt::Display for Table<N> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width =
            |column: usize| self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let rule: [String; N] = std::array::from_fn(|column| match column {
            0 => "-".repeat(width(column)),
            _ => "-".repeat(width(column).saturating_sub(1)) + ":",
        });
        for row in [&self.rows[0], &rule].into_iter().chain(&self.rows[1..]) {
            write!(f, "| {:<1$} |", row[0], width(0))?;
            for column in (1..N).filter(|&column| !self.rows[0][column].is_empty()) {
                write!(f, " {:>1$} |", row[column], width(column))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) = units.into_iter().find(|(scale, _)| seconds >= *scale).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", three_figures(seconds / scale))
}

pub fn times(ratio: f64) -> String {
    three_figures(ratio) + "x"
}

fn three_figures(value: f64) -> String {
    format!("{value:.*}", usize::from(value < 100.0) + usize::from(value < 10.0))
}
