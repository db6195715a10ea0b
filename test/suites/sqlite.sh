#!/bin/bash
# Builds, sorts on threads, changes and checks a database in memory.
set -euo pipefail

sqlite3 -bail :memory: <<'END'
PRAGMA threads = 4;
CREATE TABLE item (id INTEGER PRIMARY KEY, kind INTEGER, name TEXT);
INSERT INTO item
    SELECT value, value * 7919 % 1000, printf('%d%.*c', value * 31 % 9973, value % 300, 'x')
    FROM generate_series(1, 100000);
CREATE INDEX by_name ON item (name, kind);
UPDATE item SET name = name || name WHERE id % 7 = 0;
DELETE FROM item WHERE id % 5 = 0;
SELECT kind, count(*), sum(length(name)), hex(max(sha3(name))) FROM item GROUP BY kind;
SELECT length(json_group_array(json_object('id', id, 'name', name))) FROM item;
VACUUM;
PRAGMA integrity_check;
.sha3sum
END
