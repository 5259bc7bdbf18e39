//! What each report holds.

use std::collections::BTreeSet;
use std::path::Path;

use chrono::NaiveDate;

use super::history::Histories;
use super::{Action, Clinic, Cohort, Entry, Error, History, Result, note, patient_note, patients, programming};
use crate::care::change::{Course, Like};
use crate::domain::{ModelId, Purpose, Side, Verdict, now};
use crate::figure::{Figure, pen, views};
use crate::measure::View;
use crate::progress::Progress;
use crate::registry::{Context, Db, Recording};
use crate::report::document::{Block, Document, Format};
use crate::report::{Section, headed, insights, or_dash, row};

#[derive(Clone)]
pub enum Subject {
    /// By record number. With a day, only that visit, with its challenge or programming.
    Patient(String, Option<NaiveDate>),
    Cohort,
    Model(ModelId),
}

fn table(title: &str, heading: &[&str], rows: Vec<Vec<String>>) -> Option<Block> {
    headed(title, heading.iter().map(|name| name.to_string()).collect(), rows).map(Block::Section)
}

fn in_pairs(title: &str, figures: Vec<Figure>) -> Vec<Block> {
    let titles = [title].into_iter().chain(std::iter::repeat(""));
    figures.chunks(2).zip(titles).map(|(pair, title)| Block::Figures(title.into(), pair.to_vec())).collect()
}

/// A pair of trends for each kind of result that was taken twice, the longest first.
fn trends(history: &History) -> Vec<Block> {
    let mut courses = history.courses();
    courses.retain(|course| course.points.len() > 1);
    courses.sort_by_key(|course| std::cmp::Reverse(course.points.len()));
    let mut shown = BTreeSet::new();
    let pair = |Course { like, .. }: Course| {
        let title =
            format!("Trend of {}: {}, {}; {}", like.task, like.tracked.label, like.tracked.unit(), like.treatment);
        shown
            .insert(Like { side: Side::Right, ..like.clone() })
            .then(|| Block::Figures(title, history.trends(&like).into()))
    };
    courses.into_iter().filter_map(pair).collect()
}

/// For each treatment of the latest visit with a drawing: each hand's first and latest drawing under that treatment.
fn drawings(db: Db, history: &History) -> Result<Vec<Block>> {
    let is_shown = |entry: &&Entry| {
        entry.recording.context.task.is_drawn()
            && entry.analysis.as_ref().is_some_and(|analysis| analysis.quality.verdict != Verdict::Retake)
    };
    let mut recordings: Vec<&Recording> =
        history.entries.iter().filter(is_shown).map(|entry| &entry.recording).collect();
    if recordings.iter().any(|recording| history.is_routine(recording)) {
        recordings.retain(|recording| history.is_routine(recording));
    }
    let Some(latest) = recordings.last().copied() else { return Ok(Vec::new()) };
    recordings.retain(|recording| recording.context.task == latest.context.task);
    let of_latest_visit = recordings.iter().filter(|recording| recording.visit == latest.visit);
    let mut blocks = Vec::new();
    for treatment in BTreeSet::from_iter(of_latest_visit.map(|recording| recording.context.treatment)) {
        let (mut paths, mut spectra, mut has_first) = (Vec::new(), Vec::new(), false);
        for side in [Side::Right, Side::Left] {
            let mut alike = recordings
                .iter()
                .filter(|recording| (recording.context.side, recording.context.treatment) == (side, treatment));
            let last = alike.next_back();
            let first = alike.next().filter(|first| Some(first.visit) != last.map(|last| last.visit));
            has_first |= first.is_some();
            for recording in first.into_iter().chain(last) {
                let day = recording.context.at.date_naive();
                let label = |figure: Figure| Figure { title: format!("{side}, {day}. {}", figure.title), ..figure };
                match View::of(&db.samples(recording.id)?.unpack()?, recording.context.task) {
                    View::Trace(trace) => {
                        paths.push(label(pen::trajectory(&trace, (0.0, trace.duration_s), 1)));
                        spectra.push(label(pen::spectrum(&trace, (0.0, trace.duration_s))));
                    }
                    View::Paper(tracing) => paths.push(label(views::drawing_at_one_scale(&tracing))),
                    View::Cycles(_) => {}
                }
            }
        }
        let title =
            format!("{} {}; {treatment}", if has_first { "First and latest" } else { "Latest" }, latest.context.task);
        blocks.push(Block::Figures(title, paths));
        if !spectra.is_empty() {
            blocks.push(Block::Figures(String::new(), spectra));
        }
    }
    Ok(blocks)
}

fn results(history: &History, is_wanted: impl Fn(NaiveDate) -> bool) -> Vec<Block> {
    let entries = || history.entries.iter().rev().filter(|entry| is_wanted(entry.recording.context.at.date_naive()));
    let forms = history.forms.iter().rev().filter(|form| is_wanted(form.assessment.content.at.date_naive()));
    let scored = entries().filter(|entry| !entry.scores.is_empty());
    let latest_day = scored.clone().next().map(|entry| entry.recording.context.at.date_naive());
    let scores = scored.filter(|entry| Some(entry.recording.context.at.date_naive()) == latest_day).flat_map(|entry| {
        let context = &entry.recording.context;
        entry.scores.iter().map(move |score| {
            row![
                context.at.date_naive(),
                format!("{} {}", context.side, context.task),
                context.treatment.label(),
                or_dash(score.sentences().first())
            ]
        })
    });
    let tables = [
        table("Latest scores", &["Date", "Task", "State", "Score"], scores.collect()),
        table("Scales", &["Date", "Scale", "State", "Total"], forms.map(|form| form.cells()[..4].to_vec()).collect()),
        table("Recordings", &Entry::HEADING, entries().map(Entry::cells).collect()),
    ];
    tables.into_iter().flatten().collect()
}

