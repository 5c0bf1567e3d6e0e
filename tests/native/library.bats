#!/usr/bin/env bats
# make install, and libkft as it is installed: from C, and from Python.
load ../helpers
load ../needs

setup_file() {
	export STAGE=$BATS_FILE_TMPDIR/stage
	export LD_LIBRARY_PATH=$STAGE/lib PKG_CONFIG_PATH=$STAGE/lib/pkgconfig PYTHONPATH=$STAGE/python
	in_checkout install PREFIX="$STAGE"
	[[ ! $("$ROOT/tests/lacks" pip) ]] || return 0
	cp -r "$ROOT/python" "$BATS_FILE_TMPDIR/source"
	/usr/bin/python3 -m pip -q install --no-index --no-build-isolation --target "$PYTHONPATH" \
		"$BATS_FILE_TMPDIR/source"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$ROOT/tests/recordings/v1.dat" .
}

in_checkout() {
	make -s -C "$ROOT" "$@" >/dev/null
}

# compile SOURCE PROGRAM
compile() {
	# shellcheck disable=SC2046 # these are several words
	cc -Wall -Wextra -Werror "$1" $(pkg-config --cflags --libs kft) -o "$2"
}

@test "install stages every part, and uninstall takes them all away" {
	in_checkout install PREFIX=/usr DESTDIR="$PWD/a stage"
	cd 'a stage/usr'
	equal "$(bin/kft --version)" "$(kft --version)"
	ls share/{bash-completion/completions/kft,zsh/site-functions/_kft,fish/vendor_completions.d/kft.fish} \
		share/man/man1/kft{,-trace}.1 include/kft.h lib/pkgconfig/kft.pc
	equal "$(readlink lib/libkft.so)" libkft.so.0
	in_checkout uninstall PREFIX=/usr DESTDIR="$BATS_TEST_TMPDIR/a stage"
	equal "$(find . ! -type d)" ''
}

