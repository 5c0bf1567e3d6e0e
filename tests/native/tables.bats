#!/usr/bin/env bats
# libkft's tables in pyarrow, pandas and DuckDB, and `kft sql`. tests/spark has Spark's.
# shellcheck disable=SC2154 # `run` sets $stderr
load ../helpers
load ../needs
load ../pages
load ../readers/engines

setup_file() {
	[[ $("$ROOT/tests/lacks" micromamba) ]] || use_engines sql "$BATS_FILE_TMPDIR"
}

setup() {
	needs micromamba
	cd "$BATS_TEST_TMPDIR" || return
	cp "$ROOT"/tests/recordings/*.{dat,stream} .
	for kind in fields changed formula calls; do odd-recording $kind >$kind.odd; done
	head -c -30 v1.stream >short
}

check() {
	python "$ROOT/tests/library/tables.py" "$@"
}

# documented N FILE...: runs that query of the document.
documented() {
	kft sql --json "$(documented_query "$1")" "${@:2}"
}

@test "each table has what the JSON of kft report has" {
	odd-recording fields big >big.odd
	check against_report ./*.dat ./*.stream {fields,big,formula,calls}.odd "$ROOT/tests/native/inlined.dat"
}

@test "the document has exactly the tables' columns and types" {
	check schema v1.dat
}

@test "pyarrow, pandas and DuckDB read a table as the document does, and agree with profile" {
	odd-recording crowd 50000 2 3 >crowd.odd
	check consumers v1-retval.dat crowd.odd
}

@test "loss is a warning, and damage and wrong names are errors" {
	check trouble calls.odd short
}

@test "the document's five queries give the answers of other views" {
	equal "$(grep -c '^```sql' "$ROOT/Documentation/tables.md")" 5
	diff <(documented 1 calls.odd 2>err) \
		<(kft report profile --json --sort self calls.odd 2>err | jq -c '{func, calls: .count, self}')
	# The kernel's own text has this call, and its caller, with the result -22.
	equal "$(documented 2 v1-retval.dat | jq -r '"\(.func) \(.error) \(.args | fromjson.val)"')" \
		'tcp_sock_set_keepidle_locked EINVAL 0'
	jq -r 'select(.fields.name == "openat").fields.args.filename' "$ROOT/tests/recordings/arm64-16k.dat.json" >paths
	diff <(documented 3 arm64-16k.dat | jq -r '.path as $path | range(.times) | $path' | sort) <(sort paths)
	[ -s paths ]
	documented 4 v1-calls.dat | jq -r '"\(.name) \(.stack)"' >stacks
	jq -r 'select(.ustack) | "\(.fields.name) \([.ustack[].func | strings] | join(" < "))"' \
		"$ROOT/tests/recordings/v1-calls.dat.json" | diff - stacks
	grep -q 'getsid < on_left < main' stacks
	# With two hosts, the excess is half of the difference.
	odd-recording calls other >other.odd
	equal "$(documented 5 calls.odd other.odd other.odd 2>err | jq -c '[.host, .func, .excess * 2]')" \
		"$(kft report profile --json --sort self --top 1 calls.odd 2>err | jq -c '["other", .func, .self]')"
}

@test "recordings whose kernels give an event different fields make one table" {
	run -0 kft sql --csv 'SELECT host, file, most, error, pair, added, cpu, cpu_, argv[2] AS flag FROM fields' \
		fields.odd v1.dat changed.odd
	equal "$output" "host,file,most,error,pair,added,cpu,cpu_,flag
,fields.odd,18446744073709551615,'-22,\"[-1, 257]\",,0,,'-l
,fields.odd,,'-22,,,0,,
other,changed.odd,-9223372036854775808,EIO,7,5,0,6,"
}

@test "64-bit values and names that are not UTF-8 survive Parquet" {
	odd-recording names >names.odd
	kft sql --parquet out {fields,changed,formula,names}.odd
	check parquet out
	equal "$(find out -name '*.parquet' -perm 600 | wc -l)" 9
	run -1 kft sql --parquet out v1.dat
	matches "$output" 'kft: cannot write to out: it has Parquet files.hint: '
}

@test "traced text stays text in the terminal, JSON and CSV" {
	local query='SELECT comm, text, chr(8238) || chr(127) AS "a	b" FROM formula'
	kft sql "$query" formula.odd >out
	kft sql --csv "$query" formula.odd >>out
	kft sql --json "$query" formula.odd | tee -a out >json
	equal "$(wc -l <out)" 5
	run -1 env LC_ALL=C grep -P '[\x00-\x09\x0b-\x1f\x7f]|\xe2\x80\xae' out
	equal "$(jq -c '[.comm, .text]' json)" "$(kft report --json formula.odd | jq -c '[.comm, .fields.text]')"
	grep -qF "$(kft report count --csv --by comm formula.odd | sed -n '2s/;".*/;"/p')," <(sed -n 4p out)
	matches "$(sed -n 4p out)" "^\"'="
}

@test "a damaged file is named, and the rest still count" {
	local intact
	intact=$(kft report --json short 2>err | wc -l)
	run -1 --separate-stderr kft sql --csv "SELECT count(*) AS n FROM events WHERE file <> 'calls.odd'" \
		/dev/null short - calls.odd <v1.dat
	equal "${lines[1]}" $((intact + $(wc -l <"$ROOT/tests/recordings/v1.dat.json")))
	matches "$stderr" 'kft: [^ ]*.*/dev/null.*kft: warning: calls.odd is incomplete: 15 events.*kft: short is incomplete'
	equal "$(grep -c short <<<"$stderr")" 1
}

@test "a wrong query, table or column is an error that suggests the right one" {
	run -1 kft sql 'SELECT fnc FROM calls' v1.dat
	matches "$output" '^kft: cannot run the query: .*"fnc".*hint: .*"func"'
	run -1 kft sql 'FROM sys_enter_getsi' v1.dat
	equal "$output" "kft: v1.dat has no table 'sys_enter_getsi'
hint: did you mean 'sys_enter_getsid'?"
	run -2 kft sql
}

@test "only the columns that a query can use are made" {
	check pruning
}

@test "a query that stops early ends cleanly, and a table can be joined to itself" {
	odd-recording crowd 200000 2 3 >crowd.odd
	run -0 kft sql --csv 'SELECT n FROM turn LIMIT 1' crowd.odd crowd.odd
	equal "$output" $'n\n0'
	run -0 kft sql --csv 'SELECT count(*) FROM turn a JOIN turn b ON a.n = b.n + 1' crowd.odd
	equal "${lines[1]}" 199999
}

@test "a trace's text gives the same calls as its recording" {
	local query='SELECT func, depth, id, parent, duration, self FROM calls'
	kft sql "$query" v1-retval.dat >wanted
	kft report v1-retval.dat | kft sql "$query" - | diff wanted -
	grep -q tcp_setsockopt wanted
}

@test "the examples of kft-sql(1) work" {
	mkdir examples
	page_examples "$ROOT/Documentation/kft-sql.1" examples
	cp v1-retval.dat trace.dat
	run -0 bash -e examples/kft-sql.1
	matches "$output" tcp_setsockopt
	run -0 bash -e examples/kft-sql.2
	matches "$output" 'calls.parquet.*sys_enter_getsid.parquet'
}
