-- A second encrypted file that can be deleted at any time. It has no migrations: its keys name what made each row.
CREATE TABLE IF NOT EXISTS features (
    -- A hash of the reservoir and of the method version.
    reservoir BLOB NOT NULL,
    recording INTEGER NOT NULL,
    -- Single-precision values in this machine's byte order.
    features BLOB NOT NULL,
    UNIQUE (reservoir, recording)
) STRICT;
