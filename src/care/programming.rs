//! A stimulator programming visit: each contact's window, and the settings ranked.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Level, Ratio};
use crate::domain::{Side, Task, words};
use crate::stats::extent;

/// Even identical baselines leave this much doubt.
const LEAST_TIE: f64 = 1.1;

words! {
    /// A side of the brain, never of the body.
    pub enum Hemisphere { Left, Right }

    /// The two are never mixed or converted.
    pub enum Unit {
        #[strum(to_string = "mA")]
        #[serde(rename = "mA")]
        Milliamperes,
        #[strum(to_string = "V")]
        #[serde(rename = "V")]
        Volts,
    }

    #[derive(Default)]
    pub enum SideEffect {
        #[default] NotAsked, None, Tingling, Pulling, Speech, Unsteadiness, Eyes, Dyskinesia, Mood, Other,
    }
}

impl Hemisphere {
    /// The side of the body that it acts on.
    pub fn hand(self) -> Side {
        if self == Self::Left { Side::Right } else { Side::Left }
    }
}

impl SideEffect {
    pub fn is_one(self) -> bool {
        !matches!(self, Self::NotAsked | Self::None)
    }
}

/// One lead, and how it is tested.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lead {
    pub hemisphere: Hemisphere,
    pub target: String,
    pub contacts: Vec<String>,
    pub unit: Unit,
    /// The greatest amplitude that may be tried.
    pub limit: f64,
    pub step: f64,
    pub task: Task,
}

/// The contact is the cathode, against the case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub contact: String,
    pub amplitude: f64,
    pub pulse_us: f64,
    pub hz: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    /// `None` is a baseline, with the lead off.
    pub setting: Option<Setting>,
    /// `None` where its recording could not be measured.
    pub level: Option<Level>,
    pub side_effect: SideEffect,
    pub is_lasting: bool,
}

/// One setting, over all its trials.
#[derive(Clone, Debug, Serialize)]
pub struct Tried {
    pub setting: Setting,
    pub level: Option<Level>,
    /// The tremor as a fraction of the baseline's. It is a bound where either is a detection limit.
    pub share: Option<f64>,
    pub side_effect: SideEffect,
    /// Whether it, or a weaker setting of its contact, had a lasting side effect.
    pub is_set_aside: bool,
    pub is_lasting: bool,
    /// From 1. Settings that tie share it.
    pub rank: Option<usize>,
}

/// From the lowest amplitude that helps to the lowest with a lasting side effect.
#[derive(Clone, Debug, Serialize)]
pub struct Window {
    pub contact: String,
    pub from: Option<f64>,
    pub to: f64,
    /// Whether no side effect lasted, so that `to` is only the highest tried.
    pub is_open: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub baseline: Option<Level>,
    pub baselines: usize,
    /// Settings within this ratio of each other tie: the ratio between the baselines themselves.
    pub tie: f64,
    pub windows: Vec<Window>,
    /// The best first, then those that are not ranked.
    pub settings: Vec<Tried>,
}

impl Lead {
    /// What a form starts from. The unit and the limit are always asked for.
    pub fn usual(hemisphere: Hemisphere) -> Self {
        let contacts = ["0", "1", "2", "3"].map(String::from).into();
        Self {
            hemisphere,
            target: String::new(),
            contacts,
            unit: Unit::Milliamperes,
            limit: 5.0,
            step: 0.5,
            task: Task::PosturalTremor,
        }
    }

    pub fn one_step_up(&self, setting: &Setting) -> Setting {
        Setting { amplitude: (1000.0 * (setting.amplitude + self.step)).round() / 1000.0, ..setting.clone() }
    }
    /// Why it cannot be used, with the remedy.
    pub fn fault(&self) -> Option<String> {
        let is_distinct = self
            .contacts
            .iter()
            .enumerate()
            .all(|(at, name)| (1..=8).contains(&name.len()) && !self.contacts[..at].contains(name));
        let faults = [
            (
                !is_distinct || !(1..=16).contains(&self.contacts.len()),
                "name 1 to 16 different contacts, of up to 8 characters",
            ),
            (
                !(0.1..=25.0).contains(&self.limit) || !(0.05..=self.limit).contains(&self.step),
                "the limit must be from 0.1 to 25, and the step from 0.05 to the limit",
            ),
            (
                self.task.template_mm().is_none() && !self.task.is_held_still(),
                "choose a task that measures tremor: a circle, a spiral, or rest or postural tremor",
            ),
        ];
        faults.into_iter().find(|(holds, _)| *holds).map(|(_, fault)| fault.into())
    }

    pub fn fault_of(&self, Setting { contact, amplitude, pulse_us, hz }: &Setting) -> Option<String> {
        match () {
            _ if !self.contacts.contains(contact) => {
                Some(format!("this lead's contacts are {}", self.contacts.join(", ")))
            }
            _ if *amplitude <= 0.0 || *amplitude > self.limit + 1e-9 => Some(format!(
                "the amplitude must be above 0 and within this lead's limit of {} {}",
                self.limit, self.unit
            )),
            _ => (!(10.0..=1000.0).contains(pulse_us) || !(2.0..=500.0).contains(hz))
                .then(|| "give a pulse of 10 to 1000 us, and 2 to 500 Hz".into()),
        }
    }

