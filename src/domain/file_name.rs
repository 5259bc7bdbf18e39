//! What the name of a file says about its recording, as in `0017_2019-03-27_left.png`.

use std::path::Path;

use super::dates::{DateOrder, parse_moment};
use super::text::split_folded_words;
use super::{Medication, Moment, Side};

const LEFT_WORDS: [&str; 6] = ["left", "lefthand", "lh", "links", "gauche", "izquierda"];
const RIGHT_WORDS: [&str; 7] = ["right", "righthand", "rh", "rechts", "droite", "droit", "derecha"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FileNameMetadata {
    pub side: Option<Side>,
    pub at: Option<Moment>,
    /// `on` or `off`, which may also refer to a stimulator.
    pub state: Option<Medication>,
}

impl FileNameMetadata {
    /// `record_number` is skipped, since it can look like a date.
    pub fn parse(path: &Path, record_number: &str, order: Option<DateOrder>) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let fields: Vec<&str> =
            stem.split(['_', ' ']).filter(|field| !field.eq_ignore_ascii_case(record_number)).collect();
        let words = split_words(&fields.join(" "));
        let contains_any = |candidates: &[&str]| words.iter().any(|word| candidates.contains(&word.as_str()));
        let side = match (contains_any(&LEFT_WORDS), contains_any(&RIGHT_WORDS)) {
            (false, false) => select_one([(Side::Left, contains_any(&["l"])), (Side::Right, contains_any(&["r"]))]),
            (is_left, is_right) => select_one([(Side::Left, is_left), (Side::Right, is_right)]),
        };
        Self {
            side,
            at: fields.iter().find_map(|field| parse_moment(field, order).ok()),
            state: select_one([(Medication::On, contains_any(&["on"])), (Medication::Off, contains_any(&["off"]))]),
        }
    }
}

/// The one candidate that is present; `None` for both or neither.
fn select_one<T>(candidates: [(T, bool); 2]) -> Option<T> {
    match candidates {
        [(value, true), (_, false)] | [(_, false), (value, true)] => Some(value),
        _ => None,
    }
}

/// Splits at punctuation, at digits and where a capital follows a small letter, as in `spiralLeft2`.
fn split_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_numeric() { ' ' } else { letter });
    }
    split_folded_words(&spaced)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_side_is_a_whole_word_of_the_name() {
        let cases = [
            ("circle_LEFT.csv", Some(Side::Left)),
            ("spiralRight2.csv", Some(Side::Right)),
            ("2024-03-27 rechts.csv", Some(Side::Right)),
            ("rest-L.csv", Some(Side::Left)),
            ("Wright_R_left.csv", Some(Side::Left)),
            ("Wright.csv", None),
            ("left_and_right.csv", None),
            ("R17_circle.csv", None),
        ];
        for (name, expected) in cases {
            assert_eq!(FileNameMetadata::parse(Path::new(name), "R17", None).side, expected, "{name}");
        }
    }
}
