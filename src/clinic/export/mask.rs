//! Hides who and when. Pseudonyms are stable within a study, and unrelated between studies.

use chrono::{Days, NaiveDate};
use uuid::Uuid;

use crate::domain::{Moment, Patient};
use crate::exchange::Person;
use crate::registry::StoredPatient;

/// For one patient. With no secret it hides nothing.
pub struct Mask {
    secret: Option<[u8; 32]>,
    study: String,
    patient: Uuid,
}

impl Mask {
    pub fn new(secret: Option<[u8; 32]>, study: &str, patient: Uuid) -> Self {
        Self { secret, study: study.to_lowercase(), patient }
    }

    fn hash(&self, kind: &str, of: &str) -> Option<blake3::Hash> {
        Some(blake3::keyed_hash(self.secret.as_ref()?, format!("{kind}\n{}\n{of}", self.study).as_bytes()))
    }

    fn pseudonym(&self, prefix: &str, of: &str) -> Option<String> {
        self.hash(prefix, of).map(|hash| format!("{prefix}-{}", &hash.to_hex()[..16]))
    }

    pub fn patient(&self, number: &str) -> String {
        self.pseudonym("P", &self.patient.to_string()).unwrap_or_else(|| number.into())
    }

    pub fn event(&self, id: Uuid) -> String {
        self.pseudonym("E", &id.to_string()).unwrap_or_else(|| id.to_string())
    }

    pub fn rater(&self, name: &str) -> String {
        self.pseudonym("R", &name.to_lowercase()).unwrap_or_else(|| name.into())
    }

    /// All of a patient's dates move back by the same 1 to 365 days.
    pub fn day(&self, day: NaiveDate) -> NaiveDate {
        let days = |hash: blake3::Hash| 1 + u64::from_le_bytes(hash.as_bytes().as_chunks().0[0]) % 365;
        day - Days::new(self.hash("shift", &self.patient.to_string()).map_or(0, days))
    }

    pub fn time(&self, at: Moment) -> Option<Moment> {
        self.secret.is_none().then_some(at)
    }

    /// So few are over 90 that their age would point to them.
    pub fn age_years(&self, age_years: u32) -> u32 {
        if self.secret.is_some() { age_years.min(90) } else { age_years }
    }

    /// No writer is handed a field that it should not write.
    pub fn person(&self, StoredPatient { details, is_synthetic, diagnosis_code, .. }: &StoredPatient) -> Person {
        let Patient { number, name, born, sex, group, study, dominant_hand, .. } = details.clone();
        // A study is one study in any letter case.
        let study = study.to_lowercase();
        let (id, open) = (self.patient(&number), Patient { sex, study, dominant_hand, ..Patient::default() });
        let (key, details) = match self.secret {
            Some(_) => (id.replace('-', ""), Patient { group: diagnosis_code.clone().unwrap_or_default(), ..open }),
            None => (self.patient.simple().to_string(), Patient { name, born, group, ..open }),
        };
        Person { id, key, details, is_synthetic: *is_synthetic }
    }
}
