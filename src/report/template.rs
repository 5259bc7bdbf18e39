//! The figures that patients trace, at true size.

use super::pdf::{A4_LANDSCAPE_MM, LETTER_LANDSCAPE_MM, Mark, Page, document};
use crate::domain::{Task, sheet};

/// The sheet for paper spirals.
fn sheet(size_mm: (f64, f64), size_name: &str) -> Page {
    let placed = |(x, y): (f64, f64)| (size_mm.0 / 2.0 + x, size_mm.1 / 2.0 + y);
    let text = |at_mm, size_pt: f32, text: &str| Mark::Text { at_mm: placed(at_mm), size_pt, text: text.into() };
    let line = |points_mm: &[(f64, f64)]| Mark::Line {
        points_mm: points_mm.iter().copied().map(placed).collect(),
        width_mm: 0.2,
    };
    let mut marks: Vec<Mark> =
        sheet::discs().into_iter().map(|disc| Mark::Disc(sheet::Disc { at_mm: placed(disc.at_mm), ..disc })).collect();
    marks.extend(sheet::BOXES.map(|(side, (x, y))| {
        text((x - 12.0, y - sheet::BOX_MM / 2.0 - 3.0), 12.0, &format!("{} HAND", side.to_string().to_uppercase()))
    }));
    marks.extend([
        text((-88.0, -86.0), 10.0, "Patient"),
        line(&[(-73.0, -85.0), (25.0, -85.0)]),
        text((30.0, -86.0), 10.0, "Date"),
        line(&[(41.0, -85.0), (110.0, -85.0)]),
        text(
            (-125.0, -72.0),
            11.0,
            "Follow the dots from the centre outward, with a dark pen. Keep your hand and arm off the table.",
        ),
        text((-125.0, -66.0), 11.0, "Write nothing in the boxes."),
        line(&[(-110.0, 84.0), (-110.0, 86.0), (-10.0, 86.0), (-10.0, 84.0)]),
        text((-110.0, 91.0), 8.0, "This bar must measure 100 mm. Print at 100%, not \"fit to page\"."),
        text((5.0, 91.0), 8.0, &format!("tremorlab sheet, {size_name}. Scan or photograph all five round marks.")),
    ]);
    Page { size_mm, marks }
}

/// Everything also lies within a sheet of Letter paper.
fn page(task: Task, width_mm: f64) -> Page {
    let (centre_x, centre_y) = (A4_LANDSCAPE_MM.0 / 2.0, A4_LANDSCAPE_MM.1 / 2.0);
    let line = |points_mm: &[(f64, f64)], width_mm: f64| Mark::Line { points_mm: points_mm.into(), width_mm };
    let text = |x: f64, y: f64, size_pt: f32, text: &str| Mark::Text { at_mm: (x, y), size_pt, text: text.into() };
    let figure: Vec<_> = (0..=1440)
        .map(|step| task.template_point(f64::from(step) / 1440.0))
        .map(|(x, y)| (centre_x + x, centre_y + y))
        .collect();
    let mut marks = vec![line(&figure, 0.5), text(20.0, 20.0, 12.0, &format!("tremorlab {task}, {width_mm} mm"))];
    for (side, letter) in [(-1.0, "A"), (1.0, "B")] {
        let x = centre_x + side * width_mm / 2.0;
        marks.extend([
            line(&[(x - 3.0, centre_y), (x + 3.0, centre_y)], 0.15),
            line(&[(x, centre_y - 3.0), (x, centre_y + 3.0)], 0.15),
        ]);
        marks.push(text(x + side * 6.0 - 1.2, centre_y + 1.2, 10.0, letter));
    }
    marks.push(text(
        20.0,
        26.0,
        9.0,
        "Tape the sheet over the middle of the tablet. Under Devices, locate it by tapping the crosses A and B.",
    ));
    marks.push(line(&[(20.0, 188.0), (20.0, 190.0), (120.0, 190.0), (120.0, 188.0)], 0.2));
    marks.push(text(20.0, 195.0, 9.0, "This bar must measure 100 mm. Print at 100%, not \"fit to page\"."));
    Page { size_mm: A4_LANDSCAPE_MM, marks }
}

/// A page for each of these tasks that is drawn; with none, for all.
pub fn pdf(tasks: &[Task]) -> std::io::Result<Vec<u8>> {
    let tasks = if tasks.is_empty() { <Task as strum::VariantArray>::VARIANTS } else { tasks };
    let traced = tasks.iter().filter_map(|task| Some(page(*task, task.template_mm()?)));
    let sheets = [(A4_LANDSCAPE_MM, "A4"), (LETTER_LANDSCAPE_MM, "Letter")]
        .into_iter()
        .filter(|_| tasks.contains(&Task::PaperSpiral));
    document(&traced.chain(sheets.map(|(size_mm, name)| sheet(size_mm, name))).collect::<Vec<_>>())
}
