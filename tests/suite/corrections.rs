//! Moving, merging, undoing, consent, erasure and moving in.

use serde_json::json;

use crate::support::Site;

fn two_patients() -> Site {
    let site = Site::new();
    for (number, name) in [("ZQONE", "Zqalpha"), ("ZQTWO", "Zqbeta")] {
        site.ok(&format!(
            "patient add --id {number} --name {name} --born 1931-07-19 --consent research --notes {name}notes"
        ));
    }
    site.add_drawing("ZQONE", 1.0, 1, "--at 2025-01-10");
    site.add_drawing("ZQONE", 2.0, 2, "--at 2025-06-10");
    site.add_drawing("ZQTWO", 3.0, 3, "--at 2025-03-10");
    site.ok("medication add ZQTWO zqdrug --mg 5 --on 2025-01-01");
    site.ok("rating add --patient ZQTWO --scale hoehn_yahr --at 2025-03-10 2");
    site
}

fn everything(site: &Site) -> Vec<String> {
    let views = "patient list|patient show ZQONE --json|patient show ZQTWO --json|compare ZQONE|cohort|medication list ZQTWO|\
        export -o -|export --identified -o -|rate queue|today --on 2025-06-10";
    let mut all: Vec<String> = views.split('|').map(|view| site.ok(view)).collect();
    // A rater's queue is shuffled each time.
    all[8] = all[8].lines().collect::<std::collections::BTreeSet<_>>().into_iter().collect();
    all
}

fn assert_as_before(site: &Site, before: &[String]) {
    everything(site).iter().zip(before).for_each(|(now, before)| assert_eq!(now, before));
}

#[test]
fn a_move_and_a_merge_are_followed_everywhere_and_undone_exactly() {
    let site = two_patients();
    let (before, export) =
        (everything(&site), |number: &str| site.ok(&format!("export --identified --patient {number} -o -")));
    let moved = site.json("correction move 2 --patient ZQTWO --side left --reason mistaken")["correction"].clone();
    assert!(export("ZQTWO").contains("2025-06-10") && !export("ZQONE").contains("2025-06-10"));
    assert_eq!(site.json("patient show ZQTWO")["recordings"][1]["side"], "left");
    assert!(site.json("compare ZQONE")["measures"] == json!([]) && site.ok("audit").contains("correct"));
    site.ok(&format!("correction undo {moved} --reason back"));
    assert_as_before(&site, &before);
    site.fails(&format!("correction undo {moved} --reason back"), "already undone");

    site.ok("consent ZQTWO --withdraw training");
    let before = everything(&site);
    let merged = site.json("correction merge ZQTWO --into ZQONE --reason twice")["correction"].clone();
    let one = site.json("patient show ZQTWO");
    assert!(one["patient"]["id"] == "ZQONE" && one["patient"]["consent"]["training"] == false);
    assert_eq!((one["recordings"].as_array().unwrap().len(), site.list("patient list").len()), (3, 1));
    assert!(
        site.json("compare ZQONE")["measures"][0]["before"]["day"] == "2025-03-10"
            && export("ZQONE").contains("hoehn_yahr")
    );
    let later = site.json("correction move 3 --side left --reason hand")["correction"].clone();
    site.fails(&format!("correction undo {merged} --reason back"), "undo the later change first");
    [later, merged].iter().for_each(|id| _ = site.ok(&format!("correction undo {id} --reason back")));
    assert_as_before(&site, &before);

    site.ok("recording withdraw 1 --reason retake");
    assert_ne!(everything(&site)[8], before[8]);
    site.ok(&format!("correction undo {} --reason back", site.list("correction list ZQONE")[0]["id"]));
    assert_as_before(&site, &before);
    site.ok("verify");
}

#[test]
fn parting_two_records_gives_neither_a_yes_that_may_be_the_others() {
    let site = Site::new();
    ["A", "B"].iter().for_each(|id| _ = site.ok(&format!("patient add --id {id} --name {id}")));
    site.ok("visit B --medication off");
    site.ok("correction merge B --into A --reason twice");
    assert_eq!(site.json("visit A")["visit"]["treatment"]["medication"], "off");
    site.ok("consent B --give research --decline training");
    site.ok("correction undo 1 --reason two");
    let expected = json!({ "care": null, "training": false, "research": null });
    assert!(site.list("patient list").iter().all(|patient| patient["consent"] == expected));
    assert_eq!(site.list("today").len(), 1);
}

#[test]
fn two_people_editing_one_record_get_a_conflict() {
    let (site, day) = (two_patients(), tremorlab::domain::now().date_naive());
    let clinic = site.clinic();
    let patient = clinic.patient("ZQONE").unwrap();
    let (visit, recording) = (
        clinic.open_visit(patient.id, day).unwrap(),
        clinic.open_patient(patient.id).unwrap().entries.remove(0).recording,
    );
    for line in [
        "visit ZQONE --medication off",
        "patient edit ZQONE --study other",
        "correction move 1 --side left --reason hand",
    ] {
        site.ok(line);
    }
    let moved = clinic
        .move_recording(&recording, clinic.patient("ZQTWO").unwrap().id, recording.context.side, "mistaken")
        .map(drop);
    for outcome in [clinic.change_visit(&visit, &visit), clinic.edit_patient(&patient, &patient.details), moved] {
        assert!(outcome.unwrap_err().to_string().contains("someone else"));
    }
}

/// Every page of the file, decrypted: in use or free.
fn pages(site: &Site) -> Vec<u8> {
    let mut source = site.decrypted();
    let bytes = source.serialize("main").unwrap().to_vec();
    assert_eq!(bytes.len() as u64, std::fs::metadata(site.path("home/registry.db")).unwrap().len());
    bytes
}

