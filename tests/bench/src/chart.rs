//! The ratios as an SVG bar chart, on a logarithmic axis.

const WIDTH: f64 = 760.0;
const LEFT: f64 = 160.0;
const RIGHT: f64 = 50.0;
const TOP: f64 = 50.0;
const ROW: f64 = 13.0;

/// `ratios` is in ascending order.
pub fn draw(ratios: &[(&str, f64)]) -> String {
    let doublings = || ratios.iter().map(|(_, ratio)| ratio.log2());
    let (low, high) = (doublings().fold(-1.0, f64::min).floor(), doublings().fold(2.0, f64::max).ceil());
    let x = |ratio: f64| LEFT + (WIDTH - LEFT - RIGHT) * (ratio.log2() - low) / (high - low);
    let height = TOP + ROW * (ratios.len() + 1) as f64;
    let label = |x: f64, y: f64, anchor: &str, text: &str| {
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        format!(r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}">{text}</text>"#)
    };

    let mut lines = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}""#),
        r#"     font-family="sans-serif" font-size="11">"#.to_owned(),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        label(WIDTH / 2.0, 18.0, "middle", "clbake's speed over that of the faster of PoCL and Intel"),
    ];
    for doubling in low as i32..=high as i32 {
        let ratio = 2f64.powi(doubling);
        let colour = if doubling == 0 { "black" } else { "lightgrey" };
        lines.push(format!(r#"<path d="M{:.0} {}V{height}" stroke="{colour}"/>"#, x(ratio), TOP - 4.0));
        lines.push(label(x(ratio), TOP - 8.0, "middle", &format!("{ratio}x")));
    }
    for (row, &(name, ratio)) in ratios.iter().rev().enumerate() {
        let (y, end) = (TOP + ROW * row as f64, x(ratio));
        let colour = if ratio < 1.0 { "darkorange" } else { "steelblue" };
        lines.push(format!(r#"<path d="M{:.0} {y}H{end:.0}v10H{0:.0}z" fill="{colour}"/>"#, x(1.0)));
        lines.push(label(LEFT - 8.0, y + 9.0, "end", name));
        lines.push(label(end.max(x(1.0)) + 4.0, y + 9.0, "start", &format!("{ratio:.2}")));
    }
    lines.join("\n") + "\n</svg>\n"
}

#[cfg(test)]
mod tests {
    #[test]
    fn bars_run_from_parity_and_names_stay_text() {
        // The axis runs from 0.5x to 4x over 550 units, so parity is at 160 + 550 / 3.
        let chart = super::draw(&[("slow", 0.5), ("a<b", 4.0)]);
        assert!(chart.contains(r#"d="M343 50H710v10H343z" fill="steelblue""#), "{chart}");
        assert!(chart.contains(r#"d="M343 63H160v10H343z" fill="darkorange""#), "{chart}");
        assert!(chart.contains(">a&lt;b<"));
    }
}
