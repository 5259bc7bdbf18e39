//! Data for other programs, one file for each format. Knows nothing of the database.

pub mod bids;
mod csv_file;
pub mod fhir;
pub mod fhir_server;
pub mod files;
pub mod redcap;
mod sheet;
pub mod tables;
mod wide;
mod xlsx;

use std::borrow::Cow;
use std::io;

use chrono::NaiveDate;

use crate::care::programming::{Hemisphere, Setting, SideEffect, Unit};
use crate::domain::{Moment, Patient, Side, Task, Treatment, Verdict, words};
use crate::recording::Recorded;

/// What is being exported. Each pass gives the same visits, a patient's together and oldest first.
pub trait Cohort {
    type Error: From<io::Error>;

    fn is_identified(&self) -> bool;

    fn each_visit(&self, take: impl FnMut(&Person, &Visit) -> io::Result<()>) -> Result<(), Self::Error>;
}

pub struct Person {
    /// A pseudonym, or the record number.
    pub id: String,
    /// Letters and digits that stay theirs, whatever becomes of the record number.
    pub key: String,
    /// In a pseudonymised export, the fields that identify are empty.
    pub details: Patient,
    pub is_synthetic: bool,
}

pub struct Visit {
    /// Of this patient's, in this export.
    pub is_first: bool,
    pub day: NaiveDate,
    pub age_years: Option<u32>,
    pub levodopa_equivalent_mg: Option<f64>,
    pub events: Vec<Event>,
}

/// A recording or a bedside assessment.
#[derive(Default)]
pub struct Event {
    pub id: String,
    /// A pseudonymised export has no time of day.
    pub at: Option<Moment>,
    /// `None` for an assessment.
    pub task: Option<Task>,
    pub side: Option<Side>,
    pub treatment: Treatment,
    pub verdict: Option<Verdict>,
    pub minutes_since_dose: Option<f64>,
    pub challenge_mg: Option<f64>,
    pub trial: Option<Trial>,
    pub values: Vec<Value>,
    /// Only for REDCap: its number among the patient's events, which never changes.
    pub instance: u32,
    /// Only for BIDS.
    pub samples: Option<Recorded>,
}

/// A recording's place in a programming visit.
pub struct Trial {
    pub hemisphere: Hemisphere,
    pub unit: Unit,
    /// `None` is a baseline.
    pub setting: Option<Setting>,
    pub side_effect: SideEffect,
    pub is_lasting: bool,
}

words! {
    pub enum Kind { Attempt, Measure, Rating, ModelScore, Bedside, Total, ProratedTotal }
}

pub struct Value {
    pub kind: Kind,
    pub name: Cow<'static, str>,
    pub label: Cow<'static, str>,
    /// Where the event has none.
    pub side: Option<Side>,
    /// The number, or the reason for none.
    pub outcome: Result<f64, String>,
    pub unit: &'static str,
    pub interval: Option<(f64, f64)>,
    /// The rater or the model.
    pub by: String,
    /// Of the method or the scale.
    pub version: Option<u32>,
}

impl Event {
    /// To the second, or else the visit's day.
    fn when(&self, visit: &Visit) -> String {
        self.at.map_or_else(|| visit.day.to_string(), |at| at.to_rfc3339_opts(chrono::SecondsFormat::Secs, false))
    }
}
