//! Who a patient is.

use chrono::NaiveDate;

use super::{Handedness, Purpose, Sex};

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Patient {
    /// The clinic's record number. It is text: `00123` is not `123`.
    #[serde(rename = "id")]
    pub number: String,
    pub name: String,
    pub born: Option<NaiveDate>,
    pub sex: Sex,
    /// The diagnosis as free text.
    pub group: String,
    /// The code for a `group` that is not in the clinic's list of diagnoses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assigned_diagnosis_code: Option<String>,
    pub study: String,
    pub dominant_hand: Handedness,
    pub notes: String,
    pub consent: Consent,
}

impl Patient {
    pub fn age_years(&self, on: NaiveDate) -> Option<u32> {
        on.years_since(self.born?)
    }
}

/// The patient's latest answer for each purpose; `None` where they were never asked.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Consent {
    pub care: Option<bool>,
    pub training: Option<bool>,
    pub research: Option<bool>,
}

impl Consent {
    pub fn answer(&mut self, purpose: Purpose) -> &mut Option<bool> {
        match purpose {
            Purpose::Care => &mut self.care,
            Purpose::Training => &mut self.training,
            Purpose::Research => &mut self.research,
        }
    }
}
