//! What an admin does about rating: rounds, anchors and agreement.

use std::collections::HashSet;

use rand::seq::SliceRandom;

use super::blind::Ledger;
use super::error::require;
use super::{Action, Clinic, Error, Result, accounts, filled, note, scales};
use crate::domain::scale::Target;
use crate::domain::{RecordingId, Role, RoundId};
use crate::measure::catalogue::{BAND_AMPLITUDE, BAND_ANGLE, MOVEMENT_SIZES, RELATIVE_BAND_AMPLITUDE};
use crate::registry::{Db, Look, Rating, Round, Rubric};
use crate::report::agreement::{Agreement, Grade};

use crate::stats::extent;

const AMPLITUDE_BANDS: usize = 8;

pub struct RoundPlan {
    pub name: String,
    pub target: Target,
    /// Account names; empty for every rater.
    pub raters: Vec<String>,
    pub selection: Selection,
}

pub enum Selection {
    /// Every recording that shows the item, now and later.
    Standing,
    Listed(Vec<RecordingId>),
    /// Every recording of the patients with these record numbers.
    Patients(Vec<String>),
    Random(usize),
    /// Drawn in turn from equal bands of log amplitude, since severe tremor is rare.
    Even(usize),
}

#[derive(Clone, serde::Serialize)]
pub struct RoundProgress {
    pub id: RoundId,
    pub name: String,
    pub target: Target,
    pub is_standing: bool,
    pub is_closed: bool,
    pub recordings: usize,
    /// How many each of its raters has yet to see.
    pub left: Vec<(String, usize)>,
    pub awaiting_third_rater: usize,
}

fn draw_evenly(db: Db, recordings: Vec<RecordingId>, count: usize) -> Result<Vec<RecordingId>> {
    let mut sized = Vec::new();
    for id in recordings {
        // For a drawing, relative to its size, so that tablets of unknown scale take part.
        let names = [RELATIVE_BAND_AMPLITUDE, BAND_AMPLITUDE, BAND_ANGLE];
        let names = || names.into_iter().chain(MOVEMENT_SIZES);
        let size = db.analysis(id)?.and_then(|analysis| names().find_map(|name| analysis.value(name)));
        sized.push((id, size.unwrap_or(0.0).max(0.1).ln()));
    }
    let (least, most) = extent(sized.iter().map(|(_, size)| *size));
    let mut taken = [0; AMPLITUDE_BANDS];
    let turn = |(id, size): (RecordingId, f64)| {
        let band = (((size - least) / (most - least) * AMPLITUDE_BANDS as f64) as usize).min(AMPLITUDE_BANDS - 1);
        taken[band] += 1;
        (taken[band], id)
    };
    let mut turns: Vec<_> = sized.into_iter().map(turn).collect();
    turns.sort_by_key(|(turn, _)| *turn);
    Ok(turns.into_iter().take(count).map(|(_, id)| id).collect())
}

fn select(db: Db, rubric: &Rubric, selection: &Selection) -> Result<Option<Vec<RecordingId>>> {
    let mut fit = db.ratable(rubric, None)?;
    fit.shuffle(&mut rand::rng());
    let (is_empty, ids) = (fit.is_empty(), fit.into_iter());
    let chosen: Vec<RecordingId> = match selection {
        Selection::Standing => return Ok(None),
        Selection::Listed(listed) => {
            let fit: HashSet<_> = ids.collect();
            if let Some(id) = listed.iter().find(|id| !fit.contains(id)) {
                let why = "it is unknown, withdrawn, an anchor, of another task, or needs a retake";
                return Err(Error::Refused(format!("leave out recording {id}: {why}")));
            }
            listed.clone()
        }
        Selection::Patients(numbers) => {
            let mut theirs = HashSet::new();
            for number in numbers {
                theirs.extend(db.every_recording_of(super::patients::numbered(db, number)?.id)?);
            }
            ids.filter(|id| theirs.contains(id)).collect()
        }
        Selection::Random(count) => ids.take(*count).collect(),
        Selection::Even(count) => draw_evenly(db, ids.collect(), *count)?,
    };
    require(!is_empty, || format!("no recording shows {} yet; file some, or make it a standing round", rubric.target))?;
    require(!chosen.is_empty(), || format!("that chooses no recording that shows {}; choose more", rubric.target))?;
    Ok(Some(chosen))
}

/// On the raters' first looks and repeats. A third opinion is given only where others differ, so it would bias this.
pub(super) fn agreement(ratings: &[Rating]) -> Agreement {
    let grade = |rating: &Rating| {
        let (subject, rater, is_repeat) =
            (rating.recording.to_string(), rating.rater.clone(), rating.look == Look::Repeat);
        Some(Grade { subject, rater, value: rating.value?, is_repeat })
    };
    Agreement::of(&ratings.iter().filter(|rating| rating.look != Look::Third).filter_map(grade).collect::<Vec<_>>())
}

