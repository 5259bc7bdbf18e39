//! Leading a patient through a protocol, with one key for each step.

mod prompts;

use std::sync::Arc;
use std::time::{Duration, Instant};

use ratatui::prelude::*;
use strum::VariantArray;

use super::Menu;
use crate::clinic::{Capture, Clinic, Examination, Taken};
use crate::device::Rig;
use crate::domain::protocol::{Protocol, Step};
use crate::domain::{Inability, RecordingId, Treatment, Verdict, now};
use crate::registry::{Context, NewTrial, StoredPatient};
use crate::tui::keys::{Binding, bind};
use crate::tui::screen::{Cx, Screen};
use crate::tui::terms::{self, Terms};
use crate::tui::theme::Look;
use crate::tui::widgets::{Live, Mailbox, Viewer, heading, prose, treatment_keys};

const COUNTDOWN_S: f64 = 3.0;

enum Phase {
    Connecting,
    Unconnected(String),
    Ready,
    Countdown(Instant),
    /// With when it began, on the rig's clock.
    Recording(Capture, f64),
    /// The result has been filed, so leaving keeps it.
    Result {
        id: Option<RecordingId>,
        verdict: Verdict,
        sentences: Vec<String>,
        viewer: Box<Viewer>,
    },
}

/// What was chosen in a menu above this screen.
#[derive(Clone, Copy)]
enum Answer {
    Protocol(usize),
    Unable(Inability),
}

pub struct Acquire {
    phase: Phase,
    /// `None` for practice.
    patient: Option<StoredPatient>,
    treatment: Treatment,
    /// The first is in use.
    protocols: Vec<Protocol>,
    examination: Option<Examination>,
    live: Live,
    answer: Mailbox<Answer>,
    /// A usable attempt at this step, which stands until its retake has a result.
    retaken: Option<RecordingId>,
    /// The step in hand when a device was lost. The registry would count a step that is being retaken as done.
    lost_at: Option<usize>,
    /// The programming trial that each recording is saved with.
    trial: Option<NewTrial>,
}

fn new(patient: Option<StoredPatient>, treatment: Treatment, protocols: Vec<Protocol>) -> Acquire {
    let (live, answer, retaken, lost_at, trial) = Default::default();
    Acquire {
        phase: Phase::Connecting,
        patient,
        treatment,
        protocols,
        examination: None,
        live,
        answer,
        retaken,
        lost_at,
        trial,
    }
}

pub fn open<S: Screen>(patient: Option<StoredPatient>, treatment: Treatment, cx: &mut Cx<S>) {
    let id = patient.as_ref().map(|patient| patient.id);
    cx.ask(move |clinic| clinic.protocols(id), move |_, protocols, cx| cx.open(new(patient, treatment, protocols)));
}

pub fn once(patient: StoredPatient, treatment: Treatment, protocol: Protocol, trial: NewTrial) -> Acquire {
    Acquire { trial: Some(trial), ..new(Some(patient), treatment, vec![protocol]) }
}

impl AsMut<Treatment> for Acquire {
    fn as_mut(&mut self) -> &mut Treatment {
        &mut self.treatment
    }
}

impl Acquire {
    /// The open devices, and the step in hand.
    fn now(&self) -> Option<(&Arc<Rig>, &Step)> {
        self.examination.as_ref().map(|Examination { rig, steps, next }| (rig, &steps[*next]))
    }

    fn context(&self) -> Option<Context> {
        let (rig, Step { exercise, side, .. }) = self.now()?;
        let protocol = Some(self.protocols[0].id.clone());
        Some(Context {
            at: now(),
            task: exercise.task,
            side: *side,
            treatment: self.treatment,
            device: rig.kinds(),
            protocol,
        })
    }

    fn connect(&mut self, cx: &mut Cx<Self>) {
        // The ports must be free before they are opened again.
        (self.examination, self.phase, self.live) = (None, Phase::Connecting, Live::default());
        let (protocol, patient) = (self.protocols[0].clone(), self.patient.as_ref().map(|patient| patient.id));
        cx.ask(
            move |clinic| Ok(clinic.begin_examination(&protocol, patient)),
            |this, outcome, _| match outcome {
                Ok(mut examination) => {
                    let count = examination.steps.len();
                    examination.next = this.lost_at.take().filter(|step| *step < count).unwrap_or(examination.next);
                    (this.examination, this.phase) = (Some(examination), Phase::Ready);
                }
                Err(error) => this.phase = Phase::Unconnected(error.to_string()),
            },
        );
    }

