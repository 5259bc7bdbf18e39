//! `settings` and `diagnosis`.

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::json;

use super::options::word;
use super::output::Output;
use super::session::sign_in;
use crate::clinic::Action;
use crate::domain::Diagnosis;
use crate::domain::dates::DateOrder;
use crate::report::{Section, row};

#[derive(Args)]
pub struct SettingsCommand {
    /// How the clinic writes a date such as 01/02/2024
    #[arg(long, value_parser = word::<DateOrder>())]
    date_order: Option<DateOrder>,
}

impl SettingsCommand {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::OwnAccount)?;
        let mut settings = clinic.get_settings()?;
        if self.date_order.is_some() {
            settings.date_order = self.date_order;
            clinic.update_settings(&settings)?;
        }
        let date_order = settings.date_order.map_or("not set".into(), |order| order.to_string());
        let rows = [row!["Date order", date_order], row!["Idle lock", format!("{} minutes", settings.lock_minutes)]];
        out.show(settings, || vec![Section::new("", rows)])
    }
}

#[derive(Subcommand)]
pub enum DiagnosisCommand {
    /// Each code, with the texts that select it
    List,
    /// Add a code, or add synonyms to one. It applies to every patient whose diagnosis is its name or a synonym
    Add {
        code: String,
        /// [default: as it was, or else the code]
        #[arg(long)]
        name: Option<String>,
        /// Other texts that mean it
        #[arg(long, value_delimiter = ',', value_name = "TEXTS")]
        synonyms: Vec<String>,
    },
}

impl DiagnosisCommand {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::ListPatients)?;
        let diagnoses = clinic.list_diagnoses()?;
        match self {
            Self::List => {
                let rows = diagnoses
                    .iter()
                    .map(|diagnosis| row![diagnosis.code, diagnosis.name, diagnosis.synonyms.join(", ")]);
                out.table(&diagnoses, &["Code", "Name", "Synonyms"], rows)
            }
            Self::Add { code, name, synonyms } => {
                let existing = diagnoses.into_iter().find(|diagnosis| diagnosis.code.eq_ignore_ascii_case(&code));
                let mut diagnosis = existing.unwrap_or(Diagnosis { name: code.clone(), code, synonyms: Vec::new() });
                diagnosis.name = name.unwrap_or(diagnosis.name);
                diagnosis.synonyms.retain(|synonym| !synonyms.contains(synonym));
                diagnosis.synonyms.extend(synonyms);
                clinic.save_diagnosis(&diagnosis)?;
                out.done(json!({ "code": diagnosis.code }), format_args!("Saved {}.", diagnosis.code))
            }
        }
    }
}
