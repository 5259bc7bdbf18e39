//! Calls of change, the ranking of settings and a challenge's arithmetic, against planted truth.

use chrono::{Days, NaiveDate};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::{Value, json};
use tremorlab::care::change::{Call, Circumstances, Course, Like, Point, Variation};
use tremorlab::care::{Level, Tracked};
use tremorlab::domain::{Side, Task, Treatment};

use crate::support::Site;

fn like() -> Like {
    Like {
        task: Task::Circle,
        side: Side::Right,
        tracked: Tracked::default(),
        device: String::new(),
        treatment: Treatment::default(),
    }
}

fn visit(days: u64, level: Level) -> Point {
    Point { day: NaiveDate::default() + Days::new(days), level, trials: 1 }
}

/// The shares of stable pairs and of fourfold changes that are called, over clinics with so many repeats each.
fn called(repeats: usize) -> [f64; 2] {
    let (mut random, mut counts) = (tremorlab::stats::random(9, repeats as u64), [0.0; 2]);
    let mut pair = |days, ratio: f64| {
        [
            visit(0, Level::Size(2.0)),
            visit(days, Level::Size(2.0 * ratio * (0.36 * random.sample::<f64, _>(StandardNormal)).exp())),
        ]
    };
    for _ in 0..1000 {
        let mut variation = Variation::default();
        (0..repeats).for_each(|_| variation.add(&[Course { like: like(), points: pair(7, 1.0).into() }], &[]));
        for (ratio, count, right) in
            [(1.0, 0, None), (1.0, 0, None), (4.0, 1, Some(Call::Worse)), (0.25, 1, Some(Call::Better))].repeat(5)
        {
            let [before, after] = pair(180, ratio);
            let call = variation.compare((&like(), before), (&like(), after), Circumstances::default()).call.unwrap();
            counts[count] += f64::from(right.map_or(call != Call::Within, |right| call == right)) / 10_000.0;
        }
    }
    counts
}

#[test]
fn stable_patients_are_seldom_called_and_a_fourfold_change_is() {
    for repeats in [10, 20, 60] {
        let [stable, fourfold] = called(repeats);
        println!("{repeats} repeats: {stable:.3} of stable pairs, {fourfold:.3} of fourfold changes");
        assert!(stable <= 0.07 && fourfold >= 0.90);
    }
}

#[test]
fn tremor_that_vanishes_appears_or_prevents_the_task_is_a_change() {
    let mut variation = Variation::default();
    let repeat = Course { like: like(), points: vec![visit(0, Level::Size(1.0)), visit(7, Level::Size(1.4))] };
    (0..12).for_each(|_| variation.add(std::slice::from_ref(&repeat), &[]));
    let call = |before, after| {
        variation.compare((&like(), visit(0, before)), (&like(), visit(90, after)), Circumstances::default()).call
    };
    assert_eq!(call(Level::Size(3.0), Level::Below(0.2)), Ok(Call::Better));
    assert_eq!(call(Level::Below(0.2), Level::Size(3.0)), Ok(Call::Worse));
    assert_eq!(call(Level::Below(0.2), Level::Below(0.4)), Ok(Call::Within));
    for (before, after) in [(Level::Size(0.3), 2.0), (Level::Size(2.5), 2.0), (Level::Below(0.2), 6.0)] {
        assert!(call(before, Level::Below(after)).unwrap_err().contains("detection limit"));
    }
    assert_eq!(call(Level::Size(9.0), Level::TooSevere), Ok(Call::Worse));
}

#[test]
fn a_detection_limit_never_passes_for_a_measured_size() {
    assert_eq!(Level::average(&[Level::Size(1.0), Level::Below(6.0)]), Some(Level::Size(1.0)));
    assert_eq!(Level::average(&[Level::Size(4.0), Level::Below(0.25)]), Some(Level::Below(1.0)));
}

#[test]
fn with_no_repeats_the_ratio_shows_and_so_does_what_is_missing() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    site.add_drawing("1", 1.0, 1, "--at 2025-01-10 --medication on");
    site.add_drawing("1", 4.0, 2, "--at 2025-07-10 --medication on");
    site.add_drawing("1", 4.0, 3, "--at 2025-09-10 --medication off");
    let change = &site.json("compare 1 --to 2025-07-10")["measures"][0];
    assert!((change["ratio"].as_f64().unwrap() / 4.0 - 1.0).abs() < 0.25, "{change}");
    assert!(change["call"].is_null() && change["no_call_because"].as_str().unwrap().contains("10 more retests"));
    assert!(site.ok("compare 1").contains("the treatment differed"));
    assert!(site.ok("cohort").contains("overdue"));
    site.add_drawing("1", 16.0, 4, "--medication off");
    assert!(site.ok("cohort").contains("cannot tell: right circle x"));
}

