//! What the nurse is told, and tells the patient, at each phase.

use ratatui::prelude::*;

use super::{Acquire, COUNTDOWN_S, Phase};
use crate::domain::protocol::Step;
use crate::domain::{Medication, Verdict};
use crate::tui::theme::Look;

impl Acquire {
    /// The lines above the charts.
    pub(super) fn words(&self, look: &Look) -> Vec<Line<'static>> {
        let loud = |text: String, colour: Color| Line::from(format!(" {text} ")).fg(colour).reversed().bold();
        let plain = |text: &str| Line::from(crate::domain::text::inert(text).into_owned());
        let say = |step: &Step| plain(&format!("Say: \"{}\"", step.instruction()));
        match (&self.phase, self.now()) {
            (Phase::Unconnected(reason), _) => vec![
                plain(&format!("Not ready: {reason}.")).fg(look.theme.error),
                plain(
                    "Section 7 shows the devices. With none, i on a patient imports a file or a paper spiral, \
                    and `tremorlab demo` is for practice.",
                ),
            ],
            (Phase::Ready, Some((_, step))) => {
                let is_unnoted =
                    self.patient.is_some() && self.trial.is_none() && self.treatment.medication == Medication::Unknown;
                let advice =
                    plain("Only results in the same medication state are compared: m notes it.").fg(look.theme.warning);
                [loud(format!("{step}: ready"), look.theme.title), say(step)]
                    .into_iter()
                    .chain(is_unnoted.then_some(advice))
                    .collect()
            }
            (Phase::Countdown(since), Some((_, step))) => {
                let left_s = (COUNTDOWN_S - since.elapsed().as_secs_f64()).ceil().max(1.0);
                vec![loud(format!("{step}: starting in {left_s}"), look.theme.warning), say(step)]
            }
            (Phase::Recording(_, from_s), Some((rig, step))) => {
                let gone_s = rig.now_s() - from_s;
                let cue = if gone_s < step.exercise.still_s { "KEEP STILL" } else { "RECORDING" };
                vec![
                    loud(
                        format!("{step}: {cue}, {:.0} s left", (step.exercise.seconds - gone_s).max(0.0)),
                        look.theme.good,
                    ),
                    say(step),
                ]
            }
            (Phase::Result { verdict, sentences, .. }, Some((rig, step))) => {
                let next = self.following().filter(|_| *verdict != Verdict::Retake);
                let next = next.map(|next| {
                    let moves = next.side != step.side && rig.modality() != crate::domain::Modality::Pen;
                    let first =
                        if moves { format!("MOVE THE SENSORS to the {} side. ", next.side) } else { String::new() };
                    plain(&format!("{first}Next, {next}. Say: \"{}\"", next.instruction())).fg(look.theme.key)
                });
                let findings = sentences
                    .iter()
                    .filter(|line| !line.starts_with("Driven by") && *line != "Quality: good.")
                    .map(|line| plain(line));
                [loud(format!("{step}: {verdict}"), look.theme.verdict(*verdict))]
                    .into_iter()
                    .chain(findings)
                    .chain(next)
                    .collect()
            }
            _ => vec![plain("Connecting to the devices...")],
        }
    }
}
