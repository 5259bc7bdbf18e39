//! Who may do what.

use crate::domain::{Role, Word, words};

words! {
    /// Also the audit log's name for what was done.
    pub enum Action {
        SignIn, OwnAccount, ListScales,
        ListPatients, EditPatient, ViewPatient, AddRecording, Withdraw, Assess, ImportRatings, Devices, AddProtocol,
        Correct, Erase, Report,
        Rate, SetAnchor, ManageRounds, ViewAgreement, AddScale, AddDiagnosis,
        ViewModels, Train, Activate, ExportModel, ManageJobs,
        Export, Push, ManageAccounts, Verify, BackUp, AcceptClock,
    }
}

impl Action {
    fn roles(self) -> &'static [Role] {
        use Action::*;
        match self {
            SignIn | OwnAccount | ListScales => &[Role::Clinician, Role::Rater, Role::Admin],
            EditPatient | ViewPatient | AddRecording | Withdraw | Assess | Correct => &[Role::Clinician],
            ListPatients | ImportRatings | SetAnchor | ViewModels | Devices | Report => &[Role::Clinician, Role::Admin],
            Rate => &[Role::Rater],
            ManageRounds | ViewAgreement | AddScale | AddDiagnosis | AddProtocol | Train | Activate | ExportModel
            | ManageJobs | Export | Push | ManageAccounts | Verify | Erase | BackUp | AcceptClock => &[Role::Admin],
        }
    }

    /// Whether it is kept for the clinic's own computer, and this person is elsewhere.
    pub(super) fn is_out_of_reach(self) -> bool {
        matches!(self, Self::Devices | Self::Erase | Self::Push | Self::BackUp | Self::ManageAccounts)
            && crate::remote::account().is_some()
    }

    pub fn is_open_to(self, held: &[Role]) -> bool {
        self.roles().iter().any(|role| held.contains(role)) && !self.is_out_of_reach()
    }

    pub(super) fn roles_in_words(self) -> String {
        self.roles().iter().map(|role| role.word()).collect::<Vec<_>>().join(" or ")
    }
}