@test "the library exports the header's functions and no others, each with its version" {
	needs g++
	diff <(grep -oE '\bkft_[a-z_]+\(' "$STAGE/include/kft.h" |
		sed '/^kft_loss_handler/d; s/^kft_table($/kft_table@@KFT_3/
			s/^\(kft_filter\|kft_frame_inlined\)($/\1@@KFT_2/; s/($/@@KFT_1/' | sort -u) \
		<(nm -D --defined-only "$STAGE/lib/libkft.so" | awk '$2 != "A" { print $3 }' | sort)
	g++ -fsyntax-only -Wall -Werror -x c++ "$STAGE/include/kft.h"
	run -1 grep -E 'libtracefs|libbpf' <(ldd "$STAGE/lib/libkft.so")
	local version
	version=$(pkg-config --modversion kft)
	grep -qx "version = \"$version\"" "$ROOT/python/pyproject.toml"
	grep -q "^kft ($version)" "$ROOT/packaging/debian/changelog"
}

@test "the examples in C and Python print the same, and tell an exec from a rename" {
	needs pip
	compile "$ROOT/examples/callers.c" callers
	./callers "$ROOT/tests/recordings/v1-calls.dat" >out
	/usr/bin/python3 "$ROOT/examples/callers.py" "$ROOT/tests/recordings/v1-calls.dat" | diff out -
	matches "$(cut -d ' ' -f 2- out | xargs)" \
		'runs [^ ]*callers .*is named renamed .*kft:syscall took [0-9]+ ns from getsid .*runs [^ ]*callers-right'
}

@test "each accessor gives what the JSON of kft report has" {
	compile "$ROOT/tests/library/dump.c" dump
	for file in "$ROOT"/tests/recordings/{v1.dat,v1.stream,v1-calls.dat} "$ROOT/tests/native/inlined.dat"; do
		./dump "$file" >got
		kft report --json "$file" | jq -r '
			"\(.ts) \(.cpu) \(.tid) \(.pid) \(.comm) \(.event)",
			(.fields | to_entries[] | " \(.key) " + (.value | if type == "number" then "number \(.)"
				elif type != "string" then "other" elif test("^0x[0-9a-f]+$") then "address \(.)"
				else "text \(.)" end)),
			(.fields.args.argv[0]? | strings | " first word \(.)"),
			((.kstack, .ustack)[]? | (.inlined[]? | "  inlined \(.func)"),
				"  \(.addr) \(.func // "-") \(.file // .module // "-")"),
			(.kstack_end, .ustack_end | select(. and . != "whole") | "  cut")' | diff - got
	done
}

@test "the Python module lists a frame's inlined calls" {
	needs pip
	run -0 /usr/bin/python3 - "$ROOT/tests/native/inlined.dat" <<-'END'
		import kft, sys
		frame = next(kft.open(sys.argv[1])).user_stack.frames[1]
		print(*(f"{call.function}:{call.call_line}" for call in frame.inlined), frame.function)
	END
	equal "$output" 'mark:20 parse:30 handle:36 serve'
}

@test "a missing file and a cut one are errors in both languages, after all that is intact" {
	needs pip
	compile "$ROOT/examples/callers.c" callers
	head -c -30 "$ROOT/tests/recordings/v1.stream" >short
	# shellcheck disable=SC2317 # `run` calls it
	in_python() { /usr/bin/python3 "$ROOT/examples/callers.py" "$@"; }
	for program in ./callers in_python; do
		run -1 "$program" nothing
		equal "$output" 'cannot read nothing: No such file or directory'
		run -1 "$program" short
		matches "$output" 'sys_enter_getsid'
		matches "$output" 'short is incomplete'
	done
}

@test "a closed recording refuses to go on, and Python's events outlive it" {
	needs pip
	run -0 /usr/bin/python3 -c '
import kft
with kft.open("v1.dat") as recording:
    events = list(recording)
    print(len(events), recording.lost)
print([frame.function for frame in next(e for e in events if e.kernel_stack.frames).kernel_stack.frames])
try:
    next(recording)
except ValueError as error:
    print(error)'
	equal "$output" "$(wc -l <"$ROOT/tests/recordings/v1.dat.json") 0
['do_syscall_64', 'entry_SYSCALL_64_after_hwframe']
the recording is closed"
}

@test "fields, nested values and odd text are those of the event's JSON" {
	needs pip
	odd-recording fields >fields.stream
	odd-recording names >names.stream
	run -0 /usr/bin/python3 "$ROOT/tests/library/fields.py" ./*.stream "$ROOT"/tests/recordings/*.{dat,stream}
	# jq counts the same values in the report.
	equal "$output" "$(for file in ./*.stream "$ROOT"/tests/recordings/*.{dat,stream}; do
		kft report --json --show-task-events --show-mmap-events "$file" 2>err
	done | jq -s 'map(.fields | paths | select(.[0] | contains(".") | not)) | length')"
}

@test "Python's keywords are the filters of kft report" {
	needs pip
	# same FILE KEYWORDS OPTION...
	same() {
		local file=$ROOT/tests/recordings/$1
		/usr/bin/python3 -c "import kft
for event in kft.open('$file', $2): print(event.time, event.name)" >got
		kft report --json "${@:3}" "$file" | jq -r '"\(.ts) \(.event)"' | diff - got
		(($(wc -l <got) > 0 && $(wc -l <got) < $(wc -l <"$file.json")))
	}
	same v1-calls.dat 'comm="renamed", errors=False, pid=None' --comm renamed
	same v1-why.stream 'depth=1, slower_than="1ns"' --depth 1 --slower-than 1ns
	same v1.dat 'event=["syscalls:*", "syscalls:sys_enter_getsid"]' -e 'syscalls:*' -e syscalls:sys_enter_getsid
}

@test "a wrong filter is an error, and so is one that matches nothing, before any event" {
	needs pip
	# refuses KEYWORDS REGEX
	refuses() {
		run -1 /usr/bin/python3 -c "import kft; print(next(kft.open('v1.dat', $1)))"
		matches "$output" "kft.Error: $2"
	}
	refuses 'com="cat"' "unknown filter 'com'.did you mean 'comm'"
	refuses 'comm=True' '--comm needs a value'
	refuses 'errors="yes"' '--errors takes no value'
	refuses 'depth="deep"' "--depth: .*'deep'"
	refuses 'comm="a\0b"' '.* has a NUL'
	compile "$ROOT/examples/callers.c" callers
	run -1 kft report --comm nobody v1.dat
	local wanted=${output#kft: }
	run -1 ./callers v1.dat nobody
	equal "$output" "${wanted//hint: /}"
}

@test "a table comes in batches that outlive it, with only the columns that are asked for" {
	compile "$ROOT/tests/library/columns.c" columns
	odd-recording crowd 100000 2 3 >many
	run -0 ./columns many turn work n host
	matches "$output" '^work u 100000 0.n l 100000 0.host u 100000 100000.[34] batches$'
	odd-recording calls >lossy
	run -1 ./columns lossy calls
	matches "$output" 'lossy is incomplete: 15 events were lost'
	head -c -30 "$ROOT/tests/recordings/v1.stream" >short
	run -1 ./columns short events
	matches "$output" 'after 1 batches: short is incomplete: it ends at byte'
}

@test "without the Python package, kft sql says how to install it" {
	run -1 env PATH="$PWD" "$STAGE/bin/kft" sql 'FROM calls'
	matches "$output" "kft-sql.* is not on PATH.hint: .*pip install './python.sql.'"
	[[ ! $("$ROOT/tests/lacks" pip) ]] && ! /usr/bin/python3 -c 'import duckdb' 2>err || return 0
	run -1 env PATH="$PYTHONPATH/bin" "$STAGE/bin/kft" sql 'FROM calls'
	matches "$output" "No module named 'duckdb'.hint: .*pip install duckdb pyarrow"
}

@test "whichever allocation fails, libkft gives an error, and kft_close frees everything" {
	compile "$ROOT/tests/library/starve.c" starve
	head -c -30 "$ROOT/tests/recordings/v1.stream" >short
	cp "$ROOT"/tests/recordings/{v1-calls.dat,v1-why.stream} .
	for words in v1.dat 'v1-calls.dat comm renamed' 'v1-why.stream depth 3' 'v1.dat comm nobody' short; do
		# shellcheck disable=SC2086 # these are several words
		run -0 ./starve $words
		((output > 100))
	done
	odd-recording fields >odd
	for words in v1.dat:calls odd:fields; do
		TABLE=${words#*:} run -0 ./starve "${words%:*}"
		((output > 100))
	done
}
