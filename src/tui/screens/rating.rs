//! Blind rating: one drawing, one key, the next drawing.

use std::time::Duration;

use ratatui::backend::TestBackend;
use ratatui::prelude::*;

use crate::clinic::{Blind, Clinic, Inbox, Ticket};
use crate::domain::DrawingStyle;
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::terms::{self, Terms};
use crate::tui::theme::Look;
use crate::tui::widgets::{GradeKeys, Viewer, heading, prose};

const REASONS: [&str; 4] = ["too little drawing", "not the task", "recording fault", "other movement hides it"];

type Grade = Result<f64, &'static str>;

pub struct Rating {
    inbox: Inbox,
    at: usize,
    /// `None` until the drawing at `at` has arrived.
    viewer: Option<Viewer>,
    /// Fetched while the rater looks, so that it appears with the key.
    ahead: Option<(Ticket, Blind)>,
    /// Each grade given, with its place in the queue.
    given: Vec<(usize, Grade)>,
    grade_keys: GradeKeys,
    is_asking_why: bool,
    /// What the key that takes a grade back has undone.
    undone: Option<Grade>,
    spare: Viewer,
}

impl AsMut<Viewer> for Rating {
    fn as_mut(&mut self) -> &mut Viewer {
        self.viewer.as_mut().unwrap_or(&mut self.spare)
    }
}

fn in_words(grade: Grade) -> String {
    grade.map_or("cannot rate".into(), |value| value.to_string())
}

impl Rating {
    pub fn new(inbox: Inbox) -> Self {
        let (viewer, ahead, given, grade_keys, undone, spare) = Default::default();
        Self { inbox, at: 0, viewer, ahead, given, grade_keys, is_asking_why: false, undone, spare }
    }

    fn go_to(&mut self, place: usize, cx: &mut Cx<Self>) {
        (self.at, self.viewer, self.is_asking_why) = (place, None, false);
        let Some(ticket) = self.inbox.queue.get(place).copied() else { return };
        match self.ahead.take() {
            Some((fetched, blind)) if fetched == ticket => self.show(blind, cx),
            _ => cx.ask(
                move |clinic| Ok(clinic.blind(ticket)),
                move |this, blind, cx| match blind {
                    Ok(blind) => this.show(blind, cx),
                    Err(error) => {
                        cx.complain(format_args!("one drawing was passed over: {error}"));
                        this.go_to(place + 1, cx);
                    }
                },
            ),
        }
    }

    fn show(&mut self, Blind(view): Blind, cx: &mut Cx<Self>) {
        self.viewer = Some(Viewer::for_rating(view));
        if let Some(next) = self.inbox.queue.get(self.at + 1).copied() {
            cx.ask_aside(
                move |clinic| Ok(clinic.blind(next).ok()),
                move |this, blind, _| this.ahead = blind.map(|blind| (next, blind)),
            );
        }
    }

    fn give(&mut self, grade: Grade, cx: &mut Cx<Self>) {
        let (place, ticket) = (self.at, self.inbox.queue[self.at]);
        let viewing = self.viewer.as_ref().map(|viewer| viewer.viewing(&cx.look));
        // The queue is read from the registry each time, so leaving on a failure loses nothing: it comes back.
        cx.ask_aside(
            move |clinic| Ok(clinic.rate(ticket, Some(grade), viewing.as_ref())),
            |_, outcome, cx| {
                if let Err(error) = outcome {
                    cx.complain(format_args!("the last grade was not stored: {error}"));
                    cx.close();
                }
            },
        );
        self.given.push((place, grade));
        self.undone = None;
        self.go_to(place + 1, cx);
    }

    fn grade(&mut self, cx: &mut Cx<Self>) {
        match self.grade_keys.take(&cx.key, &self.inbox.rubric.item) {
            Some(Ok(value)) => self.give(Ok(value), cx),
            Some(Err(error)) => cx.complain(error),
            None => {}
        }
    }

    fn undo(&mut self, cx: &mut Cx<Self>) {
        let Some((place, grade)) = self.given.last().copied() else { return };
        let ticket = self.inbox.queue[place];
        cx.ask(
            move |clinic| clinic.rate(ticket, None, None),
            move |this, (), cx| {
                this.given.pop();
                this.undone = Some(grade);
                this.go_to(place, cx);
            },
        );
    }

    fn show_anchors(&mut self, cx: &mut Cx<Self>) {
        let rubric = self.inbox.rubric.clone();
        cx.ask(
            move |clinic: &mut Clinic| clinic.anchors(&rubric),
            |_, examples, cx| match examples.is_empty() {
                true => cx.warn("This scale has no examples yet. A clinician makes one with a on a recording."),
                false => cx.open(Anchors {
                    examples: examples.into_iter().map(|(grade, blind)| (grade, Viewer::for_rating(blind.0))).collect(),
                    at: 0,
                }),
            },
        );
    }
}

impl Screen for Rating {
    const TERMS: Terms = terms::CHARTS;

