//! Every patient's search text, held in memory, since decrypting it anew would make each key of a search slow.

use super::{Db, Result};
use crate::domain::PatientId;
use crate::domain::text::folded;

#[derive(Default)]
pub struct Directory {
    /// The clinic's count of changes to the texts, when they were read.
    edition: Option<i64>,
    text: String,
    /// In order of name, each with where its text ends.
    patients: Vec<(PatientId, usize)>,
}

impl Directory {
    fn refresh(&mut self, db: Db) -> Result<()> {
        let edition = Some(db.value("SELECT search_edition FROM clinic", ())?);
        if edition == self.edition {
            return Ok(());
        }
        *self = Self::default();
        let mut statement = db.0.prepare("SELECT id, search FROM patient WHERE search > '' ORDER BY search")?;
        let mut rows = statement.query(())?;
        while let Some(row) = rows.next()? {
            self.text += row.get_ref(1)?.as_str().map_err(rusqlite::Error::from)?;
            self.patients.push((row.get(0)?, self.text.len()));
        }
        self.edition = edition;
        Ok(())
    }

    /// Those who match every word, in any order.
    pub fn find(&mut self, db: Db, query: &str) -> Result<Vec<PatientId>> {
        self.refresh(db)?;
        let (query, mut start) = (folded(query), 0);
        let words: Vec<&str> = query.split([' ', ',']).filter(|word| !word.is_empty()).collect();
        let matching = |(id, end): &(PatientId, usize)| {
            let own = &self.text[std::mem::replace(&mut start, *end)..*end];
            words.iter().all(|word| own.contains(word)).then_some(*id)
        };
        Ok(self.patients.iter().filter_map(matching).collect())
    }
}
