-- Times are RFC 3339 with the local offset. Closed sets of words are spelt as in src/domain/vocabulary.rs.

CREATE TABLE clinic (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    name TEXT NOT NULL,
    -- The method version that measures have been, or are being, brought up to.
    method INTEGER NOT NULL,
    -- Keys pseudonyms, date shifts and raters' tickets. It is here so that it outlasts a change of database key.
    secret BLOB NOT NULL CHECK (length(secret) = 32),
    -- How long a screen may be idle before it locks.
    lock_minutes INTEGER NOT NULL DEFAULT 10,
    -- Rises with each change to `patient.search`, so that a session knows when its own copy is stale.
    search_edition INTEGER NOT NULL DEFAULT 0,
    -- From an erasure until the file has been rewritten without it.
    needs_scrubbing INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE account (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    is_disabled INTEGER NOT NULL DEFAULT 0,
    theme TEXT,
    drawing_style TEXT
) STRICT;

CREATE TABLE account_role (
    account INTEGER NOT NULL REFERENCES account,
    role TEXT NOT NULL CHECK (role IN ('clinician', 'rater', 'admin')),
    PRIMARY KEY (account, role)
) STRICT, WITHOUT ROWID;

CREATE TABLE audit (
    sequence INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    account INTEGER NOT NULL REFERENCES account,
    action TEXT NOT NULL,
    -- Internal ids only, such as "recording 12".
    subject TEXT NOT NULL,
    detail_hash BLOB NOT NULL,
    chain BLOB NOT NULL
) STRICT;

-- Apart from the chain, so that erasing a patient's details leaves it whole.
CREATE TABLE audit_detail (
    sequence INTEGER PRIMARY KEY REFERENCES audit,
    patient INTEGER REFERENCES patient,
    salt BLOB NOT NULL,
    detail TEXT NOT NULL
) STRICT;

CREATE TABLE patient (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid BLOB NOT NULL UNIQUE,
    number TEXT NOT NULL UNIQUE COLLATE NOCASE CHECK (number <> ''),
    name TEXT NOT NULL CHECK (name <> ''),
    born TEXT,
    sex TEXT NOT NULL,
    diagnosis TEXT NOT NULL,
    study TEXT NOT NULL,
    dominant_hand TEXT NOT NULL,
    notes TEXT NOT NULL,
    is_synthetic INTEGER NOT NULL,
    -- Name, number and birth date in lower case without accents.
    search TEXT NOT NULL,
    -- A duplicate record stays, with an empty `search`, as another number for this patient.
    merged_into INTEGER REFERENCES patient
) STRICT;
CREATE INDEX patient_by_merger ON patient (merged_into) WHERE merged_into IS NOT NULL;
-- The patient list and its search read this index alone.
CREATE INDEX patient_by_search ON patient (search);
-- Finds a likely duplicate at registration.
CREATE INDEX patient_by_birth ON patient (born);

-- Answers are only added. The latest stands.
CREATE TABLE consent (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    patient INTEGER NOT NULL REFERENCES patient,
    purpose TEXT NOT NULL CHECK (purpose IN ('care', 'training', 'research')),
    is_given INTEGER,
    at TEXT NOT NULL,
    account INTEGER NOT NULL REFERENCES account
) STRICT;
CREATE INDEX consent_by_patient ON consent (patient, purpose, id);
-- Finds the few patients whose recordings a standing round must look into.
CREATE INDEX consent_declined ON consent (patient) WHERE is_given = 0;

CREATE TABLE visit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    patient INTEGER NOT NULL REFERENCES patient,
    day TEXT NOT NULL,
    -- The treatment as last entered, which the next recording starts from.
    medication TEXT NOT NULL DEFAULT 'unknown',
    left_lead TEXT NOT NULL DEFAULT 'unknown',
    right_lead TEXT NOT NULL DEFAULT 'unknown',
    dose_at TEXT,
    protocol TEXT,
    is_booked INTEGER NOT NULL DEFAULT 0,
    is_closed INTEGER NOT NULL DEFAULT 0,
    -- Another visit lies within days of it, so the two may show day-to-day variation.
    is_repeat INTEGER NOT NULL,
    UNIQUE (patient, day)
) STRICT;
CREATE INDEX visit_by_day ON visit (day);
CREATE INDEX visit_repeated ON visit (id) WHERE is_repeat;