#[test]
fn erasure_leaves_nothing_in_the_decrypted_file() {
    let site = two_patients();
    site.ok("patient add --id ZQTWIN --name Zqtwin");
    site.ok("patient edit ZQTWO --name Zqgamma --born 1942-08-21");
    site.ok("correction merge ZQTWIN --into ZQTWO --reason zqreason");
    let sql = "SELECT substr(samples, 40, 24) FROM chunk WHERE recording = 3 AND channel = 'x'";
    let samples: Vec<u8> = site.decrypted().query_row(sql, (), |row| row.get(0)).unwrap();
    let mut markers = [
        "ZQTWO",
        "Zqbeta",
        "zqgamma",
        "Zqgamma",
        "1942-08-21",
        "ZQTWIN",
        "Zqtwin",
        "zqreason",
        "zqdrug",
        "d3.csv",
        "2025-03-10",
    ]
    .map(Vec::from)
    .to_vec();
    markers.push(samples);
    let found = |markers: &[Vec<u8>]| {
        let pages = pages(&site);
        markers.iter().filter(|marker| pages.windows(marker.len()).any(|bytes| bytes == *marker)).count()
    };
    assert_eq!(found(&markers), markers.len());
    site.add_user("nurse", "clinician").fails("erase ZQTWO --confirm ZQTWO", "role");
    site.fails("erase ZQTWO --confirm ZQONE", "type their record number");
    site.ok("erase ZQTWO --confirm ZQTWO");
    assert_eq!((found(&markers), found(&["Zqalpha".into()])), (0, 1));
    site.ok("verify");
}

#[test]
fn four_countries_lists_give_the_same_patients() {
    let lists = [
        "Patientennummer;Nachname;Vorname;Geburtsdatum;Geschlecht\r\n00123;Müller;Zoé;02.01.1960;weiblich\r\n7;Synthetic;B;25.12.1950;männlich\r\n",
        "\u{feff}IPP;Nom;Prénom;Date de naissance;Sexe\r\n00123;Müller;Zoé;02/01/1960;F\r\n7;Synthetic;B;25/12/1950;H\r\n",
        "Clinic list\n\nID,Surname,Forename,DOB,Sex\n00123,Müller,Zoé,02/01/1960,Female\n7,Synthetic,B,25/12/1950,Male\n",
        "MRN,Name,Date of Birth,Gender\n\"=\"\"00123\"\"\",\"Müller, Zoé\",1/2/1960,F\n7,\"Synthetic, B\",12/25/1950,M\n",
    ];
    let site = Site::new();
    for list in lists {
        site.write("list.csv", list);
        let new = site.json("patient import list.csv --preview")["new"].clone();
        let details = |place: usize| ["id", "name", "born", "sex"].map(|key| new[place][key].as_str().unwrap());
        assert_eq!(
            [details(0), details(1)],
            [["00123", "Müller, Zoé", "1960-01-02", "female"], ["7", "Synthetic, B", "1950-12-25", "male"]]
        );
    }
    site.write("list.csv", encoding_rs::WINDOWS_1252.encode(lists[0]).0);
    site.fails("patient import list.csv", "encoding");
    site.write("bad.csv", "id,name,born\n1,A,01/02/1960\n2,B,1960-02-31\n3,,\n4,D,\n");
    ["row 2", "row 3", "row 4", "day first or month first"]
        .into_iter()
        .for_each(|fault| site.fails("patient import bad.csv", fault));
    assert!(site.list("patient list").is_empty());
    assert_eq!(site.json("patient import list.csv --encoding windows-1252")["added"], 2);
    let warning = site.run("patient add --id 9 --name Zoe~Mueller --born 1960-01-02").stderr;
    assert!(String::from_utf8(warning).unwrap().contains("00123 has the same birth date"));
}

#[test]
fn a_manifest_files_all_or_none() {
    let site = two_patients();
    (4..6).for_each(|seed| _ = site.ok(&format!("simulate --task circle --seconds 20 --seed {seed} -o m{seed}.csv")));
    let rows =
        "file,patient,task,date,side\nm4.csv,ZQONE,circle,2025-08-01,left\nm5.csv,ZQTWO,circle,2025-08-02,right\n";
    site.write(
        "manifest.csv",
        format!("{rows}gone.csv,ZQONE,circle,2025-08-03,left\nm4.csv,nobody,circle,2025-08-03,left\n"),
    );
    ["row 4", "row 5"].into_iter().for_each(|row| site.fails("manifest manifest.csv", row));
    site.write("manifest.csv", rows);
    assert_eq!([0, 1].map(|_| site.json("manifest manifest.csv")["added"].clone()), [2, 0]);
    assert_eq!(site.json("patient show ZQONE")["recordings"][2]["side"], "left");
}

#[test]
fn mending_touches_only_what_was_wrong() {
    let site = Site::new();
    site.ok("patient add --id 1 --name Synthetic");
    let each = |name: &str| -> Vec<String> {
        let forms = site.json("patient show 1")["assessments"].as_array().unwrap().clone();
        forms.iter().map(|form| form.pointer(name).unwrap().as_str().unwrap().chars().take(10).collect()).collect()
    };
    for (hour, state) in [(8, "off"), (9, "on"), (10, "off")] {
        site.ok(&format!("rating add --patient 1 --scale hoehn_yahr 2 --at 2024-03-01T{hour}:00 --medication {state}"));
    }
    assert!(site.ok("visit 1 --on 2024-03-01 --medication on --correct").contains("Changed 1 earlier result"));
    site.ok("rating add --patient 1 --scale hoehn_yahr 3 --replaces 1");
    assert_eq!(each("/treatment/medication"), ["off", "on", "on"]);
    assert_eq!(each("/at"), ["2024-03-01"; 3]);
}
