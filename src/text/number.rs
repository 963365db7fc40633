//! Numbers in sentences.

/// `1234567` as `1,234,567`.
pub fn grouped(number: usize) -> String {
    let digits = number.to_string();
    let mut out = String::new();
    for (place, digit) in digits.chars().enumerate() {
        if place > 0 && (digits.len() - place).is_multiple_of(3) {
            out.push(',');
        }
        out.push(digit);
    }
    out
}

/// `1 token`, `2,000 tokens`.
pub fn counted(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", grouped(number))
}

/// Formats a share from 0 to 1 as `12%`, `1.9%` or `0.05%`. Other values are never rounded to `0%` or `100%`.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        0.0 => "0%".to_owned(),
        ..0.01 => "<0.01%".to_owned(),
        hundredths @ ..0.095 => format!("{hundredths:.2}%"),
        tenths @ ..9.95 => format!("{tenths:.1}%"),
        nearly_all @ 99.5..100.0 => format!("{:.1}%", nearly_all.min(99.9)),
        whole => format!("{}%", grouped(whole.round() as usize)),
    }
}

/// A change as `+12%`, `-1.9%` or `0%`.
pub fn signed_percent(change: f64) -> String {
    let sign = if change > 0.0 {
        "+"
    } else if change < 0.0 {
        "-"
    } else {
        ""
    };
    format!("{sign}{}", percent(change.abs().max(if change == 0.0 { 0.0 } else { 1e-4 })))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_and_pluralises() {
        assert_eq!([0, 999, 1000, 1_234_567].map(grouped), ["0", "999", "1,000", "1,234,567"]);
        assert_eq!([counted(1, "byte"), counted(0, "byte")], ["1 byte", "0 bytes"]);
    }
}