CREATE TABLE prescription (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    patient INTEGER NOT NULL REFERENCES patient,
    drug TEXT NOT NULL,
    mg REAL NOT NULL CHECK (mg > 0),
    times_a_day REAL NOT NULL CHECK (times_a_day > 0),
    started TEXT NOT NULL,
    -- The first day without it.
    stopped TEXT CHECK (stopped >= started)
) STRICT;
CREATE INDEX prescription_by_patient ON prescription (patient);

-- One lead's programming, at one visit.
CREATE TABLE programming (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    visit INTEGER NOT NULL REFERENCES visit,
    lead TEXT NOT NULL CHECK (json_valid(lead)),
    kept TEXT CHECK (kept IS NULL OR json_valid(kept))
) STRICT;
CREATE INDEX programming_by_visit ON programming (visit);

-- With no setting, it is a baseline.
CREATE TABLE trial (
    id INTEGER PRIMARY KEY,
    programming INTEGER NOT NULL REFERENCES programming,
    recording INTEGER NOT NULL REFERENCES recording,
    setting TEXT CHECK (setting IS NULL OR json_valid(setting)),
    side_effect TEXT NOT NULL,
    is_lasting INTEGER NOT NULL
) STRICT;
CREATE INDEX trial_by_programming ON trial (programming);

CREATE TABLE challenge (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    visit INTEGER NOT NULL REFERENCES visit,
    dose TEXT NOT NULL CHECK (json_valid(dose)),
    is_ended INTEGER NOT NULL
) STRICT;
CREATE INDEX challenge_by_visit ON challenge (visit);

CREATE TABLE correction (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL,
    account INTEGER NOT NULL REFERENCES account,
    patient INTEGER NOT NULL REFERENCES patient,
    other_patient INTEGER NOT NULL REFERENCES patient,
    what TEXT NOT NULL,
    reason TEXT NOT NULL,
    is_undone INTEGER NOT NULL,
    -- Answers with a greater id came after it.
    last_consent INTEGER NOT NULL
) STRICT;

-- What a correction did to one row, so that it can be put back exactly.
CREATE TABLE corrected (
    id INTEGER PRIMARY KEY,
    correction INTEGER NOT NULL REFERENCES correction,
    columns TEXT NOT NULL,
    row INTEGER NOT NULL,
    before TEXT NOT NULL CHECK (json_valid(before)),
    after TEXT NOT NULL CHECK (json_valid(after))
) STRICT;

-- All that is left of an erased patient, and of their recordings and assessments.
CREATE TABLE erased (uuid BLOB PRIMARY KEY, at TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- One attempt at a task.
CREATE TABLE recording (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid BLOB NOT NULL UNIQUE,
    visit INTEGER NOT NULL REFERENCES visit,
    at TEXT NOT NULL,
    task TEXT NOT NULL,
    side TEXT NOT NULL CHECK (side IN ('left', 'right')),
    medication TEXT NOT NULL,
    left_lead TEXT NOT NULL,
    right_lead TEXT NOT NULL,
    device TEXT NOT NULL,
    -- The examination that it was a step of.
    protocol TEXT,
    -- Only for a live capture: each stream's device and site. Its samples are then one channel, as they arrived.
    streams TEXT CHECK (streams IS NULL OR json_valid(streams)),
    mm_per_unit REAL CHECK (mm_per_unit > 0),
    full_pressure REAL CHECK (full_pressure > 0),
    origin TEXT NOT NULL CHECK (origin IN ('device', 'file', 'synthetic')),
    file_name TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('capturing', 'complete', 'incomplete', 'unable', 'superseded')),
    inability TEXT CHECK (status <> 'unable' OR inability IS NOT NULL),
    superseded_because TEXT CHECK ((status = 'superseded') = (superseded_because IS NOT NULL)),
    fingerprint BLOB CHECK (status NOT IN ('complete', 'incomplete') OR fingerprint IS NOT NULL),
    account INTEGER NOT NULL REFERENCES account,
    -- The last dose before it, as its visit had it then.
    dose_at TEXT
) STRICT;
-- A patient's timeline.
CREATE INDEX recording_by_visit ON recording (visit);
-- A standing round reads these two in place of the wide rows.
CREATE INDEX recording_by_task ON recording (task);
CREATE INDEX recording_not_complete ON recording (id) WHERE status <> 'complete';
-- Imported ratings may name a recording by its file.
CREATE INDEX recording_by_file_name ON recording (file_name COLLATE NOCASE);
-- Finds captures that were cut off.
CREATE INDEX recording_in_capture ON recording (id) WHERE status = 'capturing';
-- The same samples count once.
CREATE UNIQUE INDEX recording_by_fingerprint ON recording (fingerprint) WHERE status <> 'superseded';

