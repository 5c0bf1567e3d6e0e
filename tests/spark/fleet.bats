#!/usr/bin/env bats
# The Spark data source, on a local cluster of two workers and the 100 recordings of record.bash.
load ../helpers
load ../readers/engines

# Spark takes long to start, so one run gives the answers for all the tests.
setup_file() {
	use_engines spark "$BATS_FILE_TMPDIR"
	cd "$BATS_FILE_TMPDIR" || return
	mkdir fleet odd
	cp "$FLEET"/*.dat fleet
	odd-recording fields >odd/1
	odd-recording changed >odd/2
	head -c -30 "$ROOT/tests/recordings/v1.stream" >fleet/damaged
	echo 'SELECT file, func, count(duration) AS count, sum(duration) AS total, sum(self) AS self,
		min(duration) AS min, max(duration) AS max
		FROM calls GROUP BY file, func HAVING count(duration) > 0' >totals.sql
	# A worker keeps its logs under Spark's home, so that is a folder of links here.
	mkdir home
	ln -s "$(python -c 'import pyspark; print(*pyspark.__path__)')"/{bin,jars,python} home
	SPARK_HOME=$PWD/home SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=localhost SPARK_SCALA_VERSION=2.13 \
		timeout 900 python "$ROOT/tests/spark/job.py" "$PWD/fleet" "$PWD/odd" "$(documented_query 5)" \
		>job.out 2>job.err 3>&- || { tail -n 40 job.err && return 1; }
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "each recording is a partition, and both executors read" {
	equal "$(<partitions)" '{"partitions":101,"files":101}'
	equal "$(jq -s 'map(select(.id != "driver" and .tasks > 10)) | length' executors)" 2
	equal "$(<columns)" '["host","func","self"]'
}

@test "Spark, DuckDB and kft report profile agree on every function of every recording" {
	for file in "$PWD"/fleet/*; do
		kft report profile --json "$file" 2>err |
			jq -c --arg file "$file" 'select(.count > 0) | {$file, func, count, total, self, min, max}'
	done | sort >profiles
	(($(wc -l <profiles) > 200))
	sort totals | diff profiles -
	kft sql --json "$(<totals.sql)" "$PWD"/fleet/* 2>err | sort | diff profiles -
}

@test "the document's query finds the planted host and function, in Spark and in DuckDB" {
	equal "$(jq -r '"\(.host) \(.func)"' slowest)" "$(<"$FLEET/planted") vfs_read"
	equal "$(kft sql --json "$(documented_query 5)" fleet/* 2>err | jq -c .)" "$(jq -c . slowest)"
}

@test "the damaged recording is named once, and its intact calls count" {
	equal "$(jq -r '"\(.file) \(.is_damage)"' problems)" "$PWD/fleet/damaged true"
	equal "$(grep -c "^kft: warning: $PWD/fleet/damaged is incomplete" job.err)" 1
	grep -q fleet/damaged totals
}

@test "64-bit values and differing fields reach Spark" {
	equal "$(<fields)" '{"host":null,"most":18446744073709551615,"pointer":12648430,"added":null,"words":[16843009,33686018]}
{"host":null,"most":null,"pointer":null,"added":null,"words":null}
{"host":"other","most":-9223372036854775808,"pointer":null,"added":5,"words":null}'
}
