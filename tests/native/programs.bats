#!/usr/bin/env bats
# USDT markers and Go's function table, against binutils and Go's own tools.
load ../helpers
load ../needs

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	if command -v go >/dev/null; then gofmt=$(go env GOROOT)/bin/gofmt; fi
}

# damage FILE SECTION SPAN COMMAND...: runs the command on copies, named broken, with bytes changed in
# the first SPAN bytes of the section. It must succeed or fail, and never crash.
damage() {
	local start round at status
	start=$((0x$(objdump -h "$1" | awk -v name="$2" '$2 == name { print $6 }')))
	RANDOM=1
	for ((round = 0; round < 30; round++)); do
		cp "$1" broken
		at=$((start + RANDOM % $3))
		printf '%b' "\\x$(printf %x $((RANDOM % 256)))\\xff" |
			dd of=broken bs=1 seek="$at" conv=notrunc status=none
		status=0
		timeout 10 "${@:4}" &>>said || status=$?
		matches "byte $at: $status" ': [01]$'
	done
}

@test "probe funcs lists the markers that readelf does, and they complete" {
	needs sdt.h /usr/bin/python3
	local program
	for program in /usr/bin/python3 "$(command -v markers)"; do
		diff <(readelf -n "$program" | awk '/Provider:/ { p = $2 } /Name:/ { print "usdt:" p ":" $2 }' | sort -u) \
			<(kft probe funcs --json -x "$program" 'usdt:*' | jq -r .marker | sort)
	done
	equal "$(kft probe funcs --csv -x markers usdt:kft:values | tail -1)" \
		'usdt:kft:values,1,true,s32 u8 u64 s32 s64'
	equal "$(kft __complete ftrace -x markers --probe usdt:kft:g | tail -n +2)" usdt:kft:guarded
	run -1 kft probe funcs -x triples 'usdt:*'
	matches "$output" 'it has none'
}

@test "a damaged note of a marker gets an error" {
	needs sdt.h
	damage "$(command -v markers)" .note.stapsdt 120 kft probe funcs -x ./broken 'usdt:*'
	grep -q 'USDT markers in .* are corrupt' said
}

@test "a stripped Go program has the functions that Go's addr2line finds" {
	needs go
	strip -o stripped "$gofmt"
	local name offset
	for name in main.main 'go/printer.(*printer).print' runtime.goexit; do
		read -r offset _ < <(match-binary ./stripped "$name")
		equal "$(printf '%x\n' $((offset + 0x400000)) | go tool addr2line stripped | head -1)" "$name"
	done
	damage stripped .gopclntab 72 go-returns ./broken
}

@test "the return instructions of a Go program are those that objdump finds" {
	needs go
	go-returns "$gofmt" 2>undecoded | sort -u >found
	objdump -d --no-show-raw-insn -j .text "$gofmt" | awk '$2 ~ /^retq?$/ { print $1 }' | tr -d : |
		sort >wanted
	equal "$(<undecoded)" ''
	[[ -s wanted ]]
	diff wanted found
}