CREATE TABLE chunk (
    id INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL REFERENCES recording,
    channel TEXT NOT NULL,
    -- Little-endian doubles, compressed with Zstandard. A channel is its chunks in the order of their ids.
    samples BLOB NOT NULL
) STRICT;
CREATE INDEX chunk_by_recording ON chunk (recording);

CREATE TABLE analysis (
    recording INTEGER NOT NULL REFERENCES recording,
    method INTEGER NOT NULL,
    duration_s REAL NOT NULL,
    rate_hz REAL,
    verdict TEXT NOT NULL,
    reasons TEXT NOT NULL CHECK (json_valid(reasons)),
    sparkline BLOB NOT NULL,
    series TEXT NOT NULL CHECK (json_valid(series)),
    PRIMARY KEY (recording, method)
) STRICT, WITHOUT ROWID;

-- Rounds and training ask only which recordings need no retake.
CREATE INDEX analysis_judged ON analysis (method, recording) WHERE verdict <> 'retake';

CREATE TABLE measure_name (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;

CREATE TABLE measure (
    recording INTEGER NOT NULL,
    method INTEGER NOT NULL,
    name INTEGER NOT NULL REFERENCES measure_name,
    value REAL,
    absent_because TEXT CHECK ((value IS NULL) <> (absent_because IS NULL)),
    PRIMARY KEY (recording, method, name),
    FOREIGN KEY (recording, method) REFERENCES analysis
) STRICT, WITHOUT ROWID;

CREATE TABLE scale (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    definition TEXT NOT NULL,
    UNIQUE (name, version)
) STRICT;

-- The clinic's own. One with a built-in protocol's name takes its place.
CREATE TABLE protocol (name TEXT PRIMARY KEY, definition TEXT NOT NULL) STRICT;

-- A whole scale, filled in with the patient present.
CREATE TABLE assessment (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid BLOB NOT NULL UNIQUE,
    visit INTEGER NOT NULL REFERENCES visit,
    at TEXT NOT NULL,
    scale INTEGER NOT NULL REFERENCES scale,
    rater TEXT NOT NULL COLLATE NOCASE,
    medication TEXT NOT NULL,
    left_lead TEXT NOT NULL,
    right_lead TEXT NOT NULL,
    superseded_because TEXT
) STRICT;
CREATE INDEX assessment_by_visit ON assessment (visit);

CREATE TABLE assessment_field (
    assessment INTEGER NOT NULL REFERENCES assessment,
    field TEXT NOT NULL,
    value REAL NOT NULL,
    PRIMARY KEY (assessment, field)
) STRICT, WITHOUT ROWID;

CREATE TABLE round (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    scale INTEGER NOT NULL REFERENCES scale,
    item TEXT NOT NULL,
    -- A standing round holds every recording that shows its item, now and later.
    is_standing INTEGER NOT NULL,
    is_closed INTEGER NOT NULL DEFAULT 0
) STRICT;

-- A round with no row here is for every rater.
CREATE TABLE round_rater (
    round INTEGER NOT NULL REFERENCES round,
    account INTEGER NOT NULL REFERENCES account,
    PRIMARY KEY (round, account)
) STRICT, WITHOUT ROWID;

CREATE TABLE round_recording (
    round INTEGER NOT NULL REFERENCES round,
    recording INTEGER NOT NULL REFERENCES recording,
    PRIMARY KEY (round, recording)
) STRICT, WITHOUT ROWID;

-- The clinic's own example of a grade.
CREATE TABLE anchor (
    scale INTEGER NOT NULL REFERENCES scale,
    item TEXT NOT NULL,
    value REAL NOT NULL,
    recording INTEGER NOT NULL REFERENCES recording,
    PRIMARY KEY (scale, item, value)
) STRICT, WITHOUT ROWID;

-- A grade of one recording. With neither a value nor a reason, it takes back the rating that it supersedes.
CREATE TABLE rating (
    id INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL REFERENCES recording,
    scale INTEGER NOT NULL REFERENCES scale,
    item TEXT NOT NULL,
    -- An account's name, or a name from an imported file.
    rater TEXT NOT NULL COLLATE NOCASE,
    look TEXT NOT NULL CHECK (look IN ('first', 'repeat', 'third')),
    value REAL,
    unrated_because TEXT CHECK (value IS NULL OR unrated_because IS NULL),
    round INTEGER REFERENCES round,
    -- The time window, zoom, playback and drawing style under which it was given.
    viewing TEXT CHECK (viewing IS NULL OR json_valid(viewing)),
    at TEXT NOT NULL,
    supersedes INTEGER UNIQUE REFERENCES rating,
    supersedes_because TEXT CHECK ((supersedes IS NULL) = (supersedes_because IS NULL))
) STRICT;
CREATE INDEX rating_by_recording ON rating (recording);

CREATE TABLE model (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task TEXT NOT NULL,
    target TEXT NOT NULL,
    recipe TEXT NOT NULL CHECK (json_valid(recipe)),
    at TEXT NOT NULL,
    is_synthetic INTEGER NOT NULL,
    is_imported INTEGER NOT NULL,
    card TEXT NOT NULL CHECK (json_valid(card)),
    file BLOB NOT NULL
) STRICT;

CREATE TABLE model_case (
    model INTEGER NOT NULL REFERENCES model,
    recording INTEGER NOT NULL REFERENCES recording,
    label REAL NOT NULL,
    PRIMARY KEY (model, recording)
) STRICT, WITHOUT ROWID;

-- A stack for each task and target. The top is active; rolling back removes it.
CREATE TABLE activation (id INTEGER PRIMARY KEY, model INTEGER NOT NULL REFERENCES model) STRICT;

CREATE TABLE score (
    recording INTEGER NOT NULL REFERENCES recording,
    model INTEGER NOT NULL REFERENCES model,
    method INTEGER NOT NULL,
    score TEXT CHECK (score IS NULL OR json_valid(score)),
    absent_because TEXT CHECK ((score IS NULL) <> (absent_because IS NULL)),
    PRIMARY KEY (recording, model, method)
) STRICT, WITHOUT ROWID;

CREATE TABLE job (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    account INTEGER NOT NULL REFERENCES account,
    at TEXT NOT NULL,
    work TEXT NOT NULL CHECK (json_valid(work)),
    state TEXT NOT NULL CHECK (state IN ('queued', 'running', 'done', 'failed', 'cancelled')),
    steps INTEGER NOT NULL,
    steps_done INTEGER NOT NULL DEFAULT 0,
    spent_s REAL NOT NULL DEFAULT 0,
    -- The held-out error after each step.
    errors TEXT NOT NULL DEFAULT '[]' CHECK (json_valid(errors)),
    sparkline_in_hand BLOB NOT NULL DEFAULT x'',
    failed_because TEXT,
    model INTEGER REFERENCES model
) STRICT;

-- What a job needs in order to go on: its input at step -1, then each step's result. Cleared when it is done.
CREATE TABLE job_step (
    job INTEGER NOT NULL REFERENCES job,
    step INTEGER NOT NULL,
    result BLOB NOT NULL,
    PRIMARY KEY (job, step)
) STRICT;

CREATE TABLE saved_export (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    options TEXT NOT NULL CHECK (json_valid(options))
) STRICT;

-- REDCap's number for a recording or an assessment. It never changes, since a new one would overwrite another's row.
CREATE TABLE instance (
    patient INTEGER NOT NULL REFERENCES patient,
    event BLOB NOT NULL,
    number INTEGER NOT NULL,
    PRIMARY KEY (patient, event)
) STRICT, WITHOUT ROWID;

-- One visit, as a FHIR server has it or is to have it. A sent one stays, so that a correction can follow it.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY,
    server TEXT NOT NULL,
    is_identified INTEGER NOT NULL,
    patient INTEGER NOT NULL REFERENCES patient,
    -- The encounter's identifier.
    visit TEXT NOT NULL,
    -- A JSON list, compressed with Zstandard.
    resources BLOB NOT NULL,
    is_sent INTEGER NOT NULL,
    UNIQUE (server, visit)
) STRICT;
CREATE INDEX outbox_by_patient ON outbox (patient);

