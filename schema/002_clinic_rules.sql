-- How the clinic writes a date such as 01/02/2024. NULL refuses such a date as ambiguous.
ALTER TABLE clinic ADD COLUMN date_order TEXT CHECK (date_order IN ('day-first', 'month-first'));

-- The clinic's list of diagnoses.
CREATE TABLE diagnosis (
    code TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    synonyms TEXT NOT NULL CHECK (json_valid(synonyms))
) STRICT;

-- Each code, name and synonym of `diagnosis`, as the application's function `normalize_term` gives it.
CREATE TABLE diagnosis_term (term TEXT PRIMARY KEY, code TEXT NOT NULL REFERENCES diagnosis) STRICT, WITHOUT ROWID;

INSERT INTO diagnosis VALUES
    ('parkinsons-disease', 'Parkinson''s disease', json_array('PD', 'IPD', 'Parkinson', 'Parkinson''s', 'Parkinson disease',
        'idiopathic Parkinson''s disease', 'Morbus Parkinson', 'maladie de Parkinson', 'G20')),
    ('essential-tremor', 'Essential tremor', json_array('ET', 'essential', 'essential tremor plus', 'ET plus',
        'essentieller Tremor', 'tremblement essentiel', 'G25.0')),
    ('other-parkinsonism', 'Other parkinsonism', json_array('parkinsonism', 'atypical parkinsonism',
        'multiple system atrophy', 'MSA', 'progressive supranuclear palsy', 'PSP', 'corticobasal syndrome',
        'vascular parkinsonism')),
    ('dystonia', 'Dystonia', json_array('dystonic tremor')),
    ('orthostatic-tremor', 'Orthostatic tremor', json_array()),
    ('cerebellar-tremor', 'Cerebellar tremor', json_array()),
    ('drug-induced-tremor', 'Drug-induced tremor', json_array()),
    ('functional-tremor', 'Functional tremor', json_array()),
    ('enhanced-physiological-tremor', 'Enhanced physiological tremor', json_array()),
    ('control', 'Healthy control', json_array('controls', 'healthy', 'healthy controls', 'HC', 'Kontrolle', 'témoin')),
    ('other', 'Other diagnosis', json_array());

INSERT INTO diagnosis_term
SELECT normalize_term(code), code FROM diagnosis
UNION SELECT normalize_term(name), code FROM diagnosis
UNION SELECT normalize_term(value), code FROM diagnosis, json_each(synonyms);

-- For a patient whose free text is not in the list.
ALTER TABLE patient ADD COLUMN assigned_diagnosis_code TEXT REFERENCES diagnosis;

-- The one rule for a patient's code. Since it is derived, a new synonym applies to every patient at once.
CREATE VIEW patient_diagnosis AS
SELECT id AS patient, coalesce(
    assigned_diagnosis_code,
    (SELECT code FROM diagnosis_term WHERE term = normalize_term(diagnosis)),
    iif(diagnosis <> '', 'other', NULL)
) AS code FROM patient;

-- A change to the keys file, committed with its audit row and deleted once the file has it. NULL removes the slot.
CREATE TABLE pending_key_slot (name TEXT PRIMARY KEY, slot TEXT CHECK (slot IS NULL OR json_valid(slot))) STRICT;

-- The method version that the model file states, so that a list of models need not open each file.
ALTER TABLE model ADD COLUMN method_version INTEGER NOT NULL DEFAULT 1;
