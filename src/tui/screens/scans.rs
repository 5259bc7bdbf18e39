//! Reviewing paper spirals before they are filed: who drew each, and what was taken as ink and centre.

use std::path::PathBuf;

use ratatui::prelude::*;

use super::form::{Field, Form, choice, filled, number, text};
use super::picker::resolved;
use crate::clinic::{Clinic, Known, Scanned};
use crate::domain::dates::{DateOrder, format_moment, get_unedited_moment, parse_moment};
use crate::domain::file_name::FileNameMetadata;
use crate::domain::text::counted;
use crate::domain::{Side, Treatment, Word, now};
use crate::figure::{Axis, Figure, Ink, Layer, Warp, views};
use crate::measure::paper::{self, Tracing};
use crate::recording::file::Hints;
use crate::report::findings;
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::theme::Look;
use crate::tui::widgets::{Cursor, Listing, Mailbox, arrow, heading, plot, prose};

pub struct Review {
    scans: Vec<Scanned>,
    hints: Hints,
    cursor: Cursor,
    tracing: Option<Tracing>,
    mode: Mode,
    /// From the form that asks who drew it.
    edited: Mailbox<Known>,
}

enum Mode {
    List,
    Centre,
    /// The page's ink, and the frame's middle and half side, as shares of the page's longer side.
    Crop(Vec<[f64; 2]>, [f64; 3]),
}

fn scale_fields() -> [Field; 2] {
    [
        text("Dpi", "").help("Only where the review says that the scale is unknown or in doubt.").rare(),
        text("Seconds", "").help("How long a spiral took to draw, if known. It gives the frequency."),
    ]
}

fn review(paths: Vec<PathBuf>, [dpi, seconds]: [String; 2], known: Known, cx: &mut Cx<Form>) -> anyhow::Result<()> {
    let mm_per_unit = number("Dpi", &dpi, Hints::DPI)?.map(|dpi| 25.4 / dpi);
    let hints = Hints { mm_per_unit, seconds: number("Seconds", &seconds, Hints::SECONDS)?, ..Hints::default() };
    let read = move |clinic: &mut Clinic| Ok((clinic.read_scans(&paths, &hints, &known)?, hints));
    cx.ask(read, |_, (scans, hints), cx| {
        cx.replace(Review {
            scans,
            hints,
            cursor: Cursor::default(),
            tracing: None,
            mode: Mode::List,
            edited: Mailbox::default(),
        });
    });
    Ok(())
}

/// For one patient's pictures.
pub fn of_patient(paths: Vec<PathBuf>, known: Known, date_order: Option<DateOrder>) -> Form {
    let [dpi, seconds] = scale_fields();
    let record_number = known.patient.as_ref().map_or("", |patient| &patient.details.number);
    let is_dated = paths.iter().all(|path| FileNameMetadata::parse(path, record_number, date_order).at.is_some());
    let when = text("When", if is_dated { String::new() } else { now().date_naive().to_string() });
    let fields = [when.help("The day it was drawn. Empty takes it from each file's name."), dpi, seconds];
    Form::new(format!("Read {}", counted(paths.len(), "picture")), fields, move |[when, scale @ ..], cx| {
        let at = filled(&when)
            .map(
                |when| if when == now().date_naive().to_string() { Ok(now()) } else { parse_moment(&when, date_order) },
            )
            .transpose()?;
        let treatment = if at.is_some_and(|at| at.date_naive() == now().date_naive()) {
            known.treatment
        } else {
            Default::default()
        };
        review(paths.clone(), scale, Known { at, treatment, ..known.clone() }, cx)
    })
}

pub fn of_folder(start: PathBuf) -> Form {
    let [dpi, seconds] = scale_fields();
    let fields = [text("Folder", start.display()).required(), dpi, seconds];
    let form = Form::new("Read a folder of scans", fields, move |[folder, scale @ ..], cx| {
        review(vec![resolved(&start, &folder)], scale, Known::default(), cx)
    });
    form.preface(["Names such as 0017_2019-03-27_left.png give the patient, date and hand. You review the list \
        before anything is filed."])
}