-- Research needs a recorded yes. The other purposes stand unless declined.
CREATE VIEW permission AS
SELECT patient.id AS patient, purpose.column1 AS purpose,
    coalesce((
        SELECT is_given FROM consent
        WHERE consent.patient = patient.id AND consent.purpose = purpose.column1 ORDER BY id DESC LIMIT 1
    ), purpose.column1 <> 'research') AS is_allowed
FROM patient, (VALUES ('care'), ('training'), ('research')) AS purpose;

-- The one rule for which recordings count. Trends, rounds, training and exports all read it.
CREATE VIEW counted AS
SELECT recording.*, visit.patient, permission.purpose
FROM recording JOIN visit ON visit.id = recording.visit JOIN permission ON permission.patient = visit.patient
WHERE permission.is_allowed AND recording.status IN ('complete', 'incomplete', 'unable');

-- A visit that a correction has emptied is no visit.
CREATE VIEW attended AS
SELECT * FROM visit WHERE is_booked
    OR EXISTS (SELECT 1 FROM recording WHERE recording.visit = visit.id)
    OR EXISTS (SELECT 1 FROM assessment WHERE assessment.visit = visit.id);

CREATE VIEW current_rating AS
SELECT * FROM rating
WHERE coalesce(value, unrated_because) IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM rating AS later WHERE later.supersedes = rating.id);

