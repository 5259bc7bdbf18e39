//! `round` and `rate`: blind rating, planned and done.

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::json;

use super::options::word;
use super::output::Output;
use super::rating::Subject;
use super::session::sign_in;
use crate::clinic::{Action, RoundPlan, RoundProgress, Selection};
use crate::domain::{DrawingStyle, RecordingId, RoundId};
use crate::report::{Section, row};

#[derive(Subcommand)]
pub enum RoundCommand {
    /// Each round's progress
    List,
    /// Start a round. With no choice of recordings it is a standing one, which takes in new recordings
    Add {
        name: String,
        #[command(flatten)]
        subject: Subject,
        /// [default: every rater]
        #[arg(long, value_delimiter = ',', value_name = "NAMES")]
        raters: Vec<String>,
        #[command(flatten)]
        choice: Choice,
    },
    /// Take a round out of the raters' queues
    Close { id: RoundId },
    /// Open a closed round again
    Open { id: RoundId },
    /// The clinic's examples
    Anchors(Subject),
    /// Make a recording the clinic's example of a grade; with no grade, of none
    Anchor {
        recording: RecordingId,
        grade: Option<f64>,
        #[command(flatten)]
        subject: Subject,
    },
}

#[derive(Args)]
#[group(multiple = false)]
pub struct Choice {
    /// These recordings
    #[arg(long, value_delimiter = ',', value_name = "IDS")]
    recordings: Option<Vec<RecordingId>>,
    /// These patients' recordings
    #[arg(long, value_delimiter = ',', value_name = "IDS")]
    patients: Option<Vec<String>>,
    /// This many, at random
    #[arg(long, value_name = "N")]
    random: Option<usize>,
    /// This many, evenly across measured amplitude
    #[arg(long, value_name = "N")]
    even: Option<usize>,
}

impl RoundCommand {
    pub fn run(self, out: Output) -> Result<()> {
        let admin = || sign_in(Action::ManageRounds);
        match self {
            Self::List => {
                let rounds = admin()?.rounds()?;
                let rows = rounds.iter().map(|round| [round.cells(), row![round.left_in_words()]].concat());
                out.table(&rounds, &[&RoundProgress::HEADING[..], &["Left to rate"]].concat(), rows)
            }
            Self::Add { name, subject, raters, choice } => {
                let picked = choice.recordings.map(Selection::Listed).or(choice.patients.map(Selection::Patients));
                let drawn = choice.random.map(Selection::Random).or(choice.even.map(Selection::Even));
                let selection = picked.or(drawn).unwrap_or(Selection::Standing);
                let clinic = admin()?;
                let id = clinic.add_round(&RoundPlan { name, target: subject.target, raters, selection })?;
                let size = clinic.rounds()?.last().map_or(0, |round| round.recordings);
                out.done(
                    json!({ "id": id, "recordings": size }),
                    format_args!("Started round {id}, which holds {size}."),
                )
            }
            Self::Close { id } | Self::Open { id } => {
                admin()?.set_round_closed(id, matches!(self, Self::Close { .. }))?;
                out.done(json!({ "id": id }), format_args!("Saved round {id}."))
            }
            Self::Anchor { recording, grade, subject: Subject { target } } => {
                out.done(json!({}), sign_in(Action::SetAnchor)?.set_anchor(&target, grade, recording)?)
            }
            Self::Anchors(Subject { target }) => {
                let anchors = sign_in(Action::SetAnchor)?.anchor_list(&target)?;
                out.table(&anchors, &["Grade", "Recording"], anchors.iter().map(|(grade, id)| row![grade, id]))
            }
        }
    }
}

#[derive(Subcommand)]
pub enum Rate {
    /// Your tickets, in a new shuffled order: of each round, up to 1,000 and their repeats
    Queue,
    /// Draw a ticket's recording as text
    Show {
        ticket: String,
        #[arg(long, value_parser = word::<DrawingStyle>(), default_value = "braille")]
        style: DrawingStyle,
    },
    /// Grade it
    Give { ticket: String, grade: f64 },
    /// Say why it cannot be rated
    Cannot { ticket: String, reason: String },
    /// Take your grade back
    Undo { ticket: String },
}

impl Rate {
    pub fn run(self, out: Output) -> Result<()> {
        let clinic = sign_in(Action::Rate)?;
        let (ticket, grade) = match &self {
            Self::Queue => {
                let inboxes = clinic.inboxes()?;
                let tickets = || {
                    inboxes.iter().flat_map(|inbox| inbox.queue.iter().map(move |ticket| (inbox, ticket.to_string())))
                };
                let list = tickets().map(
                    |(inbox, ticket)| json!({ "ticket": ticket, "round": inbox.round, "target": inbox.rubric.target }),
                );
                let rows = tickets().map(|(inbox, ticket)| row![ticket, inbox.round, inbox.rubric.target]);
                return out.table(list.collect::<Vec<_>>(), &["Ticket", "Round", "Scale"], rows);
            }
            Self::Show { ticket, style } => {
                let lines = crate::tui::blind_text(clinic.blind(clinic.ticket(ticket)?)?, *style);
                return out.show(&lines, || vec![Section::new("", lines.iter().map(|line| row![line]))]);
            }
            Self::Give { ticket, grade } => (ticket, Some(Ok(*grade))),
            Self::Cannot { ticket, reason } => (ticket, Some(Err(reason.as_str()))),
            Self::Undo { ticket } => (ticket, None),
        };
        clinic.rate(clinic.ticket(ticket)?, grade, None)?;
        out.done(json!({}), if grade.is_some() { "Stored." } else { "Taken back; it is in your queue again." })
    }
}
