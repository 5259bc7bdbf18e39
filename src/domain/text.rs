//! Users' text, made safe to show and easy to match.

use std::borrow::Cow;

/// `text` with each character that a terminal would obey replaced by a visible mark.
pub fn inert(text: &str) -> Cow<'_, str> {
    let obeyed = |c: char| c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    if text.contains(obeyed) { text.replace(obeyed, "\u{FFFD}").into() } else { text.into() }
}

/// Lower case without accents, so that `muller` finds `Müller`.
pub fn folded(text: &str) -> String {
    deunicode::deunicode(text).to_lowercase()
}

/// The words of `text` in lower case without accents or punctuation.
pub fn split_folded_words(text: &str) -> Vec<String> {
    folded(text).split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(Into::into).collect()
}

/// A typed number, with either decimal mark. A comma that could separate thousands is refused.
pub fn number_within(text: &str, range: &std::ops::RangeInclusive<f64>) -> Result<f64, String> {
    let text = text.trim();
    if let Some((whole, fraction)) = text.split_once(',')
        && fraction.len() == 3
        && whole.parse::<u16>().is_ok_and(|whole| whole > 0)
    {
        return Err(format!("\"{text}\" has two readings; write {whole}{fraction} or {whole}.{fraction}"));
    }
    let number = text.replace(',', ".").parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("give a number from {} to {}", range.start(), range.end()))
}

/// `1 patient`, `2 patients`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A value for people to read: about three significant digits.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if size < 0.001 => format!("{value:.1e}"),
        size if size < 0.1 => format!("{value:.3}"),
        size if size < 10.0 => format!("{value:.2}"),
        size if size < 100.0 => format!("{value:.1}"),
        _ => format!("{value:.0}"),
    }
}

/// What is left of a user's text that is safe in a file's name.
pub fn file_safe(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric() || *c == '-').take(40).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comma_before_three_digits_is_ambiguous() {
        let range = 0.0..=2000.0;
        assert!(number_within("1,000", &range).unwrap_err().contains("write 1000 or 1.000"));
        assert_eq!(["0,125", "1,5", "1000"].map(|text| number_within(text, &range).unwrap()), [0.125, 1.5, 1000.0]);
    }

    #[test]
    fn escapes_and_direction_overrides_lose_their_effect() {
        assert_eq!(inert("a\x1b[2Jb\u{202E}c\u{9b}"), "a\u{FFFD}[2Jb\u{FFFD}c\u{FFFD}");
        assert_eq!(inert("Ærø Ωμέγα"), "Ærø Ωμέγα");
    }
}
