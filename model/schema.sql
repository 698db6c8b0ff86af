-- A termkb bundle, format 1. docs/bundle.md explains each column.
-- Only features of SQLite 3.18 (Android 8) are used.
PRAGMA page_size = 4096;
PRAGMA application_id = 1414351682;  -- "TMKB"
PRAGMA user_version = 1;

CREATE TABLE android_metadata (locale TEXT);
CREATE TABLE about (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- N-grams.
CREATE TABLE models (
    name TEXT PRIMARY KEY,
    max_order INTEGER NOT NULL,
    first_word INTEGER NOT NULL,
    unigrams BLOB NOT NULL,
    coded BLOB NOT NULL,
    hidden BLOB NOT NULL,
    cased BLOB NOT NULL,
    keys BLOB NOT NULL
);
CREATE TABLE words (id INTEGER PRIMARY KEY, word TEXT NOT NULL);
CREATE TABLE prose_ngrams (context INTEGER PRIMARY KEY, successors BLOB NOT NULL);
CREATE TABLE letters_ngrams (context INTEGER PRIMARY KEY, successors BLOB NOT NULL);
CREATE TABLE shell_ngrams (context INTEGER PRIMARY KEY, successors BLOB NOT NULL);
CREATE TABLE python_ngrams (context INTEGER PRIMARY KEY, successors BLOB NOT NULL);
CREATE TABLE sql_ngrams (context INTEGER PRIMARY KEY, successors BLOB NOT NULL);

-- Parts of speech.
CREATE TABLE tags (id INTEGER PRIMARY KEY, name TEXT NOT NULL, share REAL NOT NULL);
CREATE TABLE transitions (tag INTEGER PRIMARY KEY, following BLOB NOT NULL);
CREATE TABLE emissions (word INTEGER PRIMARY KEY, tags BLOB NOT NULL);

-- Q-grams. The view IDX unpacks them into Lu's table, which would be five times as large if stored.
CREATE TABLE qgrams (qgram TEXT PRIMARY KEY, words BLOB NOT NULL);
CREATE TABLE offsets (offset INTEGER PRIMARY KEY);
CREATE TABLE bytes (byte BLOB PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
CREATE VIEW IDX AS
SELECT
    qgram AS QGRAM,
    word AS ENTITY,
    (SELECT count(*) FROM offsets AS place
     WHERE place.offset < 3 * length(word)
       AND substr('$$' || lower(word), place.offset / 3 + 1, 3) = qgram) AS NUM
FROM qgrams
CROSS JOIN offsets ON offsets.offset < length(qgrams.words)
CROSS JOIN words ON words.id =
    (SELECT value FROM bytes WHERE byte = substr(qgrams.words, offsets.offset + 1, 1))
    + (SELECT value FROM bytes WHERE byte = substr(qgrams.words, offsets.offset + 2, 1)) * 256
    + (SELECT value FROM bytes WHERE byte = substr(qgrams.words, offsets.offset + 3, 1)) * 65536;
