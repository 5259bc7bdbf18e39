//! Grades of single recordings. They are only ever added.

use super::sql::{Json, rows};
use super::{Db, Result, Rubric};
use crate::domain::*;

words! {
    /// Why a rater saw a recording: in the ordinary way, as a hidden repeat, or because two others disagreed.
    pub enum Look { First, Repeat, Third }
}

rows! {
    pub struct Rating {
        pub id: i64,
        pub recording: RecordingId,
        pub scale: ScaleId,
        pub item: String,
        pub rater: String,
        pub look: Look,
        /// `None` for "cannot rate".
        pub value: Option<f64>,
        pub unrated_because: Option<String>,
        /// `None` for an imported rating.
        pub round: Option<RoundId>,
        pub at: Moment,
    }
}

pub struct NewRating<'a> {
    pub recording: RecordingId,
    pub rubric: &'a Rubric,
    pub rater: &'a str,
    pub look: Look,
    pub round: Option<RoundId>,
    /// A grade, or the reason for none. `None` takes back the earlier rating.
    pub grade: Option<Result<f64, &'a str>>,
    pub viewing: Option<&'a Viewing>,
}

impl Db<'_> {
    /// Supersedes the rater's earlier rating, if any. Says whether that changed anything.
    pub fn add_rating(self, rating: &NewRating) -> Result<bool> {
        let NewRating { recording, rubric: Rubric { scale, item, .. }, rater, look, round, grade, viewing } = rating;
        let (value, reason) = (grade.and_then(Result::ok), grade.and_then(Result::err));
        let sql = "SELECT * FROM current_rating
            WHERE recording = ? AND scale = ? AND item = ? AND rater = ? AND (look = 'repeat') = ?";
        let earlier: Option<Rating> = self.first(sql, (recording, scale, &item.id, rater, *look == Look::Repeat))?;
        let said = earlier.as_ref().map_or((None, None), |earlier| (earlier.value, earlier.unrated_because.as_deref()));
        if said == (value, reason) {
            return Ok(false);
        }
        let because = earlier.as_ref().map(|_| if grade.is_some() { "graded again" } else { "undone" });
        let (viewing, earlier) = (viewing.map(Json), earlier.map(|earlier| earlier.id));
        self.run(
            "INSERT INTO rating VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (recording, scale, &item.id, rater, look, value, reason, round, viewing, now(), earlier, because),
        )
    }

    /// Of recordings that still count, in the order given.
    pub fn ratings_on(self, rubric: &Rubric) -> Result<Vec<Rating>> {
        let sql = "SELECT * FROM current_rating WHERE scale = ? AND item = ?
            AND EXISTS (SELECT 1 FROM counted WHERE id = recording AND purpose = 'care') ORDER BY id";
        self.all(sql, (rubric.scale, &rubric.item.id))
    }

    /// Without the hidden repeats.
    pub fn ratings_of(self, recording: RecordingId) -> Result<Vec<Rating>> {
        self.all("SELECT * FROM current_rating WHERE recording = ? AND look <> 'repeat' ORDER BY id", [recording])
    }
}
