//! Copies of the whole database: for a backup, or under a new key.

use rusqlite::OpenFlags;
use rusqlite::backup::{Backup, StepResult};

use super::keys::{Key, Keys};
use super::{Error, Home, Registry, Result, connect};
use crate::progress::Progress;

const PAGES_A_STEP: i32 = 2048;

impl Registry {
    /// Copies one snapshot under `key`. Reading checks each page's authentication code. Gives its newest audit row.
    pub(super) fn copy_to(&self, draft: &Home, key: &Key, progress: &Progress) -> Result<Option<(i64, String)>> {
        let mut copy = connect(&draft.database(), key, OpenFlags::SQLITE_OPEN_CREATE, "")?;
        copy.execute_batch("PRAGMA journal_mode = OFF")?;
        let head = self.read(|db| -> Result<_> {
            let (head, pages) = (db.audit_head()?, db.value::<i32>("SELECT * FROM pragma_page_count", ())?);
            let (backup, underway) =
                (Backup::new(db.0, &mut copy)?, progress.begin((1 + pages / PAGES_A_STEP) as usize));
            while backup.step(PAGES_A_STEP)? != StepResult::Done {
                underway.step()?;
            }
            Ok(head)
        })?;
        match copy.query_row("PRAGMA quick_check(1)", (), |row| row.get::<_, String>(0))?.as_str() {
            "ok" => Ok(copy.close().map(|()| head).map_err(|(_, error)| error)?),
            _ => Err(Error::Damaged("the registry".into())),
        }
    }

    /// Moves the registry under a new random key, which is sealed for every password and token that stands.
    pub fn change_key(&mut self, progress: &Progress) -> Result<()> {
        // While this is held, nobody else can replace the file under the open connection.
        let (home, key, turn) = (self.home.clone(), Key::random()?, self.home.turn_to_replace()?);
        self.in_use.unlock()?;
        let prepare = || -> Result<_> {
            let replacement = home.replacement_in_turn(turn.try_clone()?)?;
            self.copy_to(&replacement.draft.0, &key, progress)?;
            Keys::load(&home)?.resealed(&key)?.save(&replacement.draft.0).map(|()| replacement)
        };
        let replacement = match prepare() {
            Ok(replacement) => replacement,
            Err(error) => return Err(self.in_use.lock_shared().map_or_else(Error::from, |()| error)),
        };
        self.connection = rusqlite::Connection::open_in_memory()?;
        replacement.commit()?;
        *self = Self::open(&home, key)?;
        Ok(())
    }
}