    fn count_down(&mut self, cx: &mut Cx<Self>) {
        match self.now().and_then(|(rig, _)| rig.lost()) {
            Some(_) => {
                self.lost_at = self.examination.as_ref().map(|examination| examination.next);
                self.connect(cx);
            }
            None => self.phase = Phase::Countdown(Instant::now()),
        }
    }

    fn record(&mut self, cx: &mut Cx<Self>) {
        let Some(((rig, step), context)) = self.now().zip(self.context()) else { return };
        let (rig, seconds, from_s) = (rig.clone(), step.exercise.seconds, rig.now_s());
        let patient = self.patient.as_ref().map(|patient| patient.id);
        let trial = self.trial.clone();
        let capture = move |clinic: &mut Clinic| Ok(clinic.capture(rig, patient, context, trial.as_ref(), seconds));
        cx.ask(capture, move |this, outcome, cx| match outcome {
            Ok(capture) => this.phase = Phase::Recording(capture, from_s),
            Err(error) => this.fail(error, cx),
        });
    }

    fn fail(&mut self, error: crate::clinic::Error, cx: &mut Cx<Self>) {
        self.phase = Phase::Ready;
        cx.complain(error);
    }

    fn filed(&self) -> Option<RecordingId> {
        if let Phase::Result { id, .. } = self.phase { id } else { None }
    }

    fn following(&self) -> Option<&Step> {
        self.examination
            .as_ref()
            .and_then(|Examination { steps, next, .. }| steps.get(next + 1))
            .filter(|_| self.patient.is_some())
    }

    /// Goes on to the next step, or ends the protocol.
    fn advance(&mut self, cx: &mut Cx<Self>) {
        if self.following().is_none() {
            return cx.close();
        }
        self.examination.iter_mut().for_each(|examination| examination.next += 1);
        (self.phase, self.retaken) = (Phase::Ready, None);
    }

    fn keep(&mut self, cx: &mut Cx<Self>) {
        let has_next = self.following().is_some();
        self.advance(cx);
        if has_next {
            self.count_down(cx);
        }
    }

    fn retake(&mut self, cx: &mut Cx<Self>) {
        self.retaken = self.filed();
        if matches!(self.phase, Phase::Result { verdict: Verdict::Retake, .. }) {
            self.withdraw_retaken(cx);
        }
        self.count_down(cx);
    }

    fn withdraw_retaken(&mut self, cx: &mut Cx<Self>) {
        if let Some(id) = self.retaken.take() {
            cx.ask(move |clinic| clinic.withdraw_recording(id, "retake"), |_, (), _| ());
        }
    }

    fn file_inability(&mut self, why: Inability, cx: &mut Cx<Self>) {
        let Some((patient, context)) = self.patient.as_ref().map(|patient| patient.id).zip(self.context()) else {
            return;
        };
        let attempt = self.filed().or(self.retaken);
        let trial = self.trial.clone();
        let file = move |clinic: &mut Clinic| {
            clinic.record_inability(patient, &context, trial.as_ref(), why)?;
            attempt.map_or(Ok(()), |id| clinic.withdraw_recording(id, "unable to perform"))
        };
        cx.ask(file, |this, (), cx| this.advance(cx));
    }

    fn ask_why(&mut self, cx: &mut Cx<Self>) {
        let item = |menu: Menu, why: &Inability| {
            menu.item(why.to_string().replace('-', " "), "", self.answer.sender(Answer::Unable(*why)))
        };
        cx.open(Inability::VARIANTS.iter().fold(Menu::new("Why can it not be done?"), item));
    }

    fn ask_protocol(&mut self, cx: &mut Cx<Self>) {
        let item = |menu: Menu, (place, protocol): (usize, &Protocol)| {
            menu.item(&protocol.name, protocol.device.to_string(), self.answer.sender(Answer::Protocol(place)))
        };
        cx.open(self.protocols.iter().enumerate().fold(Menu::new("Which protocol?"), item));
    }
}

impl Screen for Acquire {
    const HOLDS_WORK: bool = true;
    const TERMS: Terms = terms::CHARTS;

    fn shown(&mut self, cx: &mut Cx<Self>) {
        match self.answer.take() {
            Some(Answer::Protocol(place)) => {
                self.protocols[..=place].rotate_right(1);
                (self.retaken, self.lost_at) = (None, None);
                self.connect(cx);
            }
            Some(Answer::Unable(why)) => self.file_inability(why, cx),
            None if matches!(self.phase, Phase::Connecting) => self.connect(cx),
            // Help was opened over the countdown, which nobody could then see.
            None if matches!(self.phase, Phase::Countdown(_)) => self.phase = Phase::Ready,
            None => {}
        }
    }