impl Clinic {
    pub fn add_round(&self, plan: &RoundPlan) -> Result<RoundId> {
        self.wait_for_remeasuring()?;
        let (rubric, raters, recordings) = self.read(Action::ManageRounds, |db| {
            let rater = |name: &String| {
                let account = accounts::named(db, name)?;
                require(account.roles.contains(&Role::Rater), || {
                    format!("{name} is not a rater; grant the role first")
                })?;
                Ok(account.id)
            };
            let rubric = scales::rubric(db, &plan.target)?;
            let recordings = select(db, &rubric, &plan.selection)?;
            Ok((rubric, plan.raters.iter().map(rater).collect::<Result<Vec<_>>>()?, recordings))
        })?;
        self.write(Action::ManageRounds, |db, notes| {
            let id = db.add_round(filled("round's name", &plan.name)?, &rubric, &raters, recordings.as_deref())?;
            notes.push(note(format!("round {id}"), "added"));
            Ok(id)
        })
    }

    pub fn set_round_closed(&self, id: RoundId, is_closed: bool) -> Result<()> {
        self.write(Action::ManageRounds, |db, notes| {
            notes.push(note(format!("round {id}"), if is_closed { "closed" } else { "opened" }));
            db.set_round_closed(id, is_closed)?
                .then_some(())
                .ok_or(Error::NotFound(format!("round {id}"), "round list"))
        })
    }

    pub fn rounds(&self) -> Result<Vec<RoundProgress>> {
        self.read(Action::ManageRounds, |db| {
            let mut raters = db.accounts()?;
            raters.retain(|account| account.roles.contains(&Role::Rater) && !account.is_disabled);
            let progress = |round: Round| {
                let ledger = Ledger::of(db, round)?;
                let members = raters.iter().filter(|account| ledger.has_member(account));
                Ok(RoundProgress {
                    left: members.map(|account| (account.name.clone(), ledger.unseen(account).len())).collect(),
                    awaiting_third_rater: ledger.rated().filter(|id| ledger.is_disputed(*id)).count(),
                    recordings: ledger.recordings.len(),
                    id: ledger.round.id,
                    name: ledger.round.name,
                    target: ledger.rubric.target,
                    is_standing: ledger.round.is_standing,
                    is_closed: ledger.round.is_closed,
                })
            };
            db.rounds()?.into_iter().map(progress).collect()
        })
    }

    /// Makes a recording the clinic's example of a grade, or with `None` of none. Says what changed.
    pub fn set_anchor(&self, target: &Target, value: Option<f64>, id: RecordingId) -> Result<String> {
        self.write(Action::SetAnchor, |db, notes| {
            let rubric = scales::rubric(db, target)?;
            let anchors = db.anchors(&rubric)?;
            let is_fit = anchors.iter().any(|(_, own)| *own == id) || db.ratable(&rubric, None)?.contains(&id);
            require(is_fit, || format!("recording {id} cannot be rated on {target}; choose one that needs no retake"))?;
            notes.push(note(format!("recording {id}"), format!("{target} = {value:?}")));
            db.set_anchor(&rubric, value.map(|value| rubric.item.check(value)).transpose()?, id)?;
            let replaced = anchors.iter().find(|(grade, own)| Some(*grade) == value && *own != id);
            let replaced = replaced.map(|(_, own)| format!(", in place of recording {own}")).unwrap_or_default();
            Ok(value.map_or("It is no longer an example.".into(), |value| {
                format!("It is the example of {target} {value}{replaced}.")
            }))
        })
    }

    /// Each grade that has an example, with its recording.
    pub fn anchor_list(&self, target: &Target) -> Result<Vec<(f64, RecordingId)>> {
        self.read(Action::SetAnchor, |db| Ok(db.anchors(&scales::rubric(db, target)?)?))
    }

    /// On the recordings of one round.
    pub fn round_agreement(&self, id: RoundId) -> Result<Agreement> {
        self.read(Action::ViewAgreement, |db| {
            let round = db.round(id)?.ok_or(Error::NotFound(format!("round {id}"), "round list"))?;
            let Ledger { rubric, recordings, .. } = Ledger::of(db, round)?;
            let mut ratings = db.ratings_on(&rubric)?;
            ratings.retain(|rating| recordings.binary_search(&rating.recording).is_ok());
            Ok(agreement(&ratings))
        })
    }

    pub fn agreement(&self, target: &Target) -> Result<Agreement> {
        self.read(Action::ViewAgreement, |db| Ok(agreement(&db.ratings_on(&scales::rubric(db, target)?)?)))
    }
}