CREATE VIEW active_model AS
SELECT model AS id FROM activation
WHERE id IN (SELECT max(activation.id) FROM activation JOIN model ON model.id = activation.model GROUP BY task, target);

CREATE TRIGGER search_gains AFTER INSERT ON patient
BEGIN UPDATE clinic SET search_edition = search_edition + 1; END;
CREATE TRIGGER search_changes AFTER UPDATE OF search ON patient WHEN new.search <> old.search
BEGIN UPDATE clinic SET search_edition = search_edition + 1; END;
CREATE TRIGGER search_loses AFTER DELETE ON patient
BEGIN UPDATE clinic SET search_edition = search_edition + 1; END;

CREATE TRIGGER samples_never_change BEFORE UPDATE ON chunk
BEGIN SELECT raise(ABORT, 'samples never change'); END;
CREATE TRIGGER ratings_are_only_added BEFORE UPDATE ON rating
BEGIN SELECT raise(ABORT, 'ratings are only added'); END;
CREATE TRIGGER audit_never_changes BEFORE UPDATE ON audit
BEGIN SELECT raise(ABORT, 'the audit log never changes'); END;
CREATE TRIGGER audit_is_never_cut BEFORE DELETE ON audit
BEGIN SELECT raise(ABORT, 'the audit log never changes'); END;
