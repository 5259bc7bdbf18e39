//! The clinic's records in words, for the screens and the commands alike.

use super::{Entry, Form, RoundProgress};
use crate::domain::diagnosis::normalize_term;
use crate::domain::text::counted;
use crate::domain::{Patient, Status, now};
use crate::model::Method;
use crate::presentation::summarise_finding;
use crate::registry::{AuditRow, Job, JobState, PatientRow, StoredModel, StoredPatient, StoredScore};
use crate::report::{Section, card, findings, or_dash, row};

impl Patient {
    /// What stays in view so that nobody works on the wrong patient.
    pub fn banner(&self) -> String {
        // A long name must not push the other two identifiers off the screen.
        let name = match self.name.char_indices().nth(36) {
            Some((end, _)) => format!("{}...", &self.name[..end]),
            None => self.name.clone(),
        };
        self.identified_as(&name)
    }

    pub(super) fn identified_as(&self, name: &str) -> String {
        let born =
            self.born.zip(self.age_years(now().date_naive())).map(|(born, age)| format!(", born {born} ({age})"));
        format!("{name}, {}{}", self.number, born.unwrap_or_default())
    }
}

impl PatientRow {
    pub const HEADING: [&str; 6] = ["Name", "Number", "Born", "Diagnosis", "Last visit", "Rec."];

    pub fn cells(&self) -> Vec<String> {
        let Patient { name, number, born, group, .. } = &self.patient.details;
        row![name, number, or_dash(*born), group, or_dash(self.last_visit), self.recordings]
    }
}

impl StoredScore {
    pub fn sentences(&self) -> Vec<String> {
        let Self { model, target, .. } = self;
        let Some(score) = &self.score else {
            return vec![format!(
                "No {target} from model {model}: {}.",
                self.absent_because.as_deref().unwrap_or_default()
            )];
        };
        let synthetic = if self.is_synthetic { "synthetic " } else { "" };
        let seen = if self.was_trained_on { ", trained on this one" } else { "" };
        let drivers: Vec<String> = score
            .drivers
            .iter()
            .filter(|(_, points)| points.abs() >= 0.05)
            .map(|(label, points)| format!("{label} {points:+.1}"))
            .collect();
        let answer = match &score.classes[..] {
            [] => format!("{:.1} (90%: {:.1} to {:.1})", score.value, score.low, score.high),
            [class] => format!("most like \"{class}\""),
            [class, others @ ..] => format!("most like \"{class}\" (90%: or \"{}\")", others.join("\", \"")),
        };
        let drivers = (!drivers.is_empty()).then(|| format!("Driven by: {}.", drivers.join("; ")));
        [format!("{target} {answer}, {synthetic}model {model}{seen}.")].into_iter().chain(drivers).collect()
    }
}

impl StoredPatient {
    /// The diagnosis as typed, with its code where the two differ.
    pub fn describe_diagnosis(&self) -> String {
        let text = &self.details.group;
        match self.diagnosis_code.as_deref() {
            None => String::new(),
            Some(code) if text.is_empty() => code.into(),
            Some(code) if normalize_term(code) == normalize_term(text) => text.clone(),
            Some(code) => format!("{text} [{code}]"),
        }
    }
}

impl Entry {
    pub const HEADING: [&str; 6] = ["Date", "Task", "State", "Result", "Score", "Quality"];

    pub fn cells(&self) -> Vec<String> {
        let context = &self.recording.context;
        let tremor = match (self.recording.inability, &self.analysis) {
            (Some(why), _) => format!("unable: {why}"),
            (_, Some(analysis)) => summarise_finding(analysis),
            _ => "being measured".into(),
        };
        let score = self
            .scores
            .first()
            .and_then(|scored| scored.score.as_ref())
            .map(|score| score.classes.first().cloned().unwrap_or(format!("{:.1}", score.value)));
        let verdict = self.analysis.as_ref().map(|analysis| analysis.quality.verdict.to_string());
        let verdict = if self.recording.status == Status::Incomplete { Some("cut off".into()) } else { verdict };
        let task = format!("{} {}", context.side, context.task);
        row![context.at.date_naive(), task, context.treatment.label(), tremor, or_dash(score), or_dash(verdict)]
    }

