//! Which measures a model reads for each task, and the battery's 190.

use super::catalogue::{self, Measure};
use super::{Analysis, MissingReason};
use crate::domain::{Material, Side, Task};

#[derive(Clone)]
pub struct Feature {
    pub measure: &'static Measure,
    pub label: String,
    pub task: Task,
    /// Only in the battery.
    pub side: Option<Side>,
}

const ARM: &str =
    "frequency_hz count amplitude_deg opening_speed_deg_s closing_speed_deg_s frequency_cv amplitude_cv iav_m_s";
const FOOT: &str = "frequency_hz count amplitude_deg frequency_cv amplitude_cv iav_m_s";
const AT_REST: &str =
    "acc_power acc_fundamental_hz acc_low_band_pct gyr_power gyr_fundamental_hz gyr_low_band_pct iav_m_s";

/// The wearable paper's, for one side.
fn of_battery(task: Task) -> String {
    match task {
        Task::Gait => {
            "walk_time_s count frequency_hz stride_time_s swing_time_s stance_time_s stance_pct excursion_deg".into()
        }
        Task::Rotation => "walk_time_s count frequency_hz stance_time_s stance_pct".into(),
        Task::HeelTap | Task::ToeTap => FOOT.into(),
        Task::HeelToe => format!("frequency_hz count frequency_cv iav_m_s {}", names(catalogue::HEEL_TOE)),
        Task::LegAgility => "acc_power acc_fundamental_hz acc_peak_density iav_m_s".into(),
        Task::RestTremor => AT_REST.into(),
        Task::PosturalTremor => format!("{AT_REST} acc_high_band_pct gyr_high_band_pct"),
        _ => ARM.into(),
    }
}

fn names(group: &[Measure]) -> String {
    group.iter().map(|measure| measure.name).collect::<Vec<_>>().join(" ")
}

/// A repeated movement has the tracker paper's features, in millimetres for a tracker and in degrees for a wearable.
/// A model leaves out those that its recordings lack.
fn of_one(task: Task) -> String {
    let sized = |group: &[Measure]| names(&group[..2]) + " " + &names(&group[4..]);
    let (rhythm, degrees) =
        ("frequency_hz periodicity amplitude_cv peak_speed_cv halts_pct hesitations", sized(catalogue::DEGREES));
    match task {
        Task::Circle | Task::SmallCircle => names(catalogue::CIRCLE),
        Task::Spiral => format!("{} band_amplitude_pct tremor_frequency_hz", names(catalogue::SPIRAL)),
        Task::PaperSpiral => "orientation_sd_deg tremor_amplitude_pct".into(),
        Task::RestTremor | Task::PosturalTremor => {
            format!("{} band_amplitude_mm band_amplitude_deg", of_battery(task))
        }
        Task::Gait | Task::Rotation | Task::HeelToe => of_battery(task),
        Task::LegAgility => format!("{rhythm} {}", of_battery(task)),
        Task::FingerTap | Task::MiddleTap => format!("{rhythm} {} {degrees}", sized(catalogue::MILLIMETRES)),
        Task::OpenClose => format!(
            "frequency_hz max_amplitude_mm amplitude_cv {} {} {degrees}",
            names(catalogue::THUMB),
            names(catalogue::INDEX)
        ),
        Task::Pronation => format!("{rhythm} {degrees} {}", names(catalogue::ANGULAR)),
        Task::ArmSwing | Task::HeelTap | Task::ToeTap => format!("{rhythm} {degrees}"),
    }
}

/// The battery's come in pairs, right then left.
pub fn of(material: Material) -> Vec<Feature> {
    let of_task = |task: Task| {
        let (names, sides) = match material {
            Material::Battery => (of_battery(task), &[Some(Side::Right), Some(Side::Left)][..]),
            Material::Task(_) => (of_one(task), &[None][..]),
        };
        let feature = |measure: &'static Measure, side: Option<Side>| {
            // The same measures come in degrees and in millimetres.
            let is_twinned = super::catalogue::DEGREES.iter().any(|own| own.name == measure.name);
            let plain = format!("{}{}", measure.label, if is_twinned { ", angular" } else { "" });
            let label = side.map_or(plain, |side| format!("{side} {task}: {}", measure.label.to_lowercase()));
            Feature { measure, label, task, side }
        };
        names
            .split(' ')
            .filter_map(catalogue::find)
            .flat_map(|measure| sides.iter().map(move |side| feature(measure, *side)))
            .collect::<Vec<_>>()
    };
    material.tasks().into_iter().flat_map(of_task).collect()
}

impl Feature {
    /// A tremor or a movement that is not there has a size of zero, which a learner must not take for unknown.
    pub fn value(&self, analysis: &Analysis) -> Option<f64> {
        let Measure { name, unit, .. } = self.measure;
        let is_zero = |reason: &MissingReason| match reason {
            MissingReason::NoTremor => *unit != "Hz",
            MissingReason::NoMovement => ["Hz", "deg", "deg/s", "mm", "mm/s"].contains(unit),
            _ => false,
        };
        let reading = analysis.get_reading(name)?;
        reading.value.as_ref().map_or_else(|reason| is_zero(reason).then_some(0.0), |value| Some(*value))
    }
}

#[test]
fn the_papers_counts_hold() {
    let is_leg = |feature: &&Feature| feature.task.site() == Some(crate::domain::Site::Foot);
    let battery = of(Material::Battery);
    assert_eq!((battery.len(), battery.iter().filter(is_leg).count()), (190, 2 * 39));
    let without = |task, unit: &str| {
        of(Material::Task(task)).iter().filter(|feature| !feature.measure.unit.contains(unit)).count()
    };
    assert_eq!(
        [without(Task::FingerTap, "deg"), without(Task::Pronation, "mm"), without(Task::OpenClose, "deg")],
        [18, 24, 17]
    );
}
