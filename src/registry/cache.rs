//! Reservoir features, kept so that training again after new ratings need not compute them again.

use std::collections::HashMap;

use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::{Db, Registry, Result, connect, transact};
use crate::domain::RecordingId;

/// Beyond this the oldest rows make way. It holds the paper's ensemble for about 9,000 drawings.
const MOST_BYTES: i64 = 4 << 30;
const PAGE_BYTES: i64 = 32_768;

/// Only the worker opens it.
pub struct Cache(Connection);

impl Cache {
    pub fn open(registry: &Registry) -> Result<Self> {
        let layout = format!("PRAGMA cipher_page_size = {PAGE_BYTES};");
        let connection =
            connect(&registry.home.0.join("cache.db"), &registry.key, OpenFlags::SQLITE_OPEN_CREATE, &layout)?;
        connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8192")?;
        connection.execute_batch(include_str!("../../schema/cache.sql"))?;
        Ok(Self(connection))
    }

    pub fn features(&self, reservoir: &[u8; 32]) -> Result<HashMap<RecordingId, Vec<f32>>> {
        let rows: Vec<(RecordingId, Vec<u8>)> =
            Db(&self.0).all("SELECT recording, features FROM features WHERE reservoir = ?", [reservoir])?;
        let floats = |bytes: Vec<u8>| bytes.as_chunks().0.iter().map(|bytes| f32::from_ne_bytes(*bytes)).collect();
        Ok(rows.into_iter().map(|(id, bytes)| (id, floats(bytes))).collect())
    }

    pub fn keep(&self, reservoir: &[u8; 32], rows: &[(RecordingId, Vec<f32>)]) -> Result<()> {
        transact(&self.0, TransactionBehavior::Immediate, |db| {
            let sql = "SELECT page_count - freelist_count FROM pragma_page_count, pragma_freelist_count";
            if db.value::<i64>(sql, ())? * PAGE_BYTES > MOST_BYTES {
                db.run("DELETE FROM features WHERE rowid < (SELECT min(rowid) FROM features) + 50000", ())?;
            }
            rows.iter().try_for_each(|(id, features)| {
                let row = (reservoir, id, bytemuck::cast_slice::<f32, u8>(features));
                db.run("REPLACE INTO features VALUES (?, ?, ?)", row).map(drop)
            })
        })
    }
}
