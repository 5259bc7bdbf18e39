//! The quick ensemble against planted truth, over synthetic clinics with noisy raters.

use std::sync::LazyLock;

use rand::seq::SliceRandom;
use rayon::prelude::*;
use tremorlab::domain::scale::Target;
use tremorlab::domain::{PatientId, RecordingId, Task};
use tremorlab::learn::reservoir::{Reservoir, Signal};
use tremorlab::measure::circle::reservoir_input;
use tremorlab::measure::{Track, analyse};
use tremorlab::model::{Card, Case, Ensemble, Kind, Labelled, Model, Preset, Raw, Recipe, Training};
use tremorlab::stats::{correlation, mean, median, random};
use tremorlab::synth::{Cohort, Drawing, rating, severity};

const EACH: usize = 6;

static PRESET: LazyLock<Preset> = LazyLock::new(|| Preset::new(Kind::Ensemble));

struct Clinic {
    cases: Vec<Labelled>,
    signals: Vec<Signal>,
    tremor_mm: Vec<f64>,
}

fn clinic(patients: usize, seed: u64) -> Clinic {
    let cohort = Cohort { patients, drawings: patients * EACH, seconds: 30.0, seed };
    let drawings: Vec<Drawing> =
        (0..patients).flat_map(|index| cohort.subject(index).sessions).map(|one| one.drawing).collect();
    let case = |(index, drawing): (usize, &Drawing)| {
        let (pen, mut random) = (drawing.draw().pen, random(drawing.seed, 9));
        let grades = [-0.3, 0.0, 0.3].map(|bias| rating(drawing.tremor_mm, 10.0, bias, &mut random)).to_vec();
        let (recordings, patient) = (vec![RecordingId(index as i64)], PatientId((index / EACH) as i64));
        let case = Case::new(&analyse(&pen, Task::Circle), Task::Circle, "", true).unwrap();
        (
            Labelled { recordings, is_control: false, patient, label: median(&grades), grades, age_years: None, case },
            reservoir_input(&Track::new(&pen)).unwrap(),
        )
    };
    let (cases, signals) = drawings.par_iter().enumerate().map(case).unzip();
    Clinic { cases, signals, tremor_mm: drawings.iter().map(|drawing| drawing.tremor_mm).collect() }
}

type Features = Vec<(Reservoir, Vec<Vec<f32>>)>;

fn features(clinic: &Clinic) -> Features {
    let of = |reservoir: Reservoir| {
        (reservoir.clone(), clinic.signals.par_iter().map(|signal| reservoir.features(signal)).collect())
    };
    (0..PRESET.steps()).map(|step| of(PRESET.reservoir(0, step).unwrap())).collect()
}

fn train(cases: Vec<Labelled>, features: &Features) -> (Model, Card) {
    let recipe = Recipe::new(Target::usual(), Kind::Ensemble);
    let training = Training { recipe, top: 10.0, classes: vec![], cases, left_out: 0, rater_icc: None };
    let training = Ensemble { training: &training, preset: *PRESET };
    let fit = |(step, (reservoir, rows)): (usize, &(Reservoir, Vec<Vec<f32>>))| {
        training.fit(step, Some(reservoir.clone()), rows)
    };
    training.finish(&features.iter().enumerate().map(fit).collect::<Vec<_>>()).unwrap()
}

#[test]
fn held_out_r_nears_the_truths_own_and_intervals_cover_new_patients() {
    let (mut gaps, mut covered) = (Vec::new(), Vec::new());
    for seed in 0..6 {
        let (own, unseen) = (clinic(30, seed), clinic(20, 100 + seed));
        let (model, card) = train(own.cases.clone(), &features(&own));
        let truth: Vec<f64> = own.tremor_mm.iter().map(|mm| severity(*mm)).collect();
        let labels: Vec<f64> = own.cases.iter().map(|case| case.label).collect();
        gaps.push(correlation(&truth, &labels).unwrap() - card.validation.figures()[0].unwrap());
        for (labelled, signal) in unseen.cases.iter().zip(unseen.signals) {
            let score = model.predict(&labelled.case, &Raw::Signal(signal)).unwrap();
            covered.extend(labelled.grades.iter().map(|grade| f64::from((score.low..=score.high).contains(grade))));
        }
    }
    println!("r falls {:.4} short of the truth's; {:.1}% of ratings covered", mean(&gaps), 100.0 * mean(&covered));
    assert!(mean(&gaps).abs() < 0.03 && (0.85..=0.95).contains(&mean(&covered)));
}

#[test]
fn labels_shuffled_between_patients_give_no_model_that_can_be_activated() {
    let mut refused = 0;
    for seed in 0..4 {
        let own = clinic(16, 200 + seed);
        let (features, mut random) = (features(&own), random(seed, 0));
        assert!(train(own.cases.clone(), &features).1.validation.beats_the_baseline());
        for _ in 0..25 {
            let mut donors: Vec<&[Labelled]> = own.cases.chunks(EACH).collect();
            donors.shuffle(&mut random);
            let relabel = |(case, donor): (&Labelled, Labelled)| Labelled {
                label: donor.label,
                grades: donor.grades,
                ..case.clone()
            };
            let cases = own.cases.iter().zip(donors.concat()).map(relabel).collect();
            refused += usize::from(!train(cases, &features).1.validation.beats_the_baseline());
        }
    }
    println!("{refused} of 100 refused");
    assert!(refused >= 95);
}
