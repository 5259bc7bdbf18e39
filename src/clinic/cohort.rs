//! Who has worsened, and who is overdue.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use chrono::{Months, NaiveDate};

use super::history::Histories;
use super::{Action, Clinic, Result, note};
use crate::domain::text::counted;
use crate::domain::{PatientId, diagnosis, now};
use crate::progress::Progress;
use crate::registry::{Db, LastSeen, StoredPatient};
use crate::report::row;

const MOST_OVERDUE_ON_SCREEN: u32 = 500;
/// The longest that a survey keeps another request waiting.
const INSTALMENT: Duration = Duration::from_millis(30);

pub struct Cohort {
    /// With what has worsened at their latest visit.
    pub worsened: Vec<(StoredPatient, NaiveDate, String)>,
    /// With what is at least twice as bad, where no call can be made.
    pub unjudged: Vec<(StoredPatient, NaiveDate, String)>,
    pub overdue: Vec<LastSeen>,
    has_more_overdue: bool,
    /// How many have results from two visits or more, and no call on any of the latest.
    pub without_a_call: usize,
    /// Still to be compared, the latest seen last.
    waiting: Vec<PatientId>,
    histories: Histories,
}

impl Cohort {
    /// Without a visit for this long, a patient is overdue.
    pub const MONTHS: u32 = 12;
    pub const HEADING: [&str; 4] = ["Name", "Number", "Last visit", "Why"];

    /// The worsened first.
    pub fn rows(&self) -> Vec<(&StoredPatient, Vec<String>)> {
        let worsened = self.worsened.iter().map(|(patient, day, what)| (patient, *day, format!("worse: {what}")));
        let unjudged = self.unjudged.iter().map(|(patient, day, what)| (patient, *day, format!("cannot tell: {what}")));
        let mut overdue_ids: HashSet<PatientId> = self.overdue.iter().map(|overdue| overdue.patient.id).collect();
        let mut rows: Vec<_> = worsened.chain(unjudged).collect();
        for (patient, _, why) in &mut rows {
            if overdue_ids.remove(&patient.id) {
                *why += "; overdue";
            }
        }
        let only_overdue = self.overdue.iter().filter(|overdue| overdue_ids.contains(&overdue.patient.id));
        rows.extend(only_overdue.map(|LastSeen { patient, day }| (patient, *day, "overdue".into())));
        rows.into_iter()
            .map(|(patient, day, why)| (patient, row![patient.details.name, patient.details.number, day, why]))
            .collect()
    }

    pub fn is_complete(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn title(&self) -> String {
        let worse = counted(self.worsened.len(), "patient");
        let at_least = if self.has_more_overdue { "at least " } else { "" };
        match self.waiting.len() {
            0 => format!(
                "Cohort: {worse} worse, {} could not be judged, {at_least}{} overdue",
                self.without_a_call,
                self.overdue.len()
            ),
            left => format!("Cohort: {worse} worse so far, {left} still to compare"),
        }
    }

    /// Has the overdue, and nobody compared yet. Controls are never overdue.
    fn begin(db: Db, months: u32, most_overdue: u32) -> Result<Self> {
        let due = now().date_naive() - Months::new(months.min(1200));
        let mut overdue = db.last_seen_before(due, most_overdue)?;
        let has_more_overdue = overdue.len() == most_overdue as usize;
        overdue.retain(|one| {
            !one.patient.has_diagnosis(diagnosis::CONTROL) && one.patient.details.consent.care != Some(false)
        });
        Ok(Self {
            worsened: Vec::new(),
            unjudged: Vec::new(),
            overdue,
            has_more_overdue,
            without_a_call: 0,
            waiting: db.list_returning_patients()?,
            histories: Histories::new(db)?,
        })
    }

    fn compare_next(&mut self, db: Db) -> Result<()> {
        // One who was erased meanwhile is passed over.
        let Some(patient) = self.waiting.pop().map(|id| db.patient(id)).transpose()?.flatten() else { return Ok(()) };
        let history = self.histories.of(db, patient)?;
        let [_, .., day] = history.days()[..] else { return Ok(()) };
        let changes = history.changes(None, day);
        self.without_a_call += usize::from(!changes.has_call());
        let lists = [(&mut self.worsened, changes.worsened()), (&mut self.unjudged, changes.doubled_with_no_call())];
        if let Some((list, what)) = lists.into_iter().find(|(_, what)| !what.is_empty()) {
            list.push((history.patient, day, what.join(", ")));
        }
        Ok(())
    }

    /// Everyone is compared, and those not seen within `months` are overdue too.
    pub(super) fn whole(db: Db, months: u32, progress: &Progress) -> Result<Self> {
        let mut cohort = Self::begin(db, months, u32::MAX)?;
        let underway = progress.begin(cohort.waiting.len());
        while !cohort.is_complete() {
            cohort.compare_next(db)?;
            underway.step()?;
        }
        Ok(cohort)
    }
}

impl Clinic {
    pub fn cohort(&self, months: u32) -> Result<Cohort> {
        self.log(Action::ViewPatient, note("cohort", ""))?;
        self.read(Action::ViewPatient, |db| Cohort::whole(db, months, &self.progress))
    }

    /// The cohort in instalments, for a screen: this begins one, or takes it a little further.
    pub fn survey(&self, so_far: Option<Cohort>) -> Result<Cohort> {
        so_far.is_none().then(|| self.log(Action::ViewPatient, note("cohort", ""))).transpose()?;
        self.read(Action::ViewPatient, |db| {
            let mut cohort = so_far.map_or_else(|| Cohort::begin(db, Cohort::MONTHS, MOST_OVERDUE_ON_SCREEN), Ok)?;
            let started = Instant::now();
            while !cohort.is_complete() && started.elapsed() < INSTALMENT {
                cohort.compare_next(db)?;
            }
            Ok(cohort)
        })
    }
}