    pub fn title(&self) -> String {
        let context = &self.recording.context;
        format!("{} {}, {}, {}", context.side, context.task, context.at.format("%Y-%m-%d %H:%M"), context.treatment)
    }

    /// What a clinician reads first.
    pub fn sentences(&self) -> Vec<String> {
        let withdrawn = self.recording.superseded_because.iter().map(|reason| format!("Withdrawn: {reason}."));
        let unable = self.recording.inability.map(|why| format!("Unable to perform: {why}."));
        let findings = self.analysis.iter().flat_map(findings::sentences);
        let cut_off = (self.recording.status == Status::Incomplete).then(|| "Incomplete: it was cut off.".into());
        withdrawn
            .chain(unable)
            .chain(cut_off)
            .chain(findings)
            .chain(self.scores.iter().flat_map(StoredScore::sentences))
            .collect()
    }

    pub fn sections(&self) -> Vec<Section> {
        let recording = &self.recording;
        let mut about: Vec<Vec<String>> = self.sentences().into_iter().map(|sentence| vec![sentence]).collect();
        about.push(row![format!("Origin: {}. {} {}", recording.origin, recording.file_name, recording.context.device)]);
        let rating = |graded: &super::Graded| {
            let grade = graded.rating.value.map(|value| value.to_string()).or(graded.rating.unrated_because.clone());
            row![graded.target, graded.rating.rater, or_dash(grade)]
        };
        let mut sections = vec![Section::new(format!("Recording {}: {}", recording.id, self.title()), about)];
        sections.extend((!self.ratings.is_empty()).then(|| Section::new("Ratings", self.ratings.iter().map(rating))));
        sections.extend(self.analysis.iter().flat_map(findings::measures));
        sections
    }
}

impl Form {
    /// Under [`Entry::HEADING`].
    pub fn cells(&self) -> Vec<String> {
        let (content, total) = (&self.assessment.content, or_dash(self.totals().last()));
        row![content.at.date_naive(), self.scale.definition.name, content.treatment.label(), total, "", ""]
    }

    pub fn sections(&self) -> Vec<Section> {
        let (content, scale) = (&self.assessment.content, &self.scale.definition);
        let title = format!("{}, {}, {}, by {}", scale.name, content.at.date_naive(), content.treatment, content.rater);
        let fields = scale.fields().into_iter().zip(self.values());
        vec![
            Section::new(title, self.totals().iter().map(|total| row![total.name, total])),
            Section::new("Fields", fields.map(|(field, value)| row![field.id, field.label(), or_dash(value)])),
        ]
    }
}

impl RoundProgress {
    pub const HEADING: [&str; 6] = ["#", "Name", "Scale", "State", "Size", "Disputed"];

    pub fn cells(&self) -> Vec<String> {
        let state = if self.is_closed {
            "closed"
        } else if self.is_standing {
            "standing"
        } else {
            "open"
        };
        row![self.id, self.name, self.target, state, self.recordings, self.awaiting_third_rater]
    }

    pub fn left_in_words(&self) -> String {
        self.left.iter().map(|(rater, left)| format!("{rater} {left}")).collect::<Vec<_>>().join(", ")
    }
}

impl StoredModel {
    pub const HEADING: [&str; 5] = ["#", "Model", "Made", "Held out", "State"];

    pub fn cells(&self) -> Vec<String> {
        let judged = &self.card.validation;
        let is_weak = !judged.beats_the_baseline();
        let marks = [
            (!self.recipe.has_same_features_as(self.method_version), "retrain"),
            (self.is_active, "active"),
            (!self.is_active && !is_weak, "not active"),
            (is_weak, "weak"),
            (self.is_imported, "imported"),
            (self.is_synthetic, "synthetic"),
        ];
        let state = marks.iter().filter(|(holds, _)| *holds).map(|(_, word)| *word).collect::<Vec<_>>().join(", ");
        let figure = judged.figures()[0].map(|figure| {
            if judged.classes().is_empty() {
                format!("r {figure:.2}")
            } else {
                format!("{:.0}% correct", 100.0 * figure)
            }
        });
        row![self.id, self.recipe, self.at.date_naive(), or_dash(figure), state]
    }

