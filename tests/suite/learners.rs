//! Learners and selectors on planted tables, and their models in a clinic.

use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::Value;
use tremorlab::clinic::Filing;
use tremorlab::domain::{Modality, Patient, Side, Task, now};
use tremorlab::registry::Context;
use tremorlab::stats::{mean, random};
use tremorlab::synth::{Body, Drawing, Movement};

use crate::support::{ENTER, ESCAPE, Site};

/// Writes `t.csv`: a person in each row, normal features `f0`…, and the label that `rule` gives them.
fn table(site: &Site, (rows, columns): (usize, usize), seed: u64, rule: impl Fn(&[f64], f64) -> f64) {
    let (mut random, names) = (random(seed, 0), (0..columns).map(|column| format!(",f{column}")).collect::<String>());
    let row = |person: usize| {
        let values: Vec<f64> = (0..=columns).map(|_| random.sample(StandardNormal)).collect();
        let cells: String = values[..columns].iter().map(|value| format!(",{value}")).collect();
        format!("{person},{}{cells}\n", rule(&values, values[columns]))
    };
    site.write("t.csv", format!("person,y{names}\n{}", (0..rows).map(row).collect::<String>()));
}

fn evaluate(site: &Site, options: &str) -> Value {
    site.json(&format!("evaluate t.csv --target y --group person {options}"))
}

fn figure(result: &Value, name: &str) -> f64 {
    result["metrics"][name].as_f64().unwrap()
}

#[test]
fn subset_searches_find_the_planted_columns_and_anfis_the_planted_rules() {
    let site = Site::empty();
    table(&site, (200, 40), 1, |x, noise| x[3] - x[17] + x[31] + 0.3 * noise);
    for selector in ["cfs", "wrapper", "pearson --keep 3", "chi2 --keep 3"] {
        let mut chosen: Vec<String> = serde_json::from_value(
            evaluate(&site, &format!("--model linear --select {selector}"))["insights"]["selected"].clone(),
        )
        .unwrap();
        chosen.sort();
        assert_eq!(chosen, ["f17", "f3", "f31"], "{selector}");
    }
    // Two regimes with opposite slopes, which no one line can follow.
    table(&site, (300, 2), 2, |x, noise| x[1] * (2.0 * x[0]).tanh() + 0.1 * noise);
    let [anfis, linear] = ["anfis", "linear"].map(|model| figure(&evaluate(&site, &format!("--model {model}")), "r"));
    assert!(anfis > 0.95 && linear < 0.2, "{anfis} {linear}");
}

#[test]
fn evolution_finds_a_planted_rule_and_nothing_in_noise() {
    let site = Site::empty();
    table(&site, (200, 18), 3, |x, _| f64::from(x[2] * x[9] + x[14] > 0.0));
    let found = evaluate(&site, "--model cgp --classify");
    let mut most_used: Vec<_> = found["insights"]["evolved"]["usage"].as_array().unwrap()[..3]
        .iter()
        .map(|used| used[0].as_str().unwrap())
        .collect();
    most_used.sort();
    assert!(
        figure(&found, "accuracy") >= 0.9 && most_used == ["f14", "f2", "f9"],
        "{} {most_used:?}",
        found["metrics"]
    );
    let chance = |seed: u64| {
        table(&site, (42, 18), seed, |_, noise| f64::from(noise > 0.0));
        figure(&evaluate(&site, "--model cgp --classify"), "accuracy")
    };
    let on_noise = mean(&(10..16).map(chance).collect::<Vec<_>>());
    println!("{} on the rule, {on_noise:.3} on noise", figure(&found, "accuracy"));
    assert!((0.4..0.6).contains(&on_noise));
}

#[test]
fn every_learner_takes_classes_and_values_with_gaps_and_dead_columns() {
    let site = Site::empty();
    table(&site, (60, 4), 4, |x, noise| (1.0 + x[0] + 0.2 * noise).round().clamp(0.0, 2.0));
    let spoil = |(row, line): (usize, &str)| {
        format!(
            "{line},{}\n",
            if row == 0 {
                "same,gaps"
            } else if row % 3 == 0 {
                "1,"
            } else {
                "1,0.5"
            }
        )
    };
    site.write("t.csv", site.read("t.csv").lines().enumerate().map(spoil).collect::<String>());
    for model in ["lasso", "linear", "svm", "forest", "anfis", "knn", "lda", "bayes", "cgp", "table", "auto"] {
        assert!(
            figure(&evaluate(&site, &format!("--model {model} --classify --validation five-fold")), "auc") > 0.72,
            "{model}"
        );
        assert!(
            ["lda", "bayes"].contains(&model)
                || figure(&evaluate(&site, &format!("--model {model} --validation five-fold")), "r") > 0.7,
            "{model}"
        );
    }
    site.fails("evaluate t.csv --target f1 --group person --cutoffs 99", "two classes");
}

