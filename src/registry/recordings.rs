//! Recordings and their samples.

use rusqlite::params;
use uuid::Uuid;

use super::sql::{Json, rows};
use super::{Db, Error, Result};
use crate::domain::*;
use crate::recording::{Channel, Limb, Log, Paper, Pen, Recorded, Sample, Stream, fingerprint};

rows! {
    /// The circumstances of one attempt at a task.
    #[derive(serde::Serialize)]
    pub struct Context {
        pub at: Moment,
        pub task: Task,
        pub side: Side,
        #[serde(flatten)]
        pub treatment: Treatment as nested,
        /// The kind of tablet, in the clinic's words.
        pub device: String,
        pub protocol: Option<String>,
    }

    pub struct Recording {
        pub id: RecordingId,
        pub uuid: Uuid,
        pub patient: PatientId,
        pub visit: VisitId,
        pub context: Context as nested,
        pub origin: Origin,
        pub file_name: String,
        pub status: Status,
        pub inability: Option<Inability>,
        pub superseded_because: Option<String>,
        pub dose_at: Option<Moment>,
    }
}

/// The one channel of a live capture.
pub(super) const LOG_CHANNEL: &str = "log";

/// Samples in their stored form. Packing and unpacking take time, so both happen outside a transaction.
#[derive(Default)]
pub struct Samples {
    pub fingerprint: Option<[u8; 32]>,
    mm_per_unit: Option<f64>,
    full_pressure: Option<f64>,
    streams: Option<Vec<Stream>>,
    chunks: Vec<(String, Vec<u8>)>,
}

