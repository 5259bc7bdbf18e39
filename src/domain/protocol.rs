//! Examinations as data files: which tasks, in what order, on which sides.

use serde::{Deserialize, Serialize};

use super::{Modality, Side, Site, Task};

/// The protocol of a patient who has had none yet.
pub const DEFAULT_ID: &str = "circle";

pub const BUILT_IN: [&str; 6] = [
    include_str!("protocols/circle.toml"),
    include_str!("protocols/small_circle.toml"),
    include_str!("protocols/spirals.toml"),
    include_str!("protocols/battery.toml"),
    include_str!("protocols/tracker.toml"),
    include_str!("protocols/retest.toml"),
];

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Protocol {
    pub id: String,
    pub name: String,
    pub device: Modality,
    /// Every task is done on one side before the next, so that sensors are moved once.
    #[serde(default = "both_sides")]
    pub sides: Vec<Side>,
    pub tasks: Vec<Exercise>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Exercise {
    pub task: Task,
    /// The longest that it runs.
    pub seconds: f64,
    /// How many of those, at the start, are for keeping still.
    #[serde(default)]
    pub still_s: f64,
    #[serde(default = "once")]
    pub trials: usize,
    /// It is passed over where there is no sensor at this site.
    pub needs: Option<Site>,
    /// Read out to the patient. `{side}` stands for the side.
    pub say: String,
}

fn both_sides() -> Vec<Side> {
    vec![Side::Right, Side::Left]
}

fn once() -> usize {
    1
}

#[derive(Clone, Debug)]
pub struct Step {
    pub exercise: Exercise,
    pub side: Side,
    /// From 1.
    pub trial: usize,
}

impl Protocol {
    pub fn parse(definition: &str) -> Result<Self, String> {
        let protocol: Self = toml::from_str(definition).map_err(|error| error.to_string())?;
        let is_sound = |exercise: &&Exercise| {
            (3.0..=1800.0).contains(&exercise.seconds)
                && (1..=20).contains(&exercise.trials)
                && exercise.task != Task::PaperSpiral
                && exercise.task.is_drawn() == (protocol.device == Modality::Pen)
                && protocol.tasks.iter().filter(|other| other.task == exercise.task).count() == 1
        };
        match protocol.tasks.iter().find(|exercise| !is_sound(exercise)) {
            Some(Exercise { task, .. }) => Err(format!(
                "{task} must be listed once, suit the device, and have 3 to 1800 seconds and 1 to 20 trials"
            )),
            None if protocol.tasks.is_empty()
                || !matches!(protocol.sides[..], [_] | [Side::Right, Side::Left] | [Side::Left, Side::Right]) =>
            {
                Err("a protocol needs a task, and one side or both".into())
            }
            None => Ok(protocol),
        }
    }

    /// The steps that can be done with sensors at `sites`.
    pub fn steps(&self, sites: &[Site]) -> Vec<Step> {
        let possible = || self.tasks.iter().filter(|exercise| exercise.needs.is_none_or(|site| sites.contains(&site)));
        let trials = |side: Side, exercise: &Exercise| {
            (1..=exercise.trials).map(|trial| Step { exercise: exercise.clone(), side, trial }).collect::<Vec<_>>()
        };
        self.sides.iter().flat_map(|side| possible().flat_map(move |exercise| trials(*side, exercise))).collect()
    }
}

/// The first step that is still open, given the tasks and sides already `done` today. A finished run starts afresh.
pub fn next_step(steps: &[Step], done: &[(Task, Side)]) -> usize {
    let count = |step: &Step| done.iter().filter(|one| **one == (step.exercise.task, step.side)).count();
    let runs = steps.iter().map(|step| count(step) / step.exercise.trials).min().unwrap_or(0);
    steps.iter().position(|step| count(step) < runs * step.exercise.trials + step.trial).unwrap_or(0)
}

impl Step {
    pub fn instruction(&self) -> String {
        self.exercise.say.replace("{side}", &self.side.to_string())
    }
}

impl std::fmt::Display for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.side.to_string().to_uppercase(), self.exercise.task)?;
        if self.exercise.trials > 1 { write!(f, ", trial {} of {}", self.trial, self.exercise.trials) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn the_built_in_protocols_have_their_published_lengths() {
        let protocols = BUILT_IN.map(|definition| Protocol::parse(definition).unwrap());
        assert_eq!(
            protocols.each_ref().map(|protocol| protocol.steps(Site::VARIANTS).len()),
            [2, 2, 8, 13 * 2 * 2, 6, 4]
        );
        assert_eq!(protocols[3].steps(&[Site::Foot]).len(), 6 * 2 * 2);
    }

    #[test]
    fn a_protocol_resumes_where_it_was_left_and_then_starts_afresh() {
        let steps = Protocol::parse(BUILT_IN[2]).unwrap().steps(&[]);
        let done: Vec<_> = steps.iter().cycle().take(20).map(|step| (step.exercise.task, step.side)).collect();
        assert!((0..20).all(|count| next_step(&steps, &done[..count]) == count % 8));
    }
}
