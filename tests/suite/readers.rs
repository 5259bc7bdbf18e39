//! Every reader of a table, on the forms in which people save one.

use serde_json::Value;

use crate::support::Site;

/// Each form of a clean CSV that has no quotes, with its name.
fn forms(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let (header, body) = clean.split_once('\n').unwrap();
    let each_cell = |separator: &str, change: &dyn Fn(&str) -> String| {
        let row = |row: &str| row.split(',').map(change).collect::<Vec<_>>().join(separator) + "\n";
        header.replace(',', separator) + "\n" + &body.lines().map(row).collect::<String>()
    };
    let comma = |cell: &str| if cell.parse::<f64>().is_ok() { cell.replace('.', ",") } else { cell.into() };
    let dated = |form: &'static str| {
        each_cell(",", &|cell| {
            cell.parse::<chrono::NaiveDate>().map_or(cell.into(), |day| day.format(form).to_string())
        })
    };
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet().write(0, 1, "Exported in March").unwrap();
    for (cells, row) in clean.lines().zip(2..) {
        for (cell, column) in cells.split(',').zip(1..) {
            match cell.parse::<f64>() {
                Ok(number) if row > 2 => sheet.write(row, column, number).unwrap(),
                _ => sheet.write(row, column, cell).unwrap(),
            };
        }
    }
    let texts = [
        ("a byte-order mark", format!("\u{FEFF}{clean}")),
        ("CRLF", clean.replace('\n', "\r\n")),
        ("tabs", clean.replace(',', "\t")),
        ("semicolons", each_cell(";", &comma)),
        ("a title", format!("Tremor unit, export of March\n\n{clean}")),
        ("empty rows", format!("{header}\n\n{}", body.replacen('\n', "\n,,\n\n", 2))),
        ("capitals", format!("{}\n{body}", header.to_uppercase())),
        ("spaces", each_cell(" , ", &|cell| cell.into())),
        ("dots in dates", dated("%d.%m.%Y")),
        ("month first", dated("%m/%d/%Y")),
        ("month in words", dated("%-d %b %Y")),
    ];
    let utf16 = format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let others = [("UTF-16", utf16), ("XLSX", book.save_to_buffer().unwrap())];
    texts.into_iter().map(|(name, text)| (name, text.into())).chain(others).collect()
}

fn agree(site: &Site, clean: &str, read: impl Fn() -> Value) {
    site.write("in", clean);
    let expected = read();
    for (name, bytes) in forms(clean) {
        site.write("in", bytes);
        assert_eq!(read(), expected, "{name}: {clean:.60}");
    }
}

#[test]
fn files_that_need_no_registry_read_the_same_in_every_form() {
    let site = Site::empty();
    for (task, options) in [("spiral", ""), ("finger-tap", ""), ("finger-tap", "--sensor tracker")] {
        site.ok(&format!("simulate --task {task} --seconds 13 {options} -o clean.csv"));
        agree(&site, &site.read("clean.csv"), || site.json(&format!("analyze in --task {task}")));
    }
    let row = |at: u32| format!("s{},{},{}.5,0.0{at}\n", at / 2, at % 5, at * 7 % 11);
    let features = format!("subject,grade,a,b\n{}", (0..60).map(row).collect::<String>());
    agree(&site, &features, || {
        site.json("evaluate in --target grade --group subject --model linear")["metrics"].clone()
    });
    let row = |at: u32| format!("r{},rater{},{}.5\n", at / 2, at % 2, at / 2 % 5 + at % 3);
    agree(&site, &format!("recording,rater,score\n{}", (0..30).map(row).collect::<String>()), || {
        site.json("agreement in")
    });
}

/// A row that is read differently would be new, or a conflict.
#[test]
fn imports_find_every_row_already_there_in_every_form() {
    let site = Site::new();
    ["a.csv", "b.csv"].into_iter().zip(1..).for_each(|(name, seed)| site.draw(name, seed));
    let tables = [
        ("patient import in", "id,name,born,sex\nA1,Zoë Synthetic,1950-03-27,f\nA2,Other Synthetic,1961-04-05,m\n"),
        (
            "manifest in",
            "file,patient,task,date,side\na.csv,A1,circle,2024-03-27,left\nb.csv,A2,circle,2024-04-05,right\n",
        ),
        ("rating import in --scale tremor_score", "recording,rater,score\na.csv,One,3\nb.csv,One,4\n"),
        ("rating import in --scale hoehn_yahr", "patient,date,item,score\nA1,2024-03-27,1,2.5\nA2,2024-04-05,1,1.5\n"),
    ];
    for (line, clean) in tables {
        site.write("in", clean);
        assert_eq!(site.json(line)["added"], 2);
        agree(&site, clean, || site.json(line));
    }
    // A manifest's repeats are known by their samples alone, so its dates need a fresh start.
    agree(&site, tables[1].1, || {
        let listed = |id: &str| site.json(&format!("patient show {id}"))["recordings"][0].clone();
        for id in ["A1", "A2"] {
            site.ok(&format!("recording withdraw {} --reason again", listed(id)["id"]));
        }
        site.ok("manifest in");
        ["A1", "A2"]
            .map(|id| ["at", "side"].map(|key| listed(id)[key].as_str().unwrap().to_owned()).to_vec())
            .to_vec()
            .into()
    });
}
