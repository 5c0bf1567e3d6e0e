#!/usr/bin/env bats
# Each `sh` block of the cookbook runs as root in an empty folder. It may fail, as the commands that
# it asks about do, but must print the lines of the `text` block after it, in their order.
# The lines for bcc's tools are held to what their workloads are known to do.
# shellcheck disable=SC2016 # the traced shells expand these
# bats file_tags=any-kernel
load ../helpers
load disk

# Drops what differs from run to run: figures, their units and signs, marks for slow calls, spacing.
plain() {
	sed -E 's/(^|[ (])[-+]?[0-9][0-9.]*( ?(ns|us|ms|s)\b|%)?/\1/g; s/-[0-9]+\b//g
		s/ [+!#*@$] / /g; s/[[:blank:]]+/ /g; s/^ //; s/ $//' "$1"
}

# has_lines SAMPLE OUTPUT
has_lines() {
	local rest line piece pattern
	rest=$'\n'$(plain "$2")$'\n'
	while IFS= read -r line; do
		[[ $line && $line != ... ]] || continue
		pattern=
		while [[ $line == *...* ]]; do
			piece=${line%%...*} line=${line#*...}
			pattern+=$(quoted "$piece")$'[^\n]*'
		done
		pattern=$'\n'$pattern$(quoted "$line")$'(\n.*)'
		[[ $rest =~ $pattern ]] || { echo "no line matches:${pattern%$'(\n'*}" && return 1; }
		rest=${BASH_REMATCH[1]}
	done < <(plain "$1")
}

# quoted TEXT: as a regular expression. Spaces are optional, since figures may have stood there.
quoted() {
	sed 's/[][\\.*^$+?(){}|]/\\&/g; s/ / ?/g' <<<"$1"
}

@test "every example in the cookbook prints what it shows" {
	local failed=0 examples=$BATS_TEST_TMPDIR/examples
	mkdir "$examples"
	# A real-time kernel runs timers in soft interrupts.
	awk -v stem="$examples/" -v version="$(uname -v)" '
		version ~ /PREEMPT_RT/ { sub(/woken by an interrupt/, "woken by a soft interrupt") }
		$0 == "```" { file = "" }
		file { print >file }
		$0 == "```sh" { file = stem (++count) ".sh" }
		$0 == "```text" { file = stem count ".text" }' "$ROOT/Documentation/cookbook.md"
	equal "$(find "$examples" -name '*.text' | wc -l)" "$(count '^## .*\?$' "$ROOT/Documentation/cookbook.md")"
	for example in "$examples"/*.sh; do
		if grep -q NETFILTER_DROP "$example" && ! kernel_has drop-reasons; then continue; fi
		cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")"
		timeout 120 bash -e "$example" </dev/null >printed 2>&1 3>&- || true
		has_lines "${example%.sh}.text" printed || { cat "$example" printed && failed=1; }
	done
	((!failed))
}

# like TOOL [OPTION]... -- COMMAND...: runs the cookbook's line for that bcc tool, with JSON in out.
like() {
	local line
	line=$(awk -F '`' -v tool="$1" '/^\| `/ && index($2 " ", tool " ") == 1 { print $4 }' \
		"$ROOT/Documentation/cookbook.md")
	matches "$line" '^kft '
	shift
	eval "timeout $PATIENCE $line --json -o out \"\$@\"" >printed 2>err 3>&- 4>&-
}

# bats test_tags=slow
@test "the lines for bcc's funccount, funclatency, funcslower, stackcount and argdist" {
	like funccount -- dd if=/dev/zero of=/dev/null count=37 status=none
	equal "$(query 'map(select(.by.func == "vfs_write").count)')" '[37]'
	like funclatency -- marks 6 20
	equal "$(query '[(map(.count) | add), (map(.from) | min >= 16e6)]')" '[5,true]'
	like funcslower -- slow-reads 30 300
	equal "$(query 'map(select(.event == "ftrace:funcgraph_exit").fields | [.func, .duration > 2.5e8])')" \
		'[["vfs_read",true],["vfs_read",true]]'
	like stackcount -- reads 23
	equal "$(query 'map(select(.path | test("'"$DISPATCHER"';.*ksys_read;vfs_read$")).count) | add')" 23
	like argdist -- dd if=/dev/zero of=/dev/null bs=777 count=9 status=none
	equal "$(query 'map(select(.by.size == 777).count)')" '[9]'
}

@test "the lines for bcc's biolatency, runqlat and offcputime" {
	make_slow_disk
	like biolatency -- dd if="$DISK" of=/dev/null iflag=direct bs=4k count=20
	equal "$(query '[(map(.count) | add), (map(.from) | min >= 1e6)]')" '[20,true]'
	# The first round pages the shell in, so that it wakes only from its timer under the second name.
	mkfifo idle
	like runqlat --by comm -- bash -c 'for name in warm napper; do
		printf $name >/proc/self/comm; for i in {1..7}; do read -t 0.1; done; printf done >/proc/self/comm
	done <>idle'
	equal "$(query 'map(select(.by.comm == "napper").count) | add')" 7
	# A nap can be preempted as well.
	like offcputime -- naps 3 100
	equal "$(query 'map(select(.func == "do_nanosleep") |
		[.count >= 3, .total > 2.7e8, .total <= '"$(grep -Eom1 '[0-9]{9,}' err)"'])')" '[[true,true,true]]'
}

@test "the lines for bcc's opensnoop, execsnoop, syscount and killsnoop" {
	: >here
	like opensnoop -- sh -c 'cat here absent here; true'
	equal "$(query 'map(select(.fields.args.filename | IN("here", "absent")) |
		[.comm, .fields.args.filename, .fields.errno // .fields.ret])')" \
		'[["cat","here",3],["cat","absent","ENOENT"],["cat","here",3]]'
	like execsnoop -- /bin/sh -c '/bin/echo one two; /bin/true'
	equal "$(query 'map(.fields.args.argv)[1:]')" '[["/bin/echo","one","two"],["/bin/true"]]'
	like syscount -- marks 41
	equal "$(query 'map(select(.by.func == "getsid").count)')" '[41]'
	like killsnoop -- sh -c 'echo $$; kill -CONT $$; kill -WINCH $$'
	equal "$(query 'map(.fields | [.args.pid, .args.sig, .ret])')" "[[$(<printed),\"CONT\",0],[$(<printed),\"WINCH\",0]]"
}
