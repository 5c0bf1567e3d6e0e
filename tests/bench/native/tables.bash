# The calls of a graph in DuckDB: as Arrow, beside `kft report --json` and read_json.
# shellcheck disable=SC2154 # race sets ms
if [[ $("$ROOT/tests/lacks" micromamba) ]]; then
	echo 'tables: skipped, because DuckDB needs micromamba'
	return
fi
# shellcheck source=tests/readers/engines.bash
source "$ROOT/tests/readers/engines.bash"
B=${RECORDINGS%/*} use_engines sql "$PWD/package"
file=$RECORDINGS/graph.dat
query='SELECT func, count(*), sum(duration) FROM calls WHERE NOT cut GROUP BY 1 ORDER BY 1'
cat >by-json.py <<'END'
import duckdb, sys
duckdb.sql("SET enable_progress_bar = false")
duckdb.sql("""CREATE VIEW calls AS
    SELECT fields.func, fields.duration, fields.cut IS NOT NULL AS cut
    FROM read_json('calls.json', columns = {
        event: 'TEXT', fields: 'STRUCT(func TEXT, duration BIGINT, cut BOOL)'})
    WHERE event = 'ftrace:funcgraph_exit'""")
for row in duckdb.sql(sys.argv[1]).fetchall():
    print(*row, sep=",")
END
race arrow "kft sql --csv '$query' '$file' >arrow.csv" \
	json "kft report --json '$file' >calls.json && python by-json.py '$query' >json.csv" \
	arrow_start "kft sql 'SELECT 1'" json_start "python -c 'import duckdb; duckdb.sql(\"SELECT 1\")'"
rm calls.json
tail -n +2 arrow.csv | cmp - json.csv
both_times "kft sql, $(events_in "$file") of graph" arrow read_json json '<= 0.1'
ms[arrow]=$((ms[arrow] - ms[arrow_start])) ms[json]=$((ms[json] - ms[json_start]))
cpu_ms[arrow]=$((cpu_ms[arrow] - cpu_ms[arrow_start])) cpu_ms[json]=$((cpu_ms[json] - cpu_ms[json_start]))
both_times '  less the start of Python' arrow read_json json '<= 0.1'

repeat-recording "$file" 10 long.dat
versus "memory, kft sql, $(events_in long.dat) graph" MB "$(peak kft sql "$query" long.dat)" \
	'kft, a tenth' "$(peak kft sql "$query" "$file")" flat
