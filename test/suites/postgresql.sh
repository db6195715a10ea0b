#!/bin/bash
# Creates a cluster that listens on a unix socket only, and runs concurrent and parallel queries.
set -euo pipefail

PATH=$(printf '%s:' /usr/lib/postgresql/*/bin)$PATH
export PGHOST=$PWD PGUSER=tester PGDATABASE=postgres PGPORT=5432

# It refuses to run as root.
as_user=()
if [ "$(id -u)" = 0 ]; then
    as_user=(setpriv --reuid nobody --regid nogroup --clear-groups)
    chown nobody .
fi

"${as_user[@]}" initdb --no-sync --auth trust --username tester data >&2
"${as_user[@]}" postgres -D data -k "$PWD" -c listen_addresses= -c fsync=off >&2 &
server=$!
trap 'kill -INT "$server"; wait "$server"' EXIT
until pg_isready >&2; do
    kill -0 "$server"
    sleep 0.1
done
[ -z "${LD_PRELOAD-}" ] || "${as_user[@]}" grep -qF "$LD_PRELOAD" "/proc/$server/maps"

pgbench --initialize --quiet >&2
pgbench --client 4 --jobs 2 --transactions 200 --random-seed 1 >&2
psql --no-psqlrc --no-align --tuples-only --set ON_ERROR_STOP=1 <<'END'
SELECT count(*), sum(delta) = (SELECT sum(abalance) FROM pgbench_accounts) FROM pgbench_history;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
CREATE TABLE item AS SELECT id, repeat(md5(id::text), id % 9) AS name FROM generate_series(1, 50000) id;
CREATE INDEX ON item (name);
SELECT id % 10, md5(string_agg(name, ',' ORDER BY name)) FROM item JOIN pgbench_accounts ON aid = id
    GROUP BY 1 ORDER BY 1;
DO $$ BEGIN FOR i IN 1..500 LOOP PERFORM jsonb_agg(n) FROM generate_series(1, i) n; END LOOP; END $$;
VACUUM FULL item;
END
