//! The nouns of a movement-disorder clinic. Depends on nothing else in the crate.

pub mod dates;
pub mod diagnosis;
pub mod dosage;
pub mod file_name;
mod ids;
mod material;
mod patient;
pub mod protocol;
pub mod scale;
pub mod sheet;
pub mod text;
mod treatment;
mod vocabulary;

pub use diagnosis::Diagnosis;
pub use ids::*;
pub use material::Material;
pub use patient::*;
pub use treatment::{Treatment, TreatmentUpdate};
pub use vocabulary::*;

/// An instant with the UTC offset that was in force where it happened.
pub type Moment = chrono::DateTime<chrono::FixedOffset>;

pub fn now() -> Moment {
    chrono::Local::now().fixed_offset()
}