    fn shown(&mut self, cx: &mut Cx<Self>) {
        if self.viewer.is_none() {
            self.go_to(self.at, cx);
        }
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        if self.is_asking_why {
            let digits = bind::<Self>("0 1 2 3 4 5 6 7 8 9", "Reason", |this, cx| {
                let reason = REASONS.iter().zip(1..).find(|(_, number)| number.to_string() == cx.key);
                reason.into_iter().for_each(|(reason, _)| this.give(Err(reason), cx));
            });
            return vec![digits.family("1-4"), bind("Esc", "Rate it after all", |this, _| this.is_asking_why = false)];
        }
        let has_drawing = self.viewer.is_some();
        let mut keys = vec![
            GradeKeys::binding(&self.inbox.rubric.item, Self::grade).when(has_drawing),
            bind::<Self>("0 1 2 3 4 5 6 7 8 9", "Nothing is left to grade", |_, _| ())
                .family("0-9")
                .quiet()
                .when(!has_drawing),
            bind("u Backspace", "Undo", Self::undo).when(!self.given.is_empty()),
            bind::<Self>("c", "Cannot rate", |this, _| this.is_asking_why = true).when(has_drawing),
            bind("a", "Examples", Self::show_anchors).when(has_drawing),
        ];
        keys.extend(self.viewer.iter().flat_map(Viewer::keys));
        keys.push(bind("Esc", if has_drawing { "Pause" } else { "Back" }, |_, cx| cx.close()));
        keys
    }

    fn pace(&self) -> Option<Duration> {
        self.viewer.as_ref()?.pace()
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let (item, count) = (&self.inbox.rubric.item, self.inbox.queue.len());
        let last = match (self.undone, self.given.last()) {
            _ if self.grade_keys.adds_half => "; next grade +0.5".into(),
            (Some(grade), _) => format!("; undid {}", in_words(grade)),
            (_, Some((_, grade))) => format!("; last: {}", in_words(*grade)),
            _ => String::new(),
        };
        let Some(viewer) = &self.viewer else {
            let area = heading(frame, area, &format!("{}{last}", item.label), look);
            return frame.render_widget(
                prose(
                    (self.at >= count).then_some(
                        "That was the last of this queue. Every grade is stored, and Esc shows what remains.",
                    ),
                ),
                area,
            );
        };
        let title = format!("{} 0-{}: {} of {count}; {}{last}", item.label, item.top, self.at + 1, viewer.state());
        heading(frame, area, &title, look);
        look.is_covered.set(look.is_covered.get() || self.is_asking_why);
        viewer.view(frame, below_heading(area), false, look);
        if self.is_asking_why {
            let inner = crate::tui::widgets::popup(frame, area, "Why can it not be rated?", REASONS.len(), look);
            frame.render_widget(
                prose(REASONS.iter().zip(1..).map(|(reason, number)| format!("{number}  {reason}"))),
                inner,
            );
        }
    }
}

/// With no margin, since every column of a chart counts.
fn below_heading(area: Rect) -> Rect {
    Rect { y: area.y + 1, height: area.height - 1, ..area }
}

/// The clinic's examples, drawn exactly as the drawing to be graded is.
struct Anchors {
    examples: Vec<(f64, Viewer)>,
    at: usize,
}

impl AsMut<Viewer> for Anchors {
    fn as_mut(&mut self) -> &mut Viewer {
        &mut self.examples[self.at].1
    }
}

impl Screen for Anchors {
    fn keys(&self) -> Vec<Binding<Self>> {
        let nearest = |this: &mut Self, cx: &mut Cx<Self>| {
            let distance = |at: &usize| (this.examples[*at].0 - cx.key.parse().unwrap_or(10.0)).abs();
            this.at = (0..this.examples.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0);
        };
        let mut keys = vec![
            bind::<Self>("Tab Enter", "Next example", |this, _| this.at = (this.at + 1) % this.examples.len()),
            bind("0 1 2 3 4 5 6 7 8 9 t", "Nearest to a grade", nearest).family("0-9"),
            bind("a Esc", "Back to rating", |_, cx| cx.close()),
        ];
        keys.extend(self.examples[self.at].1.keys());
        keys
    }

    fn pace(&self) -> Option<Duration> {
        self.examples[self.at].1.pace()
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let (grade, viewer) = &self.examples[self.at];
        let grades = self.examples.iter().map(|(grade, _)| grade.to_string()).collect::<Vec<_>>().join(", ");
        heading(frame, area, &format!("EXAMPLE of grade {grade} (there are {grades}); {}", viewer.state()), look);
        viewer.view(frame, below_heading(area), false, look);
    }
}

/// The rating screen's charts as lines of text.
pub fn blind_text(Blind(view): Blind, style: DrawingStyle) -> Vec<String> {
    let mut look = Look::default();
    look.chosen_style = Some(style);
    let Ok(mut terminal) = Terminal::new(TestBackend::new(80, 22));
    let Ok(drawn) = terminal.draw(|frame| Viewer::for_rating(view).view(frame, frame.area(), false, &look));
    drawn.buffer.content.chunks(80).map(|row| row.iter().map(|cell| cell.symbol()).collect()).collect()
}
