//! All that a rater can reach. No type that leaves this file has a field for a name, date, treatment or score.

use std::collections::{BTreeMap, HashMap};

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Action, Clinic, Error, Result, filled, note};
use crate::domain::{RecordingId, RoundId, Viewing, now};
use crate::measure::View;
use crate::registry::{Account, Db, Look, NewRating, Rating, Round, Rubric};

/// One recording in this many comes back to each rater.
const REPEAT_ONE_IN: u64 = 10;
/// A repeat comes at least this many recordings after its first look, or else half a day later.
const REPEAT_DISTANCE: usize = 20;

/// The most first looks in one queue, which is more than anyone gives at a sitting.
const SITTING: usize = 1_000;

/// One showing of one recording to one rater. Its token is a keyed hash, different for a repeat.
#[derive(Clone, Copy, PartialEq)]
pub struct Ticket {
    token: u64,
    round: RoundId,
    recording: RecordingId,
    look: Look,
}

impl std::fmt::Display for Ticket {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:016x}", self.token)
    }
}

/// A round as one rater sees it. It lacks even the round's name, which may tell what the recordings have in common.
#[derive(Clone)]
pub struct Inbox {
    pub round: RoundId,
    pub rubric: Rubric,
    /// With the hidden repeats, also those not yet due, so that each grade takes one off. `None` is more than a
    /// sitting.
    pub left: Option<usize>,
    /// Shuffled anew each time, so that a newly filed recording does not stand out.
    pub queue: Vec<Ticket>,
}

/// A drawing, centred and timed from its first touch.
#[derive(Clone)]
pub struct Blind(pub View);

/// A round's recordings and who has graded them.
pub(super) struct Ledger {
    pub round: Round,
    pub rubric: Rubric,
    /// In order.
    pub recordings: Vec<RecordingId>,
    ratings: Vec<Rating>,
    places: BTreeMap<RecordingId, Vec<usize>>,
    secret: [u8; 32],
}

impl Ledger {
    pub fn of(db: Db, round: Round) -> Result<Self> {
        let rubric = db.scale(round.scale)?.rubric(&round.item)?;
        let recordings = db.ratable(&rubric, Some(&round))?;
        let (ratings, mut places) = (db.ratings_on(&rubric)?, BTreeMap::<_, Vec<_>>::new());
        ratings.iter().enumerate().for_each(|(place, rating)| places.entry(rating.recording).or_default().push(place));
        Ok(Self { round, rubric, recordings, ratings, places, secret: db.secret_for("tremorlab tickets")? })
    }

    fn ratings_of(&self, id: RecordingId) -> impl Iterator<Item = &Rating> {
        self.places.get(&id).into_iter().flatten().map(|place| &self.ratings[*place])
    }

    fn own(&self, rater: &Account, id: RecordingId, is_repeat: bool) -> Option<&Rating> {
        self.ratings_of(id)
            .find(|one| one.rater.eq_ignore_ascii_case(&rater.name) && (one.look == Look::Repeat) == is_repeat)
    }

    pub fn has_member(&self, rater: &Account) -> bool {
        self.round.raters.is_empty() || self.round.raters.contains(&rater.id)
    }

    /// Its recordings that have a rating.
    pub fn rated(&self) -> impl Iterator<Item = RecordingId> {
        self.places.keys().copied().filter(|id| self.recordings.binary_search(id).is_ok())
    }

    /// Whether just two have graded it, and they are far apart.
    pub fn is_disputed(&self, id: RecordingId) -> bool {
        let grades = self.ratings_of(id).filter(|one| one.look != Look::Repeat).filter_map(|one| one.value);
        matches!(grades.collect::<Vec<_>>()[..], [a, b] if (a - b).abs() > self.rubric.item.tolerated_difference())
    }

    fn ticket(&self, rater: &Account, recording: RecordingId, is_repeat: bool) -> Ticket {
        let text = format!("{} {} {recording} {is_repeat}", rater.id, self.round.id);
        let hash = blake3::keyed_hash(&self.secret, text.as_bytes());
        let token = u64::from_le_bytes(hash.as_bytes().as_chunks().0[0]);
        let first = if self.has_member(rater) { Look::First } else { Look::Third };
        Ticket { token, round: self.round.id, recording, look: if is_repeat { Look::Repeat } else { first } }
    }

    /// A member sees every recording. Any other rater who is blind sees those in dispute.
    pub fn unseen(&self, rater: &Account) -> Vec<RecordingId> {
        let is_seen = |id: &RecordingId| self.own(rater, *id, false).is_some();
        if !self.has_member(rater) {
            return self.rated().filter(|id| rater.is_blind() && self.is_disputed(*id) && !is_seen(id)).collect();
        }
        let mut seen = self.rated().filter(is_seen).peekable();
        self.recordings.iter().copied().filter(|id| seen.next_if_eq(id).is_none()).collect()
    }