#[test]
fn a_clinic_trains_activates_and_scores_spirals_trackers_and_the_battery() {
    let site = Site::new();
    site.ok("demo --keep");
    let active = site.list("model list").iter().filter(|model| model["is_active"] == true).count();
    assert_eq!(active, 4, "circles, and the tracker's three tasks");
    for task in ["finger-tap", "open-close", "pronation"] {
        site.ok(&format!("simulate --task {task} --sensor tracker --rate 60 --slowness 0.8 --tremor-mm 0 -o slow.csv"));
        let filed = site.json(&format!("import slow.csv --patient DEMO-002 --task {task} --side left"));
        assert_eq!(filed["scores"][0]["score"]["classes"][0], "1 or more", "{task}: {}", filed["scores"]);
    }
    let curves = site.json("train --task spiral --features both --target group --validation leave-one-out --wait");
    assert!(
        curves["insights"]["likeness"]["tests"][0]["permutation_p"].is_number()
            && curves["classes"].as_array().unwrap().len() == 3
    );
    site.fails(&format!("model export {} -o m", curves["model"]), "stays here");
    assert!(site.ok("battery --patient DEMO-001").contains("13 of 13 tasks"));

    let mut screen = site.workstation(&[]);
    screen
        .press(&format!("4{ENTER}"))
        .expect("Confusion")
        .press("\t")
        .expect("LDA 2 over LDA 1")
        .press("\t")
        .expect("Correlation between");
    screen.press(&format!("{ESCAPE}1{ENTER}w")).expect("middle 90% of 3 controls").quit();
}

#[test]
fn missing_tasks_do_not_stop_the_battery_and_widen_its_interval() {
    let site = Site::new();
    let clinic = site.clinic();
    let examine = |number: u64, slowness: f64, tasks: &[Task]| {
        let group = if slowness < 0.2 { "control" } else { "PD" }.into();
        let id = clinic
            .add_patient(&Patient {
                number: number.to_string(),
                name: format!("Synthetic {number}"),
                group,
                ..Patient::default()
            })
            .unwrap()
            .0;
        let filing = |task: &Task| {
            let movement = Movement::of_severity(*task, slowness, &mut random(number, *task as u64));
            let plan = Drawing { task: *task, seconds: 13.0, movement, seed: number, ..Drawing::default() };
            let context = Context {
                at: now(),
                task: *task,
                side: Side::Right,
                treatment: Default::default(),
                device: String::new(),
                protocol: None,
            };
            let recorded = Body::new(&plan).log(Modality::Inertial, &[task.site().unwrap()], &plan).recorded();
            Filing { context, file_name: String::new(), recorded, is_incomplete: false }
        };
        clinic.import(id, &tasks.iter().map(filing).collect::<Vec<_>>()).unwrap();
        format!("{number},{},A,{}\n", now().date_naive(), (4.0 * slowness).round())
    };
    let tasks = [Task::FingerTap, Task::Pronation, Task::ToeTap, Task::Gait];
    let rows: String = (0..36)
        .map(|number| examine(number, number as f64 / 36.0, &tasks[..if number % 4 == 0 { 2 } else { 4 }]))
        .collect();
    site.write("ratings.csv", format!("patient,date,rater,3.14\n{rows}"));
    site.ok("rating import ratings.csv --scale mds_updrs3");
    let trained = site.json("train --task battery --target mds_updrs3:3.14 --wait");
    assert!(figure(&trained, "r") > 0.85 && trained["insights"]["rivals"].as_array().unwrap().len() == 20);
    assert!(site.ok(&format!("model show {}", trained["model"])).contains("Mann-Whitney"));
    site.ok(&format!("model activate {}", trained["model"]));
    let width = |number: u64, tasks: &[Task]| {
        examine(number, 0.5, tasks);
        let score = &site.json(&format!("battery --patient {number}"))["scores"][0]["score"];
        assert!((score["value"].as_f64().unwrap() - 2.0).abs() < 1.0, "{score}");
        score["high"].as_f64().unwrap() - score["low"].as_f64().unwrap()
    };
    assert!(width(101, &tasks[..1]) > 1.5 * width(100, &tasks));
}
