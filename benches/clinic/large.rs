//! Grows the demo into a large clinic.

use chrono::{Days, NaiveDate, TimeDelta};
use rand::RngExt;
use rand::seq::IndexedRandom;
use tremorlab::clinic::Filing;
use tremorlab::domain::*;
use tremorlab::recording::Recorded;
use tremorlab::registry::{Attempt, Context, Home, Note, Registry, Samples};
use tremorlab::synth::Drawing;

use crate::support::Site;

const PATIENTS: u64 = 100_000;
const MEASURES: usize = 1_000_000;

fn context(days_ago: i64, side: Side) -> Context {
    let (treatment, device, protocol) = Default::default();
    Context { at: now() - TimeDelta::days(days_ago), task: Task::Circle, side, treatment, device, protocol }
}

fn circle(seconds: f64, tremor_mm: f64, seed: u64) -> Recorded {
    Recorded::Pen(Drawing { seconds, tremor_mm, seed, ..Drawing::default() }.draw().pen)
}

/// The patient LONG, with sixty visits.
pub fn add_ten_years(site: &Site) {
    site.ok("patient add --id LONG --name Synthetic~Long --consent research");
    let filing = |at: u64| Filing {
        context: context(61 * (at / 2) as i64, [Side::Right, Side::Left][at as usize % 2]),
        file_name: String::new(),
        recorded: circle(100.0, 5.0 - at as f64 / 30.0, at),
        is_incomplete: false,
    };
    let clinic = site.clinic();
    clinic.import(clinic.patient("LONG").unwrap().id, &(0..120).map(filing).collect::<Vec<_>>()).unwrap();
}

/// Its recordings share fifty drawings' measures, and hold a tenth of a second of samples, to spare the disk.
pub fn grow(site: &Site) {
    let registry = Registry::open(&Home(site.path("home")), site.key()).unwrap();
    let analyses: Vec<_> = (0..50).map(|seed| circle(100.0, seed as f64 / 8.0, seed).analyse(Task::Circle)).collect();
    let (mut random, by) = (tremorlab::stats::random(7, 0), AccountId(1));
    let syllables: Vec<&str> = "an ber ca do el fi go ha in jo ka lü ma ne or pé qui ra son ti".split(' ').collect();
    let fill = |db: tremorlab::registry::Db| -> tremorlab::registry::Result<()> {
        let mut measures = 0;
        for number in 0..PATIENTS {
            let mut word = |length| syllables.sample(&mut random, length).copied().collect::<String>();
            let (name, born) = (format!("{}, {}", word(4), word(2)), NaiveDate::from_ymd_opt(1935, 1, 1).unwrap());
            let born = Some(born + Days::new(random.random_range(0..15_000)));
            let patient =
                Patient { number: format!("{number:07}"), name, born, group: "ET".into(), ..Patient::default() };
            let (id, first) = (db.put_patient(None, &patient, true)?, random.random_range(400..3000));
            db.add_consent(id, Purpose::Research, Some(true), by)?;
            db.audit(by, "edit-patient", Note { patient: Some(id), ..Note::default() })?;
            for at in (0..4).take(if number % 12 == 0 && measures < MEASURES { 4 } else { 0 }) {
                let (samples, analysis) =
                    (Samples::pack(&circle(0.1, 1.0, 4 * number + at))?, analyses.choose(&mut random).unwrap());
                let context = context(first - 200 * (at / 2) as i64, [Side::Right, Side::Left][at as usize % 2]);
                let recording =
                    db.add_recording(id, &context, (Origin::Synthetic, ""), Attempt::Complete(&samples), by)?;
                db.add_analysis(recording, analysis)?;
                measures += analysis.readings.len();
            }
        }
        Ok(())
    };
    registry.write(fill).unwrap();
}