/// What there is to file.
#[derive(Clone, Copy)]
pub enum Attempt<'a> {
    Complete(&'a Samples),
    Incomplete(&'a Samples),
    Unable(Inability),
    /// Its samples are still to come.
    Capturing(&'a [Stream]),
}

pub(super) fn packed(values: impl Iterator<Item = f64>) -> Result<Vec<u8>> {
    Ok(zstd::bulk::compress(&values.flat_map(f64::to_le_bytes).collect::<Vec<u8>>(), 1)?)
}

fn damaged() -> Error {
    Error::Damaged("a recording".into())
}

impl Samples {
    pub fn pack(recorded: &Recorded) -> Result<Self> {
        let (channels, pen) = (recorded.channels(), recorded.pen());
        let pack = |channel: &Channel| Ok((channel.name.clone(), packed(channel.values.iter().copied())?));
        Ok(Self {
            fingerprint: Some(fingerprint(&channels)),
            mm_per_unit: pen.and_then(|pen| pen.mm_per_unit),
            full_pressure: pen.and_then(|pen| pen.full_pressure),
            streams: None,
            chunks: channels.iter().map(pack).collect::<Result<_>>()?,
        })
    }

    fn channels(&self) -> Result<Vec<Channel>> {
        let mut channels: Vec<Channel> = Vec::new();
        for (name, packed) in &self.chunks {
            let bytes = zstd::decode_all(packed.as_slice()).map_err(|_| damaged())?;
            let values = bytes.as_chunks().0.iter().map(|bytes| f64::from_le_bytes(*bytes));
            match channels.iter_mut().find(|channel| channel.name == *name) {
                Some(channel) => channel.values.extend(values),
                None => channels.push(Channel { name: name.clone(), values: values.collect() }),
            }
        }
        Ok(channels)
    }

    /// For a capture that has ended. `None` where nothing came.
    pub fn sealed(self) -> Result<Option<Self>> {
        let channels = self.channels()?;
        Ok((!channels.is_empty()).then(|| Self { fingerprint: Some(fingerprint(&channels)), ..self }))
    }

    /// Fails unless these are the samples that were sealed.
    pub fn unpack(&self) -> Result<Recorded> {
        let channels = self.channels()?;
        if self.fingerprint != Some(fingerprint(&channels)) {
            return Err(damaged());
        }
        if let Some(streams) = self.streams.clone() {
            let samples = channels.iter().flat_map(|log| log.values.as_chunks().0).map(Sample::from_flat).collect();
            return Ok(Log { streams, samples }.recorded());
        }
        let limb = Limb::from_channels(&channels).map(Recorded::Limb);
        limb.or_else(|| Paper::from_channels(&channels).map(Recorded::Paper))
            .or_else(|| Pen::from_channels(channels, self.mm_per_unit, self.full_pressure).map(Recorded::Pen))
            .ok_or_else(damaged)
    }
}

pub(super) const RECORDINGS: &str =
    "SELECT recording.*, patient FROM recording JOIN visit ON visit.id = recording.visit";

impl Db<'_> {
    pub fn add_recording(
        self,
        patient: PatientId,
        context: &Context,
        (origin, file_name): (Origin, &str),
        attempt: Attempt,
        by: AccountId,
    ) -> Result<RecordingId> {
        let Context { at, task, side, treatment: Treatment { medication, left_lead, right_lead }, device, protocol } =
            context;
        let (none, visit) = (Samples::default(), self.visit_at(patient, *at, context.treatment)?);
        let (status, samples, inability, streams) = match attempt {
            Attempt::Complete(samples) => (Status::Complete, samples, None, None),
            Attempt::Incomplete(samples) => (Status::Incomplete, samples, None, None),
            Attempt::Unable(why) => (Status::Unable, &none, Some(why), None),
            Attempt::Capturing(streams) => (Status::Capturing, &none, None, Some(Json(streams))),
        };
        let Samples { fingerprint, mm_per_unit, full_pressure, chunks, .. } = samples;
        let id = self.value(
            "INSERT INTO recording VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?,
                (SELECT at FROM (
                    SELECT dose_at AS at FROM visit WHERE id = ?2
                    UNION ALL SELECT dose ->> 'at' FROM challenge WHERE visit = ?2
                ) WHERE unixepoch(at) <= unixepoch(?3) ORDER BY unixepoch(at) DESC)) RETURNING id",
            params![
                Uuid::new_v4(),
                visit,
                at,
                task,
                side,
                medication,
                left_lead,
                right_lead,
                device,
                protocol,
                streams,
                mm_per_unit,
                full_pressure,
                origin,
                file_name,
                status,
                inability,
                fingerprint,
                by
            ],
        )?;
        for (channel, samples) in chunks {
            self.run("INSERT INTO chunk VALUES (NULL, ?, ?, ?)", (id, channel, samples))?;
        }
        Ok(id)
    }

    pub fn recording(self, id: RecordingId) -> Result<Option<Recording>> {
        self.first(&format!("{RECORDINGS} WHERE recording.id = ?"), [id])
    }

    pub fn recording_of(self, samples: &Samples) -> Result<Option<Recording>> {
        self.first(&format!("{RECORDINGS} WHERE fingerprint = ? AND status <> 'superseded'"), [samples.fingerprint])
    }

    pub fn recordings_from_file(self, name: &str) -> Result<Vec<Recording>> {
        self.all(&format!("{RECORDINGS} WHERE file_name = ? COLLATE NOCASE AND status <> 'superseded'"), [name])
    }

    /// Oldest first.
    pub fn counted_recordings(self, patient: PatientId, purpose: Purpose) -> Result<Vec<Recording>> {
        self.all(
            "SELECT * FROM counted WHERE patient = ? AND purpose = ? ORDER BY unixepoch(at), id",
            (patient, purpose),
        )
    }

    pub fn is_counted(self, id: RecordingId) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM counted WHERE id = ? AND purpose = 'care')", [id])
    }

    pub fn recordings_with_samples(self) -> Result<Vec<RecordingId>> {
        self.column("SELECT id FROM recording WHERE fingerprint IS NOT NULL", ())
    }

    pub fn samples(self, id: RecordingId) -> Result<Samples> {
        let sql = "SELECT fingerprint, mm_per_unit, full_pressure, streams FROM recording WHERE id = ?";
        let Some((fingerprint, mm_per_unit, full_pressure, Json(streams))) = self.first(sql, [id])? else {
            return Ok(Samples::default());
        };
        let chunks = self.all("SELECT channel, samples FROM chunk WHERE recording = ? ORDER BY id", [id])?;
        Ok(Samples { fingerprint, mm_per_unit, full_pressure, streams, chunks })
    }
}
