//! Medication, and its levodopa equivalent daily dose.
//!
//! The factors follow the systematic reviews of 2010 and 2023 on levodopa equivalence. Check them before clinical use.

use chrono::NaiveDate;

use super::text::split_folded_words;

/// Raised with any change of a factor.
pub const TABLE_VERSION: u32 = 2;

#[derive(Clone, Copy)]
enum Rule {
    /// For each daily milligram.
    Levodopa(f64),
    Times(f64),
    Flat(f64),
    /// A share of the levodopa that it goes with.
    Boosts(f64),
}

const DRUGS: &[(&str, Rule)] = &[
    ("levodopa", Rule::Levodopa(1.0)),
    ("levodopa-controlled-release", Rule::Levodopa(0.75)),
    ("levodopa-extended-release-capsule", Rule::Levodopa(0.5)),
    // Generic tablets of this name are the controlled-release formulation.
    ("levodopa-extended-release-tablet", Rule::Levodopa(0.75)),
    ("levodopa-intestinal-gel", Rule::Levodopa(1.11)),
    ("levodopa-inhaled", Rule::Levodopa(0.69)),
    ("pramipexole-salt", Rule::Times(100.0)),
    ("pramipexole-base", Rule::Times(143.0)),
    ("ropinirole", Rule::Times(20.0)),
    ("rotigotine", Rule::Times(30.0)),
    ("piribedil", Rule::Times(1.0)),
    ("apomorphine-injected", Rule::Times(10.0)),
    ("rasagiline", Rule::Times(100.0)),
    ("selegiline-oral", Rule::Times(10.0)),
    ("selegiline-sublingual", Rule::Times(80.0)),
    ("amantadine", Rule::Times(1.0)),
    ("safinamide", Rule::Flat(150.0)),
    ("entacapone", Rule::Boosts(0.33)),
    ("tolcapone", Rule::Boosts(0.5)),
    ("opicapone", Rule::Boosts(0.5)),
    ("propranolol", Rule::Flat(0.0)),
    ("primidone", Rule::Flat(0.0)),
];

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Prescription {
    pub drug: String,
    /// Of each dose. For levodopa, its own milligrams only: 100 in a 25/100 tablet.
    pub mg: f64,
    pub times_a_day: f64,
    pub started: NaiveDate,
    /// The first day without it.
    pub stopped: Option<NaiveDate>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Equivalent {
    pub mg: f64,
    /// With any of these, the total is incomplete.
    pub unknown_drugs: Vec<String>,
    pub table_version: u32,
}

pub fn drugs() -> impl Iterator<Item = &'static str> {
    DRUGS.iter().map(|(name, _)| *name)
}

/// The table's own spelling, or else the name as it was typed. A bare name that the table has in several forms is
/// refused with those forms.
pub fn drug_named(typed: &str) -> Result<String, String> {
    let key = split_folded_words(typed).join("-");
    let forms: Vec<&str> = drugs().filter(|name| name.starts_with(&format!("{key}-"))).collect();
    match drugs().find(|name| *name == key) {
        None if !forms.is_empty() => Err(format!("say which {key}: {}", forms.join(" or "))),
        known => Ok(known.unwrap_or(typed.trim()).into()),
    }
}

impl Prescription {
    pub fn is_taken_on(&self, day: NaiveDate) -> bool {
        self.started <= day && self.stopped.is_none_or(|stopped| day < stopped)
    }
}

impl Equivalent {
    pub fn of<'a>(taken: impl IntoIterator<Item = &'a Prescription>) -> Self {
        let (mut levodopa, mut others, mut boost, mut unknown_drugs) = (0.0, 0.0, 0.0f64, Vec::new());
        let mut flat = std::collections::BTreeMap::new();
        for Prescription { drug, mg, times_a_day, .. } in taken {
            match DRUGS.iter().find(|(name, _)| name == drug).map(|(_, rule)| *rule) {
                Some(Rule::Levodopa(factor)) => levodopa += factor * mg * times_a_day,
                Some(Rule::Times(factor)) => others += factor * mg * times_a_day,
                Some(Rule::Flat(total)) => _ = flat.insert(drug, total),
                Some(Rule::Boosts(share)) => boost = boost.max(share),
                None => unknown_drugs.push(drug.clone()),
            }
        }
        Self {
            mg: levodopa * (1.0 + boost) + others + flat.values().sum::<f64>(),
            unknown_drugs,
            table_version: TABLE_VERSION,
        }
    }
}

impl std::fmt::Display for Equivalent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.unknown_drugs[..] {
            [] => write!(f, "{:.0} mg", self.mg),
            unknown => write!(f, "at least {:.0} mg (no factor for {})", self.mg, unknown.join(", ")),
        }
    }
}
