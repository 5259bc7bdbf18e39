//! What an earlier release stored opens whole. The fixture is synthetic, and must never be made again.

use crate::support::Site;

fn restore_format_1() -> Site {
    let site = Site::empty();
    site.write("one.backup", include_bytes!("../fixtures/format-1.backup"));
    site.ok("restore one.backup --without-erasure-list");
    site
}

#[test]
fn the_first_export_after_an_upgrade_has_the_new_measures_and_the_circle_models_scores() {
    let site = restore_format_1();
    let first = site.ok("export --identified -o -");
    site.ok("jobs wait");
    assert!(first.contains("band_amplitude_mm") && first.contains(",model-score,"), "{first}");
    assert_eq!(first, site.ok("export --identified -o -"));
}

#[test]
fn only_models_whose_features_moved_ask_for_retraining() {
    let site = restore_format_1();
    assert!(!site.ok("model list").contains("retrain"));
    let relabel = "UPDATE model SET recipe = json_set(recipe, '$.task', 'finger-tap') WHERE id = 1";
    site.decrypted().execute_batch(relabel).unwrap();
    assert!(site.ok("model list").contains("retrain"));
    site.fails("model activate 1", "train it again");
}

#[test]
fn a_registry_of_format_1_opens_with_every_row() {
    let site = restore_format_1();
    let connection = site.decrypted();
    for line in include_str!("../fixtures/format-1.rows").lines() {
        let (table, stored) = line.split_once(' ').unwrap();
        let rows: i64 = connection.query_row(&format!("SELECT count(*) FROM {table}"), (), |row| row.get(0)).unwrap();
        assert!((1..=rows).contains(&stored.parse().unwrap()), "{table} has {rows} rows");
    }
    let shown = [
        ("verify", "sound"),
        ("patient show P1", "Zoë Synthetic"),
        ("medication list P1", "levodopa"),
        ("challenge show P1", "200 mg"),
        ("programming show 1", "VIM"),
        ("correction list P2", "wrong hand"),
        ("model show 1", "tremor_score"),
        ("round list", "Second look"),
        ("scale list", "Own scale"),
        ("protocol list", "Own protocol"),
        ("export --list", "last month"),
        ("report --patient P1", "circle"),
    ];
    shown.iter().for_each(|(line, text)| assert!(site.ok(line).contains(text), "{line}"));
    site.fails("export --saved monthly -o out.csv", "Export the whole history");
    site.ok("jobs retry 4");
    site.ok("jobs cancel 4");
}
