//! The worker, and the models that it makes.

use std::io::Write;
use std::process::Stdio;

use serde_json::Value;
use tremorlab::domain::JobId;
use tremorlab::domain::scale::Target;
use tremorlab::model::{Kind, Method, Preset, Recipe};
use tremorlab::registry::Home;

use crate::support::{Site, eventually};

fn exported(site: &Site, model: &Value) -> Vec<u8> {
    let output = site.run(&format!("model export {model} -o -"));
    assert!(output.status.success());
    output.stdout
}

#[test]
fn a_killed_or_cancelled_job_goes_on_to_the_same_model() {
    let site = Site::demo(14, 140);
    let clinic = site.clinic();
    let job = clinic
        .train(&Recipe {
            method: Method::Preset(Preset { repeats: 2, ..Preset::new(Kind::Ensemble) }),
            ..Recipe::new(Target::usual(), Kind::Ensemble)
        })
        .unwrap();
    let key = site.key();
    let steps_done = |id: JobId| clinic.job(id).unwrap().steps_done;
    for kill_after in [2, 7] {
        let mut worker = site.command("worker").stdin(Stdio::piped()).spawn().unwrap();
        worker.stdin.take().unwrap().write_all(&*key.0).unwrap();
        eventually(|| (steps_done(job) >= kill_after).then_some(())).unwrap();
        worker.kill().unwrap();
        worker.wait().unwrap();
        assert!(steps_done(job) < 24);
    }
    clinic.cancel_job(job).unwrap();
    site.fails(&format!("jobs wait {job}"), "cancelled");
    site.ok(&format!("jobs retry {job}"));
    let resumed = site.json(&format!("jobs wait {job}"));
    assert_eq!(clinic.job(job).unwrap().errors.len(), 24, "no step is done twice");

    eventually(|| Home(site.path("home")).try_lock("worker").unwrap()).unwrap();
    std::fs::remove_file(site.path("home/cache.db")).unwrap();
    let unbroken = site.json("train --model ensemble --repeats 2 --wait");
    assert_eq!(resumed["intervals_95"], unbroken["intervals_95"]);
    assert!(exported(&site, &resumed["model"]) == exported(&site, &unbroken["model"]));
}

#[test]
fn activating_scores_the_history_and_rolling_back_restores_the_old_scores() {
    let site = Site::demo(12, 72);
    let score = || {
        site.ok("jobs wait");
        site.json("recording show 5")["scores"][0].clone()
    };
    let before = score();
    site.ok("train --model esn --target updrs3:21 --preset single --wait");
    site.ok("train --model ensemble --wait");
    site.ok("model activate 3");
    assert_eq!(score()["model"], 3);

    site.ok("simulate --task circle --tremor-mm 3 -o a.csv");
    let mut scores = ["", "plain"].into_iter().map(|width| {
        let mut command = site.command("import a.csv --patient DEMO-001 --task circle --side left --json");
        let filed: Value =
            serde_json::from_slice(&command.env("TREMORLAB_SIMD", width).output().unwrap().stdout).unwrap();
        site.ok(&format!("recording withdraw {} --reason again", filed["id"]));
        filed["scores"][0]["score"]["value"].as_f64().unwrap()
    });
    let (widest, plain) = (scores.next().unwrap(), scores.next().unwrap());
    assert!(
        (widest - plain).abs() < 0.01 && (widest - 10.0 * tremorlab::synth::severity(3.0)).abs() < 1.0,
        "{widest} {plain}"
    );

    let short = site.add_drawing("DEMO-001", 2.0, 9, "");
    assert!(short["scores"][0]["absent_because"].as_str().unwrap().contains("the model needs 80 to 125 s"));
    site.ok("patient add --id real --name Real");
    let real = site.json("import a.csv --patient real --task circle --side left");
    assert!(real["scores"][0]["absent_because"].as_str().unwrap().contains("synthetic"));
    site.ok("model rollback 3");
    assert_eq!(score(), before);
}

#[test]
fn consent_is_checked_before_a_model_is_stored_and_before_it_leaves() {
    let site = Site::demo(12, 72);
    let clinic = site.clinic();
    let job = clinic.train(&Recipe::new(Target::usual(), Kind::Ts)).unwrap();
    let seen = clinic.patient("DEMO-001").unwrap();
    let mut declined = seen.details.clone();
    declined.consent.training = Some(false);
    clinic.edit_patient(&seen, &declined).unwrap();
    site.fails(&format!("jobs wait {job}"), "withdrawn meanwhile");
    site.ok("patient edit DEMO-002 --decline research");
    assert_eq!(site.json("train --wait")["groups"], 11);
    site.fails("model export 2 -o m", "no research consent");
    assert_eq!(site.json("train --shareable --wait")["groups"], 10);
    assert_eq!(site.json("model show 3")["card"]["left_out"], 2);
    site.ok("model export 3 -o m");
}

#[test]
fn another_clinics_model_must_pass_on_local_ratings() {
    let (maker, taker) = (Site::demo(12, 72), Site::new());
    maker.ok("train --model ensemble --preset single --wait");
    taker.write("model", exported(&maker, &2.into()));
    maker.write("model", exported(&maker, &2.into()));
    maker.fails("model import model", "own model 2");
    taker.fails("model import model", "too few ratings");
    taker.fails("model import password", "not a tremorlab model");
    taker.ok("demo --keep --patients 12 --drawings 72 --seed 2");
    assert_eq!(taker.json("model import model --wait")["beats_baseline"], true);
    taker.ok("model activate 2");

    // Here the raters come to use the scale upside down.
    let upside_down = |id: usize| {
        let ratings = taker.json(&format!("recording show {id}"))["ratings"].as_array().unwrap().clone();
        ratings.into_iter().map(move |one| format!("{id},{},{}\n", one["rater"], 10.0 - one["value"].as_f64().unwrap()))
    };
    taker.write("r.csv", format!("recording,rater,score\n{}", (1..=72).flat_map(upside_down).collect::<String>()));
    taker.ok("rating import r.csv --scale tremor_score");
    taker.ok("model import model --wait");
    taker.fails("model activate 3", "not clearly better");
}

#[test]
fn pen_lifts_move_a_score_by_under_three_tenths() {
    let site = Site::demo(18, 180);
    site.ok("train --model ensemble --wait");
    for model in [1, 2] {
        site.ok(&format!("model activate {model}"));
        let score = |seed: usize, lifts: usize| {
            site.ok(&format!(
                "simulate --task circle --tremor-mm {} --seed {model}{seed} --lifts {lifts} -o a.csv",
                0.3 * 1.5f64.powi(seed as i32)
            ));
            site.json("import a.csv --patient DEMO-001 --task circle --side left")["scores"][0]["score"]["value"]
                .as_f64()
                .unwrap()
        };
        let worst = (0..10).map(|seed| (score(seed, 3) - score(seed, 0)).abs()).fold(0.0, f64::max);
        println!("model {model}: three pen lifts move a score by at most {worst:.2}");
        assert!(worst < 0.3);
    }
}
