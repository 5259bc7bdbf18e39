//! The patients and visits that an export's options choose, from one snapshot.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io;
use std::ops::RangeInclusive;

use chrono::{Datelike, Days, Months, NaiveDate};

use super::events;
use super::mask::Mask;
use crate::clinic::error::require;
use crate::clinic::{Error, Result, history, patients};
use crate::domain::text::counted;
use crate::domain::{PatientId, Purpose, Task, now};
use crate::exchange::{Cohort, Event, Person, Visit};
use crate::progress::Progress;
use crate::registry::{Db, ExportFormat, ExportOptions, Recording, StoredScale};

pub struct Selection<'a> {
    db: Db<'a>,
    options: &'a ExportOptions,
    progress: &'a Progress,
    days: RangeInclusive<NaiveDate>,
    secret: Option<[u8; 32]>,
    scales: Vec<StoredScale>,
    /// In the order of their ids in the export, since that of their names would tell who is who.
    pub patients: Vec<PatientId>,
    left_out: usize,
    /// Patients, visits and values, in the last pass.
    counts: Cell<[usize; 3]>,
}

impl ExportOptions {
    pub(super) fn purpose(&self) -> Purpose {
        if self.is_identified { Purpose::Care } else { Purpose::Research }
    }

    pub(super) fn manner(&self) -> &'static str {
        if self.is_identified { "identified" } else { "pseudonymised, with shifted dates" }
    }

    pub(super) fn selects_by_true_date(&self) -> bool {
        self.is_last_month || self.from.or(self.to).is_some()
    }

    pub(super) fn shifted_days(&self) -> Result<RangeInclusive<NaiveDate>> {
        make_date_range(self.shifted_from, self.shifted_to)
    }

    pub(super) fn days(&self) -> Result<RangeInclusive<NaiveDate>> {
        let today = now().date_naive();
        let first = today - Days::new(today.day0().into());
        if self.is_last_month {
            Ok(first - Months::new(1)..=first - Days::new(1))
        } else {
            make_date_range(self.from, self.to)
        }
    }
}

fn make_date_range(from: Option<NaiveDate>, to: Option<NaiveDate>) -> Result<RangeInclusive<NaiveDate>> {
    let days = from.unwrap_or(NaiveDate::MIN)..=to.unwrap_or(NaiveDate::MAX);
    require(!days.is_empty(), || "the first date is after the last; swap them".into())?;
    Ok(days)
}

impl<'a> Selection<'a> {
    pub fn new(db: Db<'a>, options: &'a ExportOptions, progress: &'a Progress) -> Result<Self> {
        let purpose = options.purpose();
        let study = options.study.as_deref().map(patients::normalize_study_filter).transpose()?;
        let nobody = Self::of_nobody(db, options, progress)?;
        let only = options.patient.as_ref().map(|number| patients::numbered(db, number)).transpose()?;
        let mut chosen = db.candidates(purpose)?;
        chosen.retain(|one| {
            only.as_ref().is_none_or(|only| only.id == one.id)
                && study.as_ref().is_none_or(|study| one.study.to_lowercase() == *study)
        });
        let asked = chosen.len();
        require(asked > 0, || "no patient with a visit matches; check the study's name".into())?;
        chosen.retain(|one| one.is_allowed);
        require(!chosen.is_empty(), || {
            format!("no chosen patient has consented to {purpose}; record it (patient edit ID --consent {purpose})")
        })?;
        chosen.sort_by_cached_key(|one| Mask::new(nobody.secret, &one.study, one.uuid).patient(&one.number));
        Ok(Self { patients: chosen.iter().map(|one| one.id).collect(), left_out: asked - chosen.len(), ..nobody })
    }

    /// For a caller that has chosen its patients already.
    pub fn of_nobody(db: Db<'a>, options: &'a ExportOptions, progress: &'a Progress) -> Result<Self> {
        let secret = (!options.is_identified).then(|| db.secret_for("tremorlab pseudonyms")).transpose()?;
        let (days, scales, (patients, left_out, counts)) = (options.days()?, db.all_scales()?, Default::default());
        Ok(Self { db, options, progress, days, secret, scales, patients, left_out, counts })
    }