    pub fn describe(&self, Setting { contact, amplitude, pulse_us, hz }: &Setting) -> String {
        format!("contact {contact}, {amplitude} {}, {pulse_us} us, {hz} Hz", self.unit)
    }
}

impl std::fmt::Display for Lead {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} lead, {} hand",
            format!("{} {}", self.hemisphere, self.target).trim_end(),
            self.hemisphere.hand().to_string().to_uppercase()
        )
    }
}

fn average_level<'a>(trials: impl Iterator<Item = &'a Trial>) -> Option<Level> {
    Level::average(&Vec::from_iter(trials.filter_map(|trial| trial.level)))
}

impl Outcome {
    pub fn of(lead: &Lead, trials: &[Trial]) -> Self {
        let baselines = || trials.iter().filter(|trial| trial.setting.is_none());
        let get_measured = |trial: &Trial| if let Some(Level::Size(size)) = trial.level { Some(size) } else { None };
        let sizes: Vec<f64> = baselines().filter_map(get_measured).collect();
        let ((low, high), baseline) = (extent(sizes.iter().copied()), average_level(baselines()));
        let lasting = trials.iter().filter(|trial| trial.is_lasting).filter_map(|trial| trial.setting.as_ref());
        let ceiling = |contact: &str| {
            lasting.clone().filter(|own| own.contact == contact).map(|own| own.amplitude).reduce(f64::min)
        };
        let mut settings: Vec<Tried> = Vec::new();
        for setting in trials.iter().filter_map(|trial| trial.setting.as_ref()) {
            let own = || trials.iter().filter(|trial| trial.setting.as_ref() == Some(setting));
            let (level, (is_lasting, side_effect)) = (
                average_level(own()),
                own().map(|trial| (trial.is_lasting, trial.side_effect)).max().unwrap_or_default(),
            );
            let share = level.zip(baseline).and_then(|(level, baseline)| level.ratio_to(baseline)).map(Ratio::value);
            let is_set_aside = ceiling(&setting.contact).is_some_and(|ceiling| setting.amplitude >= ceiling);
            let is_new = !settings.iter().any(|known| known.setting == *setting);
            settings.extend(is_new.then(|| Tried {
                setting: setting.clone(),
                level,
                share,
                side_effect,
                is_set_aside,
                is_lasting,
                rank: None,
            }));
        }
        let tie = if sizes.len() > 1 { (high / low).max(LEAST_TIE) } else { LEAST_TIE };
        let window = |contact: &String| {
            let own = || settings.iter().filter(|tried| tried.setting.contact == *contact);
            let helping =
                own().filter(|tried| !tried.is_set_aside && tried.share.is_some_and(|share| share * tie < 1.0));
            let (from, highest) = (
                helping.map(|tried| tried.setting.amplitude).reduce(f64::min),
                own().map(|tried| tried.setting.amplitude).reduce(f64::max)?,
            );
            Some(Window {
                contact: contact.clone(),
                from,
                to: ceiling(contact).unwrap_or(highest),
                is_open: ceiling(contact).is_none(),
            })
        };
        let windows = lead.contacts.iter().filter_map(window).collect();
        let mut outcome = Self { baseline, baselines: sizes.len(), tie, windows, settings };
        outcome.rank();
        outcome
    }

    /// By tremor; a tie goes to the wider window, then to the lower amplitude. A setting with no detected tremor ranks
    /// at its detection limit, and not at all if that limit could hide a tremor as large as the baseline.
    fn rank(&mut self) {
        let widths: BTreeMap<&str, f64> = self
            .windows
            .iter()
            .map(|window| (window.contact.as_str(), window.from.map_or(0.0, |from| window.to - from)))
            .collect();
        let size = |tried: &Tried| match tried.level? {
            _ if tried.is_set_aside => None,
            level @ Level::Below(_) if tried.share.is_none() && !level.is_negligible() => None,
            level => level.size(),
        };
        self.settings.sort_by(|a, b| size(a).unwrap_or(f64::MAX).total_cmp(&size(b).unwrap_or(f64::MAX)));
        let (mut leader_size, mut is_leader_negligible, mut rank) = (-1.0, false, 0);
        for (index, tried) in self.settings.iter_mut().enumerate() {
            let Some(size) = size(tried) else { break };
            let is_negligible = tried.level.is_some_and(Level::is_negligible);
            if size > leader_size * self.tie && !(is_negligible && is_leader_negligible) {
                (leader_size, is_leader_negligible, rank) = (size, is_negligible, index + 1);
            }
            tried.rank = Some(rank);
        }
        let key = |tried: &Tried| {
            [
                tried.rank.map_or(f64::MAX, |rank| rank as f64),
                -widths.get(tried.setting.contact.as_str()).unwrap_or(&0.0),
                tried.setting.amplitude,
            ]
        };
        self.settings.sort_by(|a, b| key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal));
    }
}
