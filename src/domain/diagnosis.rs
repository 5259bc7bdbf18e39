//! Coded diagnoses. Rules and pseudonymised exports read the code, never a patient's free text.

use super::text::split_folded_words;

pub const CONTROL: &str = "control";
pub const ESSENTIAL_TREMOR: &str = "essential-tremor";
/// The code of any text that is not in the clinic's list.
pub const OTHER: &str = "other";
/// Diagnoses whose signs depend on the medication state.
pub const PARKINSONIAN: [&str; 2] = ["parkinsons-disease", "other-parkinsonism"];

/// An entry of the clinic's list.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Diagnosis {
    pub code: String,
    pub name: String,
    /// Other texts that mean this diagnosis.
    pub synonyms: Vec<String>,
}

impl Diagnosis {
    /// Every text that selects it, in normal form.
    pub fn list_terms(&self) -> impl Iterator<Item = String> {
        [&self.code, &self.name].into_iter().chain(&self.synonyms).map(|term| normalize_term(term))
    }
}

/// Drops letter case, accents, spaces and punctuation. A question mark stays, since "PD?" is not a diagnosis yet.
pub fn normalize_term(text: &str) -> String {
    split_folded_words(text).concat() + if text.contains('?') { "?" } else { "" }
}
