//! The medication and stimulation states under which a result was taken.

use super::{Medication, Stimulation};

/// The treatment in force during a recording or a bedside rating.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct Treatment {
    pub medication: Medication,
    /// Of the left hemisphere, which acts on the right limbs.
    pub left_lead: Stimulation,
    pub right_lead: Stimulation,
}

/// The parts of a [`Treatment`] that a user stated.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TreatmentUpdate {
    pub medication: Option<Medication>,
    pub left_lead: Option<Stimulation>,
    pub right_lead: Option<Stimulation>,
}

impl TreatmentUpdate {
    pub fn apply_to(self, treatment: Treatment) -> Treatment {
        Treatment {
            medication: self.medication.unwrap_or(treatment.medication),
            left_lead: self.left_lead.unwrap_or(treatment.left_lead),
            right_lead: self.right_lead.unwrap_or(treatment.right_lead),
        }
    }
}

impl From<Treatment> for TreatmentUpdate {
    fn from(Treatment { medication, left_lead, right_lead }: Treatment) -> Self {
        Self { medication: Some(medication), left_lead: Some(left_lead), right_lead: Some(right_lead) }
    }
}

impl Treatment {
    /// A label for a table cell, such as `OFF` or `ON, DBS L off`. It tells any two known states apart.
    pub fn label(self) -> String {
        let medication = match self.medication {
            Medication::Unknown => "-",
            Medication::On => "ON",
            Medication::Off => "OFF",
            Medication::Between => "Transitional",
            Medication::Untreated => "Unmedicated",
        };
        let leads: Vec<String> = [("L", self.left_lead), ("R", self.right_lead)]
            .into_iter()
            .filter(|(_, state)| matches!(state, Stimulation::On | Stimulation::Off))
            .map(|(side, state)| format!("{side} {state}"))
            .collect();
        match self.medication {
            _ if leads.is_empty() => medication.into(),
            Medication::Unknown => format!("DBS {}", leads.join(" ")),
            _ => format!("{medication}, DBS {}", leads.join(" ")),
        }
    }
}

impl std::fmt::Display for Treatment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "medication {}", self.medication)?;
        for (name, lead) in [("left", self.left_lead), ("right", self.right_lead)] {
            if lead != Stimulation::Unknown {
                write!(f, ", {name} lead {lead}")?;
            }
        }
        Ok(())
    }
}