/// First whether they are better or worse, since when, and on what.
fn course_blocks(db: Db, history: &History) -> Result<Vec<Block>> {
    let medication = history.medication_section(now().date_naive());
    let Some(day) = history.days().pop() else {
        return Ok([Section::new("Results", [row!["Nothing is recorded yet."]]), medication]
            .map(Block::Section)
            .into());
    };

    let mut changes = history.changes(None, day).sections(&format!("Latest results, {day}"));
    // With nothing to compare, the findings themselves come first.
    if changes.first().is_some_and(|table| !table.has_heading) {
        let latest = history.entries.iter().filter(|entry| entry.recording.context.at.date_naive() == day);
        let finding = |entry: &Entry| {
            let Context { side, task, treatment, .. } = entry.recording.context;
            row![format!("{side} {task}, {treatment}: {}", or_dash(entry.sentences().first()))]
        };
        changes[0].rows.splice(..0, latest.map(finding));
    }
    // A slow decline is within variation from each visit to the next.
    if let [first, _, _, ..] = history.days()[..] {
        let overall = history.changes(Some(first), day).sections("Since the first visit").into_iter().next();
        changes.splice(1..1, overall.filter(|table| table.has_heading));
    }
    let mut trends = trends(history).into_iter();
    let mut blocks: Vec<Block> = changes.into_iter().chain([medication]).map(Block::Section).collect();
    let key = "Thin upright lines are changes of treatment. Thin level lines bound day-to-day variation around the \
        visit before. A stroke up from the bottom ends at a detection limit.";
    blocks.extend(trends.next().into_iter().flat_map(|first| [first, Block::Section(Section::new("", [row![key]]))]));
    blocks.extend(drawings(db, history)?.into_iter().chain(trends).chain(results(history, |_| true)));
    Ok(blocks)
}

fn visit_blocks(db: Db, history: &History, day: NaiveDate) -> Result<Vec<Block>> {
    let visit =
        history.visit_on(day).ok_or_else(|| Error::NotFound(format!("visit of theirs on {day}"), "patient show"))?;
    let mut blocks = Vec::new();
    for challenge in history.challenges.iter().filter(|own| own.visit == visit.id) {
        blocks.extend(
            history
                .challenge_sections(challenge)
                .into_iter()
                .map(Block::Section)
                .chain(in_pairs("", history.challenge_charts(challenge))),
        );
    }
    for session in history.programmings.iter().filter(|own| own.day == day) {
        blocks.extend(programming::programming(db, session.id)?.sections().into_iter().map(Block::Section));
    }
    blocks.extend(
        history.visit_sections(visit, &[]).into_iter().map(Block::Section).chain(results(history, |own| own == day)),
    );
    Ok(blocks)
}

fn contents(db: Db, subject: &Subject, histories: &mut Histories, progress: &Progress) -> Result<(String, Vec<Block>)> {
    match subject {
        Subject::Patient(number, day) => {
            let patient = patients::numbered(db, number)?;
            super::error::require(db.is_allowed(patient.id, Purpose::Care)?, || {
                "they have declined to be recorded, so there is no report".into()
            })?;
            let history = histories.of(db, patient)?;
            let (details, synthetic) = (&history.patient.details, history.patient.is_synthetic.then_some("synthetic"));
            let banner = details.identified_as(&details.name);
            let title = [&banner, &details.group]
                .into_iter()
                .map(String::as_str)
                .chain(synthetic)
                .filter(|part| !part.is_empty());
            Ok((
                title.collect::<Vec<_>>().join("; "),
                day.map_or_else(|| course_blocks(db, &history), |day| visit_blocks(db, &history, day))?,
            ))
        }
        Subject::Cohort => {
            let cohort = Cohort::whole(db, Cohort::MONTHS, progress)?;
            Ok((
                cohort.title(),
                table("", &Cohort::HEADING, cohort.rows().into_iter().map(|(_, cells)| cells).collect())
                    .into_iter()
                    .collect(),
            ))
        }
        Subject::Model(id) => {
            let model = super::models::stored(db, *id)?;
            let charts = in_pairs("Charts", insights::charts(&model.card.insights, &model.card.validation));
            Ok(("Model card".into(), model.sections().into_iter().map(Block::Section).chain(charts).collect()))
        }
    }
}

impl Clinic {
    pub(super) fn document(
        &self,
        db: Db,
        subject: &Subject,
        histories: &mut Histories,
        imprint: &str,
    ) -> Result<Document> {
        let (title, blocks) = contents(db, subject, histories, &self.progress)?;
        Ok(Document { title, imprint: imprint.into(), blocks })
    }

    pub(super) fn imprint(&self) -> Result<String> {
        Ok(format!(
            "{}, {}, by {}. tremorlab {}: no measure or model is clinically validated.",
            self.name()?,
            now().format("%Y-%m-%d %H:%M"),
            self.account.name,
            env!("CARGO_PKG_VERSION")
        ))
    }

    /// A report names its patients, so it is logged before any of it is written.
    pub fn report(&self, subject: &Subject, format: Format, path: &Path) -> Result<()> {
        let imprint = self.imprint()?;
        let bytes = self
            .read(Action::Report, |db| self.document(db, subject, &mut Histories::new(db)?, &imprint))?
            .bytes(format)?;
        let note = match subject {
            Subject::Patient(number, _) => patient_note(self.patient(number)?.id, "", format.extension()),
            Subject::Cohort => note("cohort", format.extension()),
            Subject::Model(id) => note(format!("model {id}"), format.extension()),
        };
        self.write_output(path, |out| self.log(Action::Report, note).and_then(|()| Ok(out.write_all(&bytes)?)))
    }
}
