//! Every operation of the clinic, as every role.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tremorlab::care::challenge::Dose;
use tremorlab::care::programming::{Hemisphere, Lead, Setting, SideEffect, Unit};
use tremorlab::clinic::*;
use tremorlab::device::bench::Bench;
use tremorlab::domain::dosage::Prescription;
use tremorlab::domain::scale::Target;
use tremorlab::domain::*;
use tremorlab::exchange::fhir_server::Server;
use tremorlab::model::{Kind, Recipe};
use tremorlab::registry::{Context, ExportOptions, NewTrial, Settings};
use tremorlab::report::document::Format;

use crate::support::{PASSWORD, Site, files_under};

/// These need no role. `trust.rs` and `backups.rs` try the ways in; the others only steer this process.
const WITHOUT_A_ROLE: &str = "found sign_in sign_in_with_token recover restore accept_clock open_demo \
    switch_demo_account account check with_worker without_worker work_here";

/// The name of each `pub fn` in an `impl Clinic`.
fn operations() -> BTreeSet<String> {
    let source = files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let source: String = source.iter().filter_map(|path| std::fs::read_to_string(path).ok()).collect();
    let blocks = source.split("\nimpl Clinic {").skip(1).filter_map(|rest| rest.split("\n}").next());
    let rests = blocks.flat_map(|block| block.split("\n    pub fn ").skip(1));
    rests.map(|rest| rest.split(['(', '<']).next().unwrap().into()).collect()
}

/// A name, the initials of the roles that may, and the call.
type Row<'a> = (&'static str, &'static str, Box<dyn Fn(&mut Clinic) -> Result<()> + 'a>);

macro_rules! table {
    ($($roles:literal: $($name:ident($($argument:expr),*)),+;)+) => {
        vec![$($(
            (stringify!($name), $roles, Box::new(|clinic: &mut Clinic| clinic.$name($($argument),*).map(drop)))
        ),+),+]
    };
}

