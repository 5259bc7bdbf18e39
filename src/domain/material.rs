//! What a model learns from.

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::{Task, Word};

/// One task's recordings, or all the wearable tasks of a visit together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Material {
    Battery,
    #[serde(untagged)]
    Task(Task),
}

impl Material {
    pub fn tasks(self) -> Vec<Task> {
        match self {
            Self::Task(task) => vec![task],
            Self::Battery => Task::VARIANTS.iter().copied().filter(|task| !task.is_drawn()).collect(),
        }
    }

    pub fn is_circle(self) -> bool {
        matches!(self, Self::Task(task) if task.is_circle())
    }

    /// What one case is called.
    pub fn noun(self) -> String {
        match self {
            Self::Task(task) if task.is_drawn() => task.to_string(),
            Self::Task(task) => format!("{task} recording"),
            Self::Battery => "battery visit".into(),
        }
    }
}

impl VariantArray for Material {
    const VARIANTS: &[Self] = &{
        let (mut all, mut at) = ([Self::Battery; Task::VARIANTS.len() + 1], 0);
        while at < Task::VARIANTS.len() {
            all[at] = Self::Task(Task::VARIANTS[at]);
            at += 1;
        }
        all
    };
}

impl Word for Material {}

impl From<Material> for &str {
    fn from(material: Material) -> Self {
        if let Material::Task(task) = material { task.word() } else { "battery" }
    }
}

impl std::str::FromStr for Material {
    type Err = strum::ParseError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case(Self::Battery.word()) { Ok(Self::Battery) } else { text.parse().map(Self::Task) }
    }
}

impl std::fmt::Display for Material {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.word())
    }
}
