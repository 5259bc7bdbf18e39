//! Matching typed text against the choices of a field.

use crate::domain::text::split_folded_words;

/// The choices that `typed` matches best. In descending order of precedence, it is the whole choice, some whole words
/// of it, its prefix, or the prefix of a later word. Letter case, accents and the kind of separator are ignored.
pub fn find_matches<'a>(choices: &'a [String], typed: &str) -> Vec<&'a str> {
    let typed = normalize(typed);
    if typed.trim().is_empty() {
        return Vec::new();
    }
    let prefix = typed.trim_end();
    let rank = |choice: &str| {
        let choice = normalize(choice);
        let tests = [choice == typed, choice.contains(&typed), choice.starts_with(prefix), choice.contains(prefix)];
        tests.iter().position(|is_match| *is_match)
    };
    let best_rank = choices.iter().filter_map(|choice| rank(choice)).min();
    choices.iter().map(String::as_str).filter(|choice| best_rank.is_some() && rank(choice) == best_rank).collect()
}

/// Every word has a space on each side.
fn normalize(text: &str) -> String {
    format!(" {} ", split_folded_words(text).join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Medication, Sex, Task, Word};

    fn find(choices: &[&str], typed: &str) -> String {
        find_matches(&Vec::from_iter(choices.iter().map(ToString::to_string)), typed).join("|")
    }

    #[test]
    fn every_word_typed_in_full_selects_itself() {
        for choices in [Medication::words(), Sex::words(), Task::words(), vec!["2", "2a", "2b"]] {
            for choice in &choices {
                assert_eq!(find(&choices, &choice.to_uppercase().replace('-', " ")), *choice);
            }
        }
    }

    #[test]
    fn a_partial_word_gives_every_candidate() {
        assert_eq!(find(&Medication::words(), "o"), "on|off");
        assert_eq!(find(&Task::words(), "postural"), "postural-tremor");
        assert_eq!(find(&Task::words(), "tremor"), "rest-tremor|postural-tremor");
        assert_eq!(find(&["not asked", "yes", "no, declined"], "no"), "no, declined");
        assert_eq!(find(&["not asked", "yes", "no, declined"], "decl"), "no, declined");
        assert_eq!(find(&Sex::words(), "woman"), "");
    }
}
