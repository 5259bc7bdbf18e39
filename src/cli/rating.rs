//! `scale`, `rating` and `agreement`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::{Args, Subcommand};
use serde_json::json;

use super::options::{Dates, Text, Visit};
use super::output::Output;
use super::session::sign_in;
use crate::clinic::{Action, Error, RatingSource};
use crate::domain::AssessmentId;
use crate::domain::scale::{Field, Target};
use crate::registry::Assessment;
use crate::report::{Section, agreement, row};

#[derive(Args)]
pub struct Subject {
    /// SCALE, or SCALE:ITEM such as updrs3:21
    #[arg(long, alias = "scale", default_value = "tremor_score")]
    pub target: Target,
}

#[derive(Args)]
pub struct Agreement {
    /// Rows of recording, rater and score. Without it, the registry's ratings
    #[arg(conflicts_with = "target")]
    table: Option<PathBuf>,
    #[command(flatten)]
    subject: Subject,
    /// Only the recordings of this round
    #[arg(long, value_name = "ID", conflicts_with_all = ["target", "table"])]
    round: Option<crate::domain::RoundId>,
    #[command(flatten)]
    text: Text,
}

impl Agreement {
    pub fn run(self, out: Output) -> Result<()> {
        let result = match &self.table {
            Some(path) => {
                let grades =
                    agreement::read_grades(self.text.table(path)?).map_err(|error| Error::in_file(path, error))?;
                agreement::Agreement::of(&grades)
            }
            None => {
                let clinic = sign_in(Action::ViewAgreement)?;
                self.round.map_or_else(|| clinic.agreement(&self.subject.target), |id| clinic.round_agreement(id))?
            }
        };
        out.show(result.json(), || result.sections())
    }
}

#[derive(Subcommand)]
pub enum ScaleCommand {
    /// The clinic's scales
    List,
    /// A scale's fields and grades
    Show { scale: String },
    /// Add the clinic's own scale, or a new version of one, from a TOML file
    Add { file: PathBuf },
}

impl ScaleCommand {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::ListScales)?;
        match self {
            Self::List => {
                let scales: Vec<_> = clinic.scales()?.into_iter().map(|scale| scale.definition).collect();
                let rows = scales.iter().map(|scale| row![scale.id, scale.name, scale.version, scale.fields().len()]);
                out.table(&scales, &["Scale", "Name", "Version", "Fields"], rows)
            }
            Self::Show { scale } => {
                let scale = clinic.scale(&scale)?.definition;
                let line = |field: Field| row![field.id, field.label(), field.item.grades_in_words()];
                out.table(&scale, &["Field", "Label", "Grades"], scale.fields().into_iter().map(line))
            }
            Self::Add { file } => {
                let scale = clinic.add_scale(&file)?;
                out.done(json!({ "id": scale.id }), format_args!("Added {}, version {}.", scale.id, scale.version))
            }
        }
    }
}

#[derive(Subcommand)]
pub enum RatingCommand {
    /// Enter a whole scale at the bedside
    Add {
        #[command(flatten)]
        visit: Visit,
        #[arg(long)]
        scale: String,
        /// One for each field in the order of `scale show`, with x for a missing one
        #[arg(required = true, value_delimiter = ',')]
        grades: Vec<String>,
        /// The assessment that this one corrects or finishes. Its time and treatment stay, unless given
        #[arg(long, value_name = "ID")]
        replaces: Option<AssessmentId>,
    },
    /// Import ratings from CSV or XLSX: of recordings, or of visits by patient and date
    Import {
        file: PathBuf,
        /// SCALE, or SCALE:ITEM
        #[arg(long, alias = "target")]
        scale: Target,
        #[command(flatten)]
        text: Text,
        #[command(flatten)]
        dates: Dates,
    },
    /// Keep an assessment, but stop it from counting
    Withdraw {
        id: AssessmentId,
        #[arg(long)]
        reason: String,
    },
}

impl RatingCommand {
    pub fn run(self, out: Output) -> Result<()> {
        match self {
            Self::Add { visit, scale, grades, replaces } => {
                let clinic = sign_in(Action::Assess)?;
                let (patient, scale) = (clinic.patient(&visit.patient)?.id, clinic.scale(&scale)?);
                let (name, wanted, given) = (&scale.definition.id, scale.definition.fields().len(), grades.len());
                ensure!(given == wanted, "{name} has {wanted} fields, not {given}; give x for a missing one");
                let grade = |text: &String| {
                    let value = (!text.eq_ignore_ascii_case("x")).then(|| text.trim().parse()).transpose();
                    value.map_err(|_| anyhow!("\"{text}\" is not a grade; give a number, or x"))
                };
                let values = grades.iter().map(grade).collect::<Result<Vec<_>>>()?;
                let forms =
                    replaces.map(|_| clinic.open_patient(patient)).transpose()?.into_iter().flat_map(|own| own.forms);
                let old = forms.map(|form| form.assessment).find(|old| Some(old.id) == replaces);
                let (at, treatment) = visit.resolve(&clinic, old.map(|old| (old.content.at, old.content.treatment)))?;
                let rater = clinic.account().name.clone();
                let grades = scale.definition.by_field(&values);
                let new = Assessment { patient, at, scale: scale.id, rater, treatment, grades };
                let id = replaces.map_or_else(|| clinic.assess(&new), |old| clinic.correct_assessment(old, &new))?;
                let totals = scale.definition.totals(&values);
                let section =
                    Section::new(format!("Assessment {id}"), totals.iter().map(|total| row![total.name, total]));
                out.show(json!({ "id": id, "totals": totals }), || vec![section])
            }
            Self::Import { file, scale, text, dates } => {
                let source =
                    RatingSource { path: &file, target: scale, encoding: text.encoding, order: dates.date_order };
                let imported = sign_in(Action::ImportRatings)?.import_ratings(&source)?;
                out.done(&imported, &imported)
            }
            Self::Withdraw { id, reason } => {
                sign_in(Action::Withdraw)?.withdraw_assessment(id, &reason)?;
                out.done(json!({ "id": id }), format_args!("Withdrew assessment {id}."))
            }
        }
    }
}