impl Review {
    fn selected(&mut self) -> &mut Scanned {
        &mut self.scans[self.cursor.at]
    }

    fn ready(&self) -> usize {
        self.scans.iter().filter(|scan| scan.is_ready()).count()
    }

    fn trace(&mut self) {
        self.cursor.set_count(self.scans.len());
        self.tracing = self.selected().found.as_ref().ok().map(|(paper, _)| Tracing::new(paper));
    }

    fn edit(&mut self, cx: &mut Cx<Self>) {
        let (known, edited) = (self.selected().known.clone(), self.edited.clone());
        let fields = [
            text("Record number", known.patient.as_ref().map_or("", |patient| &patient.details.number)).required(),
            text("Date", known.at.map(format_moment).unwrap_or_default()).required(),
            choice("Hand", Side::words()).at(known.side.map_or("", Side::word)).required(),
        ];
        cx.open(Form::new("Who drew it?", fields, move |[number, date, side], cx| {
            let at =
                get_unedited_moment(&date, known.at).map_or_else(|| parse_moment(&date, cx.get_date_order()), Ok)?;
            // The treatment was that of the day that the form started from.
            let is_same_day = known.at.is_some_and(|old| old.date_naive() == at.date_naive());
            let treatment = if is_same_day { known.treatment } else { Treatment::default() };
            let known = Known { at: Some(at), side: Some(side.parse()?), treatment, patient: None };
            let edited = edited.clone();
            cx.ask(
                move |clinic| clinic.patient(&number),
                move |_, patient, cx| {
                    edited.put(Known { patient: Some(patient), ..known });
                    cx.close();
                },
            );
            Ok(())
        }));
    }

    fn move_centre(&mut self, cx: &mut Cx<Self>) {
        let (across, up) = arrow(&cx.key);
        self.tracing
            .iter_mut()
            .for_each(|tracing| tracing.centre = [tracing.centre[0] + 10.0 * across, tracing.centre[1] - 10.0 * up]);
    }

    fn keep_centre(&mut self, _: &mut Cx<Self>) {
        let centre = self.tracing.as_ref().map(|tracing| tracing.centre);
        if let Ok((paper, analysis)) = &mut self.selected().found {
            paper.centre = centre;
            *analysis = paper::analyse(paper);
        }
        self.mode = Mode::List;
    }

    fn move_frame(&mut self, cx: &mut Cx<Self>) {
        if let Mode::Crop(_, [x, y, half]) = &mut self.mode {
            let ((across, up), grow) =
                (arrow(&cx.key), f64::from(cx.key == "+" || cx.key == "=") - f64::from(cx.key == "-"));
            [*x, *y, *half] = [*x + 0.02 * across, *y - 0.02 * up, (*half + 0.02 * grow).max(0.04)]
                .map(|share| share.clamp(0.0, 1.0));
        }
    }

    fn crop(&mut self, cx: &mut Cx<Self>) {
        let Mode::Crop(_, [x, y, half]) = self.mode else { return };
        let (scan, hints) = (
            self.selected().clone(),
            Hints { crop: Some([x - half, y - half, x + half, y + half]), ..self.hints.clone() },
        );
        cx.ask(
            move |_| Ok(Scanned::read(&scan.path, Some(scan.page), &hints, &scan.known)),
            |this, found, cx| {
                if found.iter().all(|scan| scan.found.is_err()) {
                    return cx.complain("there is no spiral in the frame; take in all of one, and little else");
                }
                this.scans.splice(this.cursor.at..=this.cursor.at, found);
                this.mode = Mode::List;
                this.trace();
            },
        );
    }

    fn file(&mut self, cx: &mut Cx<Self>) {
        let scans = self.scans.clone();
        cx.ask(
            move |clinic| clinic.file_scans(&scans),
            |this, filed, cx| {
                let new = filed.iter().filter(|filed| filed.is_new).count();
                this.scans.retain(|scan| !scan.is_ready() && !scan.is_skipped);
                if this.scans.is_empty() {
                    cx.close()
                } else {
                    this.trace()
                }
                cx.say(format_args!("Filed {}; {} already here.", counted(new, "spiral"), filed.len() - new));
            },
        );
    }
}