    /// With how many are left, as [`Inbox`] has them.
    fn queue(&self, rater: &Account) -> (Vec<Ticket>, Option<usize>) {
        let (mut random, unseen, mut not_yet_due) = (rand::rng(), self.unseen(rater), 0);
        let firsts: Vec<RecordingId> = unseen.sample(&mut random, SITTING).copied().collect();
        let places: HashMap<RecordingId, usize> = firsts.iter().copied().zip(0..).collect();
        let mut queue: Vec<(f64, Ticket)> =
            firsts.iter().map(|id| (places[id] as f64, self.ticket(rater, *id, false))).collect();
        let is_own = |rating: &&Rating| rating.rater.eq_ignore_ascii_case(&rater.name);
        let latest: Vec<i64> =
            self.ratings.iter().rev().filter(is_own).take(REPEAT_DISTANCE).map(|one| one.id).collect();
        let seen: Vec<RecordingId> = self.rated().filter(|id| self.own(rater, *id, false).is_some()).collect();
        for id in seen.iter().chain(&firsts).filter(|_| self.has_member(rater)) {
            let repeat = self.ticket(rater, *id, true);
            if !repeat.token.is_multiple_of(REPEAT_ONE_IN) || self.own(rater, *id, true).is_some() {
                continue;
            }
            // How many first looks of this queue must come before the repeat.
            let earliest = match self.own(rater, *id, false) {
                None => places[id] + 1 + REPEAT_DISTANCE,
                Some(first) if first.value.is_none() => continue,
                Some(first) if (now() - first.at).num_hours() >= 12 => 0,
                Some(first) => latest.iter().position(|id| *id == first.id).map_or(0, |since| REPEAT_DISTANCE - since),
            };
            if earliest <= firsts.len() {
                queue.push((
                    random.random_range(earliest..=firsts.len()) as f64 - random.random_range(0.1..0.9),
                    repeat,
                ));
            } else {
                not_yet_due += 1;
            }
        }
        queue.sort_by(|a, b| a.0.total_cmp(&b.0));
        let left = if queue.is_empty() { 0 } else { queue.len() + not_yet_due };
        (queue.into_iter().map(|(_, ticket)| ticket).collect(), (unseen.len() <= SITTING).then_some(left))
    }
}

fn open_ledgers(db: Db) -> Result<Vec<Ledger>> {
    db.rounds()?.into_iter().filter(|round| !round.is_closed).map(|round| Ledger::of(db, round)).collect()
}

fn gone() -> Error {
    Error::Refused("that drawing is not in an open round of yours; open your queue again".into())
}

impl Clinic {
    /// The open rounds that this rater belongs to, or that need a third opinion.
    pub fn inboxes(&self) -> Result<Vec<Inbox>> {
        let (account, ledgers) = self.read(Action::Rate, |db| Ok((self.read_account(db)?, open_ledgers(db)?)))?;
        let inbox = |ledger: Ledger| {
            let (queue, left) = ledger.queue(&account);
            let is_theirs = ledger.has_member(&account) || !queue.is_empty();
            is_theirs.then_some(Inbox { round: ledger.round.id, rubric: ledger.rubric, left, queue })
        };
        Ok(ledgers.into_iter().filter_map(inbox).collect())
    }

    /// The ticket that a token from this rater's queue stands for.
    pub fn ticket(&self, token: &str) -> Result<Ticket> {
        let token = u64::from_str_radix(token.trim(), 16).map_err(|_| gone())?;
        let find = |ledger: &Ledger| {
            let both = |id: &RecordingId| [false, true].map(|is_repeat| ledger.ticket(&self.account, *id, is_repeat));
            ledger.recordings.iter().flat_map(both).find(|ticket| ticket.token == token)
        };
        self.read(Action::Rate, open_ledgers)?.iter().find_map(find).ok_or_else(gone)
    }

    pub fn blind(&self, ticket: Ticket) -> Result<Blind> {
        self.blind_view(ticket.recording)
    }

    fn blind_view(&self, id: RecordingId) -> Result<Blind> {
        let read = |db: Db| {
            Ok((
                db.samples(id)?,
                db.recording(id)?.filter(|_| db.is_counted(id).is_ok_and(|counts| counts)).ok_or_else(gone)?,
            ))
        };
        let (samples, recording) = self.read(Action::Rate, read)?;
        Ok(Blind(View::of(&samples.unpack()?, recording.context.task)))
    }

    /// The clinic's examples, each with its grade.
    pub fn anchors(&self, rubric: &Rubric) -> Result<Vec<(f64, Blind)>> {
        let anchors = self.read(Action::Rate, |db| Ok(db.anchors(rubric)?))?;
        anchors.into_iter().map(|(value, id)| Ok((value, self.blind_view(id)?))).collect()
    }

    /// Stores a grade, or the reason for none. `None` takes the last one back.
    pub fn rate(&self, ticket: Ticket, grade: Option<Result<f64, &str>>, viewing: Option<&Viewing>) -> Result<()> {
        self.write(Action::Rate, |db, notes| {
            let round = db.round(ticket.round)?.filter(|round| !round.is_closed).ok_or_else(gone)?;
            if ticket.look == Look::Third && !self.read_account(db)?.is_blind() {
                return Err(gone());
            }
            let rubric = &db.scale(round.scale)?.rubric(&round.item)?;
            grade
                .map(|grade| match grade {
                    Ok(value) => Ok(rubric.item.check(value).map(drop)?),
                    Err(reason) => filled("reason", reason).map(drop),
                })
                .transpose()?;
            let Ticket { recording, look, .. } = ticket;
            db.add_rating(&NewRating {
                recording,
                rubric,
                rater: &self.account.name,
                look,
                round: Some(round.id),
                grade,
                viewing,
            })?;
            notes.push(note(format!("recording {recording}"), if grade.is_some() { "" } else { "undone" }));
            Ok(())
        })
    }
}