    /// Hands over one visit at a time, so that only its samples are ever in memory. Gives the person too.
    pub fn visits_of(&self, id: PatientId, mut take: impl FnMut(&Person, &Visit) -> io::Result<()>) -> Result<Person> {
        let (Self { db, options, scales, .. }, patient) = (self, patients::stored(self.db, id)?);
        let mask = Mask::new(self.secret, &patient.details.study, patient.uuid);
        let (person, mut days) = (mask.person(&patient), BTreeMap::<_, (Vec<Recording>, Vec<_>)>::new());
        let (wants_samples, mut care) = (options.format == ExportFormat::Bids, events::Care::of(*db, id)?);
        for recording in db.counted_recordings(id, options.purpose())? {
            let task = recording.context.task;
            let has_motion = recording.inability.is_none() && task != Task::PaperSpiral;
            if (options.tasks.is_empty() || options.tasks.contains(&task)) && (has_motion || !wants_samples) {
                days.entry(recording.context.at.date_naive()).or_default().0.push(recording);
            }
        }
        if options.tasks.is_empty() && !wants_samples {
            for form in history::forms(*db, scales, id, options.purpose())? {
                days.entry(form.assessment.content.at.date_naive()).or_default().1.push(form);
            }
        }
        let instances = (options.format == ExportFormat::Redcap).then(|| db.instances_of(id)).transpose()?;
        // One that was filed since the numbers were given waits for the next export.
        let numbered = |uuid, event: Event| match &instances {
            Some(instances) => instances.get(&uuid).map(|instance| Event { instance: *instance, ..event }),
            None => Some(event),
        };
        let shifted_days = options.shifted_days()?;
        days.retain(|day, _| self.days.contains(day) && shifted_days.contains(&mask.day(*day)));
        for (place, (day, (recordings, forms))) in days.into_iter().enumerate() {
            let mut events = Vec::new();
            for recording in recordings {
                let samples = wants_samples.then(|| db.samples(recording.id)?.unpack()).transpose()?;
                let (uuid, entry) = (recording.uuid, history::entry(*db, scales, recording)?);
                events.extend(numbered(uuid, Event { samples, ..events::of_entry(entry, &mut care, &mask) }));
            }
            events.extend(
                forms.iter().filter_map(|form| numbered(form.assessment.uuid, events::of_form(form, &care, &mask))),
            );
            let age_years = patient.details.age_years(day).map(|age_years| mask.age_years(age_years));
            let levodopa_equivalent_mg = care.levodopa_equivalent_mg(day);
            take(
                &person,
                &Visit { is_first: place == 0, day: mask.day(day), age_years, levodopa_equivalent_mg, events },
            )?;
        }
        Ok(person)
    }

    /// What the last pass held, and who was left out.
    pub fn summary(&self) -> String {
        let [patients, visits, values] = self.counts.get();
        let held = match self.options.format {
            ExportFormat::Bids => format!("the recordings of {}", counted(visits, "visit")),
            ExportFormat::Reports => "the reports".into(),
            _ => format!("{} from {}", counted(values, "value"), counted(visits, "visit")),
        };

        format!("{held} of {}, {}.{}", counted(patients, "patient"), self.options.manner(), self.left_out())
    }

    pub fn left_out(&self) -> String {
        match self.left_out {
            0 => String::new(),
            count => format!(" Left out for lack of {} consent: {count}.", self.options.purpose()),
        }
    }
}

impl Cohort for Selection<'_> {
    type Error = Error;

    fn is_identified(&self) -> bool {
        self.options.is_identified
    }

    fn each_visit(&self, mut take: impl FnMut(&Person, &Visit) -> io::Result<()>) -> Result<()> {
        let (underway, [mut patients, mut visits, mut values]) = (self.progress.begin(self.patients.len()), [0; 3]);
        for id in &self.patients {
            self.visits_of(*id, |person, visit| {
                (patients, visits) = (patients + usize::from(visit.is_first), visits + 1);
                values += visit.events.iter().map(|event| event.values.len()).sum::<usize>();
                take(person, visit)
            })?;

            underway.step()?;
        }
        self.counts.set([patients, visits, values]);
        Ok(())
    }
}