    /// No single key may leave in the middle of a recording.
    fn takes_text(&self) -> bool {
        true
    }

    fn is_recording(&self) -> bool {
        matches!(self.phase, Phase::Countdown(_) | Phase::Recording(..))
    }

    fn keys(&self) -> Vec<Binding<Self>> {
        let (is_real, is_free) = (self.patient.is_some(), self.trial.is_none());
        let protocol = bind("p", "Protocol", Self::ask_protocol).when(is_free);
        let unable = bind("u", "Unable", Self::ask_why).when(is_real);
        let leave = bind::<Self>("Esc", if is_real { "Leave; resume later" } else { "Back" }, |_, cx| cx.close());
        match &self.phase {
            Phase::Connecting => Vec::new(),
            Phase::Unconnected(_) => vec![bind("Enter", "Try again", Self::connect), protocol],
            Phase::Ready => {
                let skip = bind("s", "Skip", Self::advance).when(self.following().is_some());
                let mut keys = vec![bind("Enter Space", "Start", Self::count_down), unable, skip, protocol];
                keys.extend(
                    treatment_keys().map(|binding| binding.when(is_real && is_free)).into_iter().chain([leave]),
                );
                keys
            }
            Phase::Countdown(_) => vec![bind("Esc", "Not yet", |this, _| this.phase = Phase::Ready)],
            Phase::Recording(..) => vec![
                bind::<Self>("Enter Esc Space", "Stop now", |this, _| {
                    if let Phase::Recording(capture, _) = &this.phase {
                        capture.stop();
                    }
                })
                .family("Enter Esc"),
            ],
            Phase::Result { verdict, .. } => {
                let is_spoilt = *verdict == Verdict::Retake;
                let label = if self.following().is_some() { "Keep, and start the next" } else { "Keep, and finish" };
                let leave = bind::<Self>("Esc", "Keep, and leave", |_, cx| cx.close());
                vec![
                    bind("Enter k Space", if is_real { label } else { "Finish" }, Self::keep).when(!is_spoilt),
                    bind("k", if is_real { label } else { "Finish" }, Self::keep).when(is_spoilt),
                    bind("r", "Retake", Self::retake).when(!is_spoilt),
                    bind("Enter r", "Retake", Self::retake).when(is_spoilt),
                    unable,
                    leave.when(is_real),
                ]
            }
        }
    }

    fn pace(&self) -> Option<Duration> {
        matches!(self.phase, Phase::Ready | Phase::Countdown(_) | Phase::Recording(..))
            .then_some(Duration::from_millis(125))
    }

    fn tick(&mut self, cx: &mut Cx<Self>) {
        let from_s = if let Phase::Recording(_, from_s) = self.phase { Some(from_s) } else { None };
        if let Some(Examination { rig, steps, next }) = &self.examination {
            self.live.update(rig, steps[*next].exercise.task, from_s);
        }
        match &mut self.phase {
            Phase::Countdown(since) if since.elapsed().as_secs_f64() >= COUNTDOWN_S => self.record(cx),
            Phase::Recording(capture, _) => match capture.outcome() {
                Some(Ok(Taken { id, verdict, sentences, view })) => {
                    self.phase = Phase::Result { id, verdict, sentences, viewer: Box::new(Viewer::new(view)) };
                    self.withdraw_retaken(cx);
                }
                Some(Err(error)) => self.fail(error, cx),
                None => {}
            },
            _ => {}
        }
    }

    fn view(&self, frame: &mut Frame, area: Rect, look: &Look) {
        let banner =
            self.patient.as_ref().map_or("Practice: nothing is stored".into(), |patient| patient.details.banner());
        let area = heading(frame, area, &banner, look);
        let step = self
            .examination
            .as_ref()
            .map(|Examination { steps, next, .. }| format!(", step {} of {}", next + 1, steps.len()));
        let state = format!("{}{}; {}", self.protocols[0].name, step.unwrap_or_default(), self.treatment);
        let words = ratatui::widgets::Paragraph::new(self.words(look)).wrap(ratatui::widgets::Wrap { trim: false });
        let rows = (words.line_count(area.width) as u16).clamp(3, area.height / 2);
        let [top, text, charts] = area.layout(&Layout::vertical([1.into(), rows.into(), Constraint::Fill(1)]));
        frame.render_widget(prose([state]).fg(look.theme.dim), top);
        frame.render_widget(words, text);
        match &self.phase {
            Phase::Result { viewer, .. } => viewer.view(frame, charts, false, look),
            _ => self.live.view(frame, charts, look),
        }
    }
}
