//! Closed sets of words. Each is spelt the same on the command line, in the registry and in exports.

/// An enum whose variants are words.
pub trait Word: Copy + PartialEq + Into<&'static str> + std::str::FromStr + strum::VariantArray + Send + Sync {
    fn word(self) -> &'static str {
        self.into()
    }

    fn words() -> Vec<&'static str> {
        Self::VARIANTS.iter().map(|variant| variant.word()).collect()
    }
}

macro_rules! words {
    ($($(#[$meta:meta])* pub enum $name:ident { $($body:tt)* })+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
        $(#[$meta])*
        pub enum $name { $($body)* }

        impl $crate::domain::Word for $name {}
    )+};
}
pub(crate) use words;

words! {
    pub enum Role { Clinician, Rater, Admin }

    pub enum Task {
        Circle, SmallCircle, Spiral, PaperSpiral,
        RestTremor, PosturalTremor,
        FingerTap, MiddleTap, OpenClose, Pronation, ArmSwing,
        HeelTap, ToeTap, HeelToe, LegAgility, Gait, Rotation,
    }

    /// Where a sensor is worn, on the side that is being tested.
    pub enum Site { Wrist, Thumb, Index, Middle, Foot }

    /// What a device measures.
    pub enum Modality { Pen, Inertial, Tracker }

    /// A side of the body, never a hemisphere.
    pub enum Side {
        #[strum(to_string = "right", serialize = "r")]
        Right,
        #[strum(to_string = "left", serialize = "l")]
        Left,
    }

    #[derive(Default)]
    pub enum Sex {
        #[default]
        Unknown,
        #[strum(to_string = "female", serialize = "f", serialize = "w", serialize = "weiblich")]
        #[strum(serialize = "femme", serialize = "féminin")]
        Female,
        #[strum(to_string = "male", serialize = "m", serialize = "männlich")]
        #[strum(serialize = "h", serialize = "homme", serialize = "masculin")]
        Male,
        #[strum(to_string = "other", serialize = "d", serialize = "divers", serialize = "autre")]
        Other,
    }

    #[derive(Default)]
    pub enum Handedness {
        #[default]
        Unknown,
        #[strum(to_string = "right", serialize = "r")]
        Right,
        #[strum(to_string = "left", serialize = "l")]
        Left,
        Both,
    }

    /// As observed at the time, not derived from the clock.
    #[derive(Default)]
    pub enum Medication { #[default] Unknown, On, Off, Between, Untreated }

    #[derive(Default)]
    pub enum Stimulation { #[default] Unknown, NoImplant, On, Off }

    /// What a patient's data may be used for. Research needs a recorded yes; the others stand unless declined.
    pub enum Purpose { Care, Training, Research }

    pub enum Origin { Device, File, Synthetic }

    pub enum Status { Capturing, Complete, Incomplete, Unable, Superseded }

    /// Why a task was not performed. `TooSevere` is evidence of severity.
    pub enum Inability { TooSevere, OtherImpairment, Refused, DeviceFault, NotApplicable }

    /// Ordered from best to worst.
    pub enum Verdict { Good, Usable, Retake }

    /// How an account's terminal draws charts.
    pub enum DrawingStyle { Blocks, Braille, Graphics }
}

impl Task {
    pub fn is_drawn(self) -> bool {
        self.template_mm().is_some() || self == Self::PaperSpiral
    }

    /// The width of the figure, for a task that is drawn on a tablet. The smaller ones fit a tablet 92 mm tall.
    pub fn template_mm(self) -> Option<f64> {
        match self {
            Self::Circle => Some(130.0),
            Self::SmallCircle | Self::Spiral => Some(80.0),
            _ => None,
        }
    }

    pub fn is_circle(self) -> bool {
        matches!(self, Self::Circle | Self::SmallCircle)
    }

    pub fn is_held_still(self) -> bool {
        matches!(self, Self::RestTremor | Self::PosturalTremor)
    }

    pub fn is_walked(self) -> bool {
        matches!(self, Self::Gait | Self::Rotation)
    }

    /// Where a wearable shows a task of movement best.
    pub fn site(self) -> Option<Site> {
        match self {
            Self::FingerTap | Self::OpenClose => Some(Site::Index),
            Self::MiddleTap => Some(Site::Middle),
            Self::Pronation | Self::ArmSwing => Some(Site::Wrist),
            _ if self.is_drawn() || self.is_held_still() => None,
            _ => Some(Site::Foot),
        }
    }

    /// The figure's turns and its width. On paper the turns are wider apart, to leave room for a large tremor.
    pub fn figure(self) -> (f64, f64) {
        match self {
            Self::PaperSpiral => (3.0, 100.0),
            _ => (if self == Self::Spiral { 4.0 } else { 1.0 }, self.template_mm().unwrap_or(0.0)),
        }
    }

    /// The figure's point at `share` of its turns, in millimetres from its centre.
    pub fn template_point(self, share: f64) -> (f64, f64) {
        let ((turns, width_mm), reach) = (self.figure(), if self.is_circle() { 1.0 } else { share });
        let (radius_mm, angle) = (reach * width_mm / 2.0, std::f64::consts::TAU * turns * share);
        (radius_mm * angle.cos(), radius_mm * angle.sin())
    }
}

/// How a recording was being looked at when it was graded. A finished drawing is judged worse than one played back.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Viewing {
    pub window_s: (f64, f64),
    pub zoom: u32,
    pub was_played: bool,
    pub style: DrawingStyle,
}