#[test]
fn the_cohort_misses_nobody_in_a_busy_clinic() {
    let (site, patients) = (Site::new(), 1300);
    let rows: String = (0..patients).map(|number| format!("{number},Synthetic {number}\n")).collect();
    site.write("patients.csv", format!("id,name\n{rows}"));
    site.ok("patient import patients.csv");
    let fields: Vec<_> =
        site.clinic().scale("mds_updrs3").unwrap().definition.fields().into_iter().map(|field| field.id).collect();
    // Half were seen this year, one of them longest ago and much worse. The rest are overdue.
    let visits = |number: u64| {
        let days_ago = if number == 0 { 300 } else { 1 + number % 200 + 400 * (number % 2) };
        [(days_ago + 180, 1), (days_ago, 1 + u8::from(number == 0))].map(|(days_ago, grade)| {
            let day = tremorlab::domain::now().date_naive() - Days::new(days_ago);
            format!("{number},{day},off{}\n", format!(",{grade}").repeat(fields.len()))
        })
    };
    let rows: String = (0..patients).flat_map(visits).collect();
    site.write("ratings.csv", format!("patient,date,medication,{}\n{rows}", fields.join(",")));
    site.ok("rating import ratings.csv --scale mds_updrs3");

    let listed = site.list("cohort");
    assert_eq!((&listed[0]["patient"], &listed[0]["why"]), (&json!("0"), &json!("worse: MDS-UPDRS part III (OFF)")));
    assert_eq!((listed.len(), &listed[1]["why"]), (651, &json!("overdue")));
    let mut screen = site.workstation(&[]);
    screen.press("8c").expect("1 patient worse, 0 could not be judged, at least 500 overdue");
    screen.expect("worse: MDS-UPDRS").quit();
}

#[test]
fn the_levodopa_equivalent_has_its_check_value() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    for drug in [
        "levodopa --mg 100 --times 4",
        "entacapone --mg 200 --times 4",
        "pramipexole-salt --mg 1.5",
        "rasagiline --mg 1",
        "primidone --mg 50",
    ] {
        site.ok(&format!("medication add 1 {drug}"));
    }
    assert!(site.ok("medication list 1").contains("equivalent 782 mg"));
    site.fails("medication add 1 pramipexole --mg 1", "say which pramipexole");
    site.ok("medication add 1 other --mg 1");
    assert!(site.ok("medication list 1").contains("at least 782 mg"));
}

#[test]
fn a_challenge_is_judged_before_rounding() {
    let site = Site::new();
    for (patient, (baseline, after, meets)) in [(40, 28, true), (37, 26, false)].into_iter().enumerate() {
        site.ok(&format!("patient add --id {patient} --name Synthetic"));
        let dose = format!("challenge dose {patient} --mg 200 --at 2025-03-04T09:00");
        site.fails(&dose, "baseline first");
        for (total, time) in [(baseline, "08:50"), (after + 5, "09:30"), (after, "10:00")] {
            site.add_motor_examination(&patient.to_string(), total, &format!("--at 2025-03-04T{time}"));
        }
        let response = &site.json(&dose)["responses"][0];
        assert_eq!((&response["best"]["minutes"], &response["meets_threshold"]), (&json!(60), &json!(meets)));
        let expected = 100.0 * f64::from(baseline - after) / f64::from(baseline);
        assert!((response["best"]["improvement_pct"].as_f64().unwrap() - expected).abs() < 1e-9);
        assert_eq!(site.json(&dose.replace("09:00", "09:15"))["responses"][0]["best"]["minutes"], 45);
        site.fails(
            &format!("rating add --patient {patient} --scale hoehn_yahr --at 2025-03-04 2"),
            "give the time too",
        );
    }
}

/// Tries each of four contacts at 1 and 2 mA, and gives the settings as ranked.
fn programmed(
    site: &Site,
    patient: usize,
    tremor_mm: impl Fn(usize, f64) -> f64,
    lasting_at: Option<(usize, f64)>,
) -> Vec<Value> {
    site.ok(&format!("patient add --id {patient} --name Synthetic"));
    let started = site.json(&format!("programming start {patient} --hemisphere left --unit mA --limit 2"));
    assert_eq!(started["hand"], "right");
    let settings = (0..4).flat_map(|contact| [Some((contact, 1.0)), Some((contact, 2.0))]);
    for (seed, setting) in (100 * patient..).zip([None, None].into_iter().chain(settings)) {
        let size = setting.map_or(6.0 + 0.5 * (seed % 2) as f64, |(contact, amplitude)| tremor_mm(contact, amplitude));
        site.ok(&format!("simulate --task postural-tremor --seconds 10 --tremor-mm {size} --seed {seed} -o t.csv"));
        let options = setting
            .map_or("--baseline".into(), |(contact, amplitude)| format!("--contact {contact} --amplitude {amplitude}"));
        site.ok(&format!("programming try {} t.csv {options}", started["id"]));
        if setting.is_some() && setting == lasting_at {
            site.ok(&format!("programming effect {} speech --lasting", started["id"]));
        }
    }
    site.fails(&format!("programming try {} t.csv --up", started["id"]), "limit of 2 mA");
    site.json(&format!("programming show {}", started["id"]))["outcome"]["settings"].as_array().unwrap().clone()
}

#[test]
fn the_planted_contact_ranks_first_unless_a_side_effect_lasts() {
    let site = Site::new();
    let planted = |best: usize, at_best: f64| {
        move |contact: usize, amplitude: f64| match contact.abs_diff(best) {
            0 if amplitude == 2.0 => at_best,
            distance => 6.0 * (-0.9 * amplitude / (1.0 + 2.0 * distance as f64)).exp(),
        }
    };
    for (patient, (best, at_best)) in [(2, 1.0), (0, 0.0), (3, 0.0)].into_iter().enumerate() {
        let first = &programmed(&site, patient, planted(best, at_best), None)[0];
        assert_eq!(
            (&first["setting"]["contact"], &first["setting"]["amplitude"], &first["rank"]),
            (&json!(best.to_string()), &json!(2.0), &json!(1))
        );
    }
    let ranked = programmed(&site, 9, planted(1, 0.0), Some((1, 1.0)));
    assert!(site.ok("programming keep 4 --contact 1 --amplitude 2").contains("CHECK THAT SETTING"));
    assert!(ranked.iter().all(|tried| tried["rank"].is_null() == (tried["setting"]["contact"] == "1")), "{ranked:?}");
}
