//! Row ids, one type each, so that a visit's id cannot stand in for a patient's.

macro_rules! ids {
    ($($name:ident),+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub struct $name(pub i64);

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = std::num::ParseIntError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.trim().parse().map(Self)
            }
        }
    )+};
}

ids!(AccountId, AssessmentId, JobId, ModelId, PatientId, RecordingId, RoundId, ScaleId, VisitId);
ids!(ChallengeId, CorrectionId, PrescriptionId, ProgrammingId);