impl Listing for Review {
    fn cursor(&mut self) -> &mut Cursor {
        &mut self.cursor
    }

    fn moved(&mut self, _: &mut Cx<Self>) {
        self.trace();
    }
}

impl Screen for Review {
    const HOLDS_WORK: bool = true;

    fn shown(&mut self, _: &mut Cx<Self>) {
        self.edited.take().into_iter().for_each(|known| self.selected().known = known);
        self.trace();
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        let cancel = bind::<Self>("Esc", "Cancel", |this, _| {
            this.mode = Mode::List;
            this.trace();
        });
        match self.mode {
            Mode::Centre => vec![
                bind("Up Down Left Right", "Move the centre", Self::move_centre).family("←↑↓→"),
                bind("Enter", "Keep", Self::keep_centre),
                cancel,
            ],
            Mode::Crop(..) => vec![
                bind("Up Down Left Right", "Move the frame", Self::move_frame).family("←↑↓→"),
                bind("+ = -", "Its size", Self::move_frame).family("+ -"),
                bind("Enter", "Search within it", Self::crop),
                cancel,
            ],
            Mode::List => vec![
                bind("Enter", "Save those that are ready", Self::file).when(self.ready() > 0),
                bind::<Self>("r l", "Right, left hand", |this, cx| this.selected().known.side = cx.key.parse().ok())
                    .family("r l"),
                bind("e", "Who, when", Self::edit),
                bind::<Self>("c", "Crop", |this, cx| {
                    let scan = this.selected().clone();
                    cx.ask(move |_| scan.overview(), |this, ink, _| this.mode = Mode::Crop(ink, [0.4, 0.4, 0.2]));
                }),
                bind::<Self>("m", "Centre", |this, _| this.mode = Mode::Centre).when(self.tracing.is_some()),
                bind("x", "Skip", |this, _| this.selected().is_skipped ^= true),
                Self::moves(),
            ],
        }
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let Some(scan) = self.scans.get(self.cursor.at) else { return };
        let area = heading(
            frame,
            area,
            &format!("Review: {} of {} ready; nothing is filed yet", self.ready(), self.scans.len()),
            look,
        );
        let drawing = self.tracing.as_ref().map(|tracing| views::drawing(tracing, 1, (0.0, 0.0), true));
        match &self.mode {
            Mode::Crop(ink, [x, y, half]) => {
                let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0)]
                    .map(|(a, b)| (x + a * half, 1.0 - y + b * half));
                let layers = vec![
                    Layer::Specks(Ink::Main, ink.iter().map(|[x, y]| (*x, 1.0 - y)).collect()),
                    Layer::Line(Ink::Alert, corners.into()),
                ];
                let axis = Axis::new(0.0, 1.0, Warp::Linear, &[]);
                plot(
                    frame,
                    area,
                    &Figure { is_square: true, ..Figure::new("Frame one spiral", axis.clone(), axis, layers) },
                    look,
                );
            }
            Mode::Centre => drawing.iter().for_each(|drawing| plot(frame, area, drawing, look)),
            Mode::List => {
                let rows = (self.scans.len().min(100) as u16 + 1).min(area.height / 3);
                let [list, below] = area.layout(&Layout::vertical([rows.into(), Constraint::Fill(1)]));
                self.cursor.list(frame, list, &Scanned::HEADING, "", look, |place| self.scans[place].cells());
                let [left, right] = below.layout(
                    &Layout::horizontal([(2 * below.height).min(below.width / 2).into(), Constraint::Fill(1)])
                        .spacing(1),
                );
                drawing.iter().for_each(|drawing| plot(frame, left, drawing, look));
                let words = scan.found.as_ref().map_or_else(
                    |problem| vec![format!("It {problem}.")],
                    |(_, analysis)| findings::sentences(analysis),
                );
                let who = scan.known.patient.iter().map(|patient| patient.details.banner());
                frame.render_widget(prose([String::new()].into_iter().chain(who).chain(words)), right);
            }
        }
    }
}