#[test]
fn each_operation_is_open_to_its_roles_and_no_other() {
    let site = Site::demo(10, 40);
    let accounts = [('c', "clinician"), ('r', "rater"), ('a', "admin")]
        .map(|(initial, role)| (initial, site.add_user(role, role)));
    site.add_user("spare", "rater");
    site.draw("a.csv", 1);
    site.write("patients.csv", "id,name\n1,Synthetic");
    site.write("key.pub", format!("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{}", "A".repeat(43)));
    site.write("scale.toml", "id = 'own'\nversion = 1\nname = 'Own'\nitems = [{ id = '1', label = 'One' }]");
    site.write("protocol.toml", protocol::BUILT_IN[0]);
    site.ok("model export 1 -o model");
    let [drawing, patients, key, scale, protocol_file, model, out, keys] =
        &["a.csv", "patients.csv", "key.pub", "scale.toml", "protocol.toml", "model", "out", "keys"]
            .map(|name| site.path(name));

    let (boss, day, target, hints) = (site.clinic(), now().date_naive(), &Target::usual(), &Default::default());
    let [one, two] = &["DEMO-001", "DEMO-002"].map(|number| boss.patient(number).unwrap());
    let dose = &Dose { drug: "levodopa".into(), mg: 200.0, at: now(), minutes: vec![30], threshold_pct: 30.0 };
    site.add_drawing(
        "DEMO-001",
        1.0,
        2,
        &format!("--medication off --at {}", (now() - chrono::TimeDelta::seconds(5)).to_rfc3339()),
    );
    boss.give_dose(one.id, dose).unwrap();
    let (history, inbox) = (&boss.open_patient(one.id).unwrap(), &boss.inboxes().unwrap().remove(0));
    let (entry, form, visit, id) =
        (&history.entries[0], &history.forms[0].assessment, &history.visits[0], RecordingId(1));
    let context = &Context { at: now(), ..entry.recording.context.clone() };
    let (rig, protocol) = (Arc::new(Bench::demo().open(Modality::Pen).unwrap()), &boss.protocols(None).unwrap()[0]);
    let drug = &Prescription { drug: "levodopa".into(), mg: 100.0, times_a_day: 3.0, started: day, stopped: None };
    let (hemisphere, contacts, task) = (Hemisphere::Left, vec!["0".into()], Task::Circle);
    let lead = &Lead {
        hemisphere,
        target: "VIM".into(),
        contacts,
        unit: "mA".parse::<Unit>().unwrap(),
        limit: 4.0,
        step: 0.5,
        task,
    };
    let (setting, session) =
        (&Setting { contact: "0".into(), amplitude: 1.0, pulse_us: 60.0, hz: 130.0 }, ProgrammingId(1));
    let ratings = &RatingSource { path: patients, target: target.clone(), encoding: None, order: None };
    let plan =
        &RoundPlan { name: "Own".into(), target: target.clone(), raters: Vec::new(), selection: Selection::Random(3) };
    // No patient is in this study, so nothing is sent.
    let (server, study) = (&Server::new("http://127.0.0.1:1", None, Duration::ZERO).unwrap(), Some("none".to_owned()));
    let (options, demo) =
        (&ExportOptions::default(), &Demo { patients: 1, drawings: 1, seed: 1, has_every_task: false });
    let (scans, known) =
        (&[site.path("")], &Known { patient: None, at: None, side: None, treatment: context.treatment });
    let effect = <SideEffect as strum::VariantArray>::VARIANTS[0];
    let diagnosis = &Diagnosis { code: "own".into(), name: "Own".into(), synonyms: Vec::new() };
    let import = &ImportRequest {
        patient: one.id,
        paths: Vec::new(),
        hints: Default::default(),
        task,
        side: None,
        at: None,
        treatment: Default::default(),
        device: String::new(),
    };
    drop(boss);

    let rows: Vec<Row> = table! {
        "cra": name(), get_settings(), resolve_date_order(None), set_appearance(None, None), scales(), scale("updrs3"), rubrics();
        "ca": patient("DEMO-001"), find_patients("", 0, 9), import_ratings(ratings), set_anchor(target, Some(1.0), id),
            anchor_list(target), models(), model(ModelId(1)), readiness(), jobs(), job(JobId(1)), bench(),
            change_bench(|_| {}), protocols(None), begin_examination(protocol, None),
            report(&Subject::Cohort, Format::Text, out), list_diagnoses(), list_patients_in_study("demo"),
            get_backup_alert();
        "c": add_patient(&one.details), edit_patient(one, &one.details), preview_patients(patients, None, None),
            import_patients(patients, None, None), set_consent(&[], &[]), open_patient(one.id), reread_patient(one.id),
            other_side(entry), open_recording(id), battery(one.id, None), cohort(12), survey(None), day_list(day),
            reminders(), open_visit(one.id, day), change_visit(visit, visit), fill_in_treatment(visit.id, true),
            treatment_on(one.id, day),
            prescribe(one.id, drug), stop_drug(PrescriptionId(1), day), import(one.id, &[]), import_each(&[], None), import_files(import),
            import_manifest(drawing, hints, None), read_scans(scans, hints, known), file_scans(&[]),
            record_inability(one.id, context, None, Inability::Refused),
            capture(rig.clone(), Some(one.id), context.clone(), None, 0.1), recover_captures(), assess(&form.content),
            correct_assessment(form.id, &form.content),
            give_dose(one.id, dose), end_challenge(&history.challenges[0]), start_programming(one.id, day, lead),
            programming(session), import_trial(&NewTrial { programming: session, setting: None }, drawing, hints), note_side_effect(session, None, effect, false),
            keep_setting(session, setting), withdraw_recording(RecordingId(39), "wrong"),
            withdraw_assessment(form.id, "wrong"), move_recording(&entry.recording, two.id, Side::Left, "wrong"),
            merge_preview(two, one), merge_patients(one, one, "same"), corrections(one.id),
            undo(CorrectionId(1), "wrong");
        "r": inboxes(), ticket("0"), blind(inbox.queue[0]), anchors(&inbox.rubric),
            rate(inbox.queue[0], Some(Ok(1.0)), None);
        "a": accounts(), add_account("new", &[Role::Rater], PASSWORD), set_password("spare", PASSWORD),
            set_roles("spare", &[Role::Rater]), set_recovery_key("NEW"), update_settings(&Settings { lock_minutes: 5, date_order: None }), save_diagnosis(diagnosis), change_key(),
            add_ssh_key("spare", key, Some(keys)), revoke_ssh("spare", Some(keys)), audit_log("", 9), verify(), backups(),
            back_up(None), back_up_to(out), erasure(two.id), erase(two.id, "no"), add_scale(scale),
            add_protocol(protocol_file), add_round(plan), set_round_closed(RoundId(1), false), rounds(),
            agreement(target), round_agreement(RoundId(1)),
            train(&Recipe::new(target.clone(), Kind::Ts)), import_model(model), activate(ModelId(1)),
            export_model(ModelId(1), out), roll_back(ModelId(1)), cancel_job(JobId(1)), retry_job(JobId(1)),
            preview_export(options), export(options, out), save_export("own", Some(options)), saved_exports(),
            saved_export("own"), last_server(), push(server, false, study.clone());
        "": fill_with_demo(demo);
    };
    let named =
        rows.iter().map(|(name, ..)| *name).chain(WITHOUT_A_ROLE.split_whitespace()).map(String::from).collect();
    assert_eq!(operations().symmetric_difference(&named).collect::<Vec<_>>(), [&""; 0], "each operation has a row");

    let mut wrong = Vec::new();
    for (initial, account) in accounts {
        let mut clinic = account.clinic();
        for (name, roles, call) in &rows {
            let outcome = call(&mut clinic);
            if matches!(outcome, Err(Error::Forbidden(_))) == roles.contains(initial) {
                wrong.push(format!("{name} as {initial}: {outcome:?}"));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}