    pub fn sections(&self) -> Vec<Section> {
        let mut sections = card::summary(&self.card);
        let synthetic = if self.is_synthetic { ", on synthetic recordings" } else { "" };
        let detail = match &self.recipe.method {
            Method::Preset(preset) => format!("penalty {}", preset.penalty),
            Method::Plan(plan) => format!("selector {}", plan.pipeline.selector),
        };
        sections[0].title = format!("Model {}: {}, {detail}{synthetic}", self.id, self.recipe);
        sections.extend(card::details(&self.card));
        sections
    }

    pub fn has_the_aim_of(&self, other: &Self) -> bool {
        (self.recipe.task, &self.recipe.target) == (other.recipe.task, &other.recipe.target)
            && self.card.validation.classes() == other.card.validation.classes()
    }

    pub fn comparison(models: &[Self]) -> Vec<Section> {
        let name = |model: &Self| format!("Model {}", model.id);
        let about =
            |model: &Self| row![name(model), model.recipe, counted(model.card.recordings, "case"), model.card.split];
        let mut rows: Vec<Vec<String>> = Vec::new();
        for row in models.iter().flat_map(|model| card::figures(&name(model), &model.card.validation)) {
            rows.extend((!rows.contains(&row)).then_some(row));
        }
        let mut figures = Section::new("On unseen patients", rows);
        figures.rows.push(row![match models.iter().all(|model| model.has_the_aim_of(&models[0])) {
            true => "Each is judged on its own held-out cases. Overlapping intervals are a tie.",
            false => "They learn different things, so their figures cannot be compared.",
        }]);
        vec![Section::new("Models", models.iter().map(about)), figures]
    }
}

impl Job {
    pub const HEADING: [&str; 4] = ["#", "Job", "State", "Progress"];

    pub fn cells(&self) -> Vec<String> {
        let progress = match (self.state, self.left_s(), self.model) {
            (_, Some(left_s), _) if left_s < 100.0 => format!("{}/{}, {left_s:.0} s left", self.steps_done, self.steps),
            (_, Some(left_s), _) => format!("{}/{}, {:.0} min left", self.steps_done, self.steps, left_s / 60.0),
            (_, _, Some(model)) => format!("made model {model}"),
            (JobState::Done, ..) => counted(self.steps as usize, "recording"),
            _ => format!("{}/{}", self.steps_done, self.steps),
        };
        row![self.id, self.work, self.state, progress]
    }
}

impl AuditRow {
    pub const HEADING: [&str; 6] = ["#", "Time", "Account", "Action", "Patient", "What"];

    pub fn cells(&self) -> Vec<String> {
        row![
            self.sequence,
            self.at.format("%Y-%m-%d %H:%M:%S"),
            self.account,
            self.action,
            or_dash(self.patient.as_ref()),
            self.what()
        ]
    }

    pub fn what(&self) -> String {
        let parts = [
            self.subject.as_str(),
            self.detail.as_deref().unwrap_or_default(),
            self.grades.as_deref().unwrap_or_default(),
        ];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
    }
}

impl std::fmt::Display for crate::registry::ExportOptions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, {}", self.format, if self.is_identified { "identified" } else { "pseudonymised" })?;
        let dated = |word: &str, day: Option<chrono::NaiveDate>| {
            Some(format!("{word} {}", day.filter(|_| !self.is_last_month)?))
        };
        let parts = [
            (self.rows != Default::default()).then(|| format!("one row a {}", self.rows)),
            self.study.as_ref().map(|study| format!("study {study}")),
            dated("from", self.from),
            dated("to", self.to),
            self.is_last_month.then(|| "last month".into()),
            self.shifted_from.map(|day| format!("shifted dates from {day}")),
            self.shifted_to.map(|day| format!("shifted dates to {day}")),
        ];
        let mut parts = parts.into_iter().flatten().chain(self.tasks.iter().map(ToString::to_string));
        parts.try_for_each(|part| write!(f, ", {part}"))
    }
}
