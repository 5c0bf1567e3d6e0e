#!/usr/bin/env bats
# User probes, against the calls that the workload is known to make.
# shellcheck disable=SC2016 # the dollar signs are kft's
# bats file_tags=any-kernel
load ../helpers

# values EVENT FIELD
values() {
	query "map(select(.event == \"$1\") | .fields.$2)"
}

@test "a program's function gives each argument and result" {
	kft probe run --json -x triples 'triple n=$arg1:s32' 'triple%return r=$retval:s32' \
		-- triples 4 >out
	equal "$(values probe_triples:triple n)" '[1,2,3,4]'
	equal "$(values probe_triples:triple__return r)" '[-3,-6,-9,-12]'
}

@test "so does that of a stripped library, which is loaded later" {
	local library
	library=$(dirname "$(command -v triples)")/libtriples.so
	kft probe run --json -x "$library" 'triple n=$arg1:s32' 'triple%return r=$retval:s32' \
		-- triples 3 "$library" >out
	equal "$(values probe_libtriples:triple n)" '[1,2,3]'
	equal "$(values probe_libtriples:triple__return r)" '[-3,-6,-9]'
}

@test "a stripped program's function is probed by its debug file, and by its demangled name" {
	objcopy --redefine-sym triple=_ZN4math6tripleEi "$(command -v triples)" full
	objcopy --only-keep-debug full split.debug
	objcopy --strip-all --add-gnu-debuglink=split.debug full split
	kft probe run --json -x ./split 'math::triple n=$arg1:s32' -- ./split 3 >out
	equal "$(values probe_split:math__triple n)" '[1,2,3]'
	rm split.debug
	run -1 kft probe add -n -x ./split math::triple
	matches "$output" 'is stripped'
}

@test "a symbol of the C library is probed in every version, or in the one that is named" {
	[[ $HOSTTYPE == x86_64 ]] || skip "here, the C library has one version of the symbol"
	kft probe run --json -x "${LIBC:?}" 'every=sched_getaffinity size=$arg2:u64' \
		'new=sched_getaffinity@GLIBC_2.3.4%return r=$retval:s32' \
		'old=sched_getaffinity@GLIBC_2.3.3' -- triples 3 >out
	equal "$(values probe_libc:every size)" '[128,128,128]'
	equal "$(values probe_libc:new r)" '[0,0,0]'
	equal "$(query length)" 6
}

@test "a return probe on a C function is refused in a program that has Go's sections" {
	echo go >section
	objcopy --add-section .gopclntab=section "$(command -v triples)" gopher
	run -1 kft probe add -n -x ./gopher 'triple%return'
	matches "$output" 'would crash this Go program'
	run -0 kft probe add -n -x ./gopher triple
}

# start_container: a shell with its own directory app, which runs its app/link for each line that it
# reads from the FIFO gate. The host has another program at each of those paths. Sets $inside.
start_container() {
	mkdir app
	cp /bin/true app/prog
	cp /bin/true app/link
	mkfifo gate
	spawn unshare -m sh -ec 'mount -t tmpfs none app; cp "$1" app/prog; ln -s "$PWD/app/prog" app/link
		: >began; while :; do : <gate; app/link 3; : >ran; done' - "$(command -v triples)"
	inside=$!
	wait_until test -e began
}

@test "a path through /proc/PID/root is the container's file, and so is its absolute link" {
	start_container
	local root=/proc/$inside/root path
	for path in "$root$PWD/app/link" "/proc/$inside/cwd/app/prog" "$root/..$PWD/app/../app/prog"; do
		kft probe add -n -x "$path" triple | grep -F " $root$PWD/app/prog:0x"
	done
	equal "$(cd "$root$PWD/app" && kft probe funcs -x ./prog triple)" triple
	kft probe run --json -x "$root$PWD/app/link" 'triple n=$arg1:s32' -- \
		nsenter -m -t "$inside" "$PWD/app/prog" 3 >out
	equal "$(values probe_link:triple n)" '[1,2,3]'
}

@test "with -p, a binary is the file that the process knows by that name" {
	start_container
	kft probe run --json -p "$inside" -x "$PWD/app/prog" 'triple n=$arg1:s32' -- \
		sh -c ': >gate; until [ -e ran ]; do sleep 0.1; done' >out 2>err
	equal "$(values probe_prog:triple n)" '[1,2,3]'
	matches "$(<err)" "probing /proc/$inside/root"
	run -1 kft probe run -p "$inside,$$" -x "$PWD/app/prog" triple -- true
	matches "$output" 'not the same file'
}

@test "a name that is too long for an event is shortened, and still selects the probe" {
	local name short
	name=$(printf 'long%.0s' {1..21})
	objcopy --redefine-sym "triple=${name}_a" --redefine-sym "main=${name}_b" \
		"$(command -v triples)" prog
	kft probe add -x ./prog "${name}_a" "${name}_a%return" "${name}_b" >out 2>err
	later 'kft probe del "*" >/dev/null 2>&1 || true'
	short=$(sed -n '1s/added probe_prog:\([^:]*\):.*/\1/p' out)
	[[ -d $T/events/probe_prog/${short}__return ]]
	matches "$(<err)" "named $short,"
	kft record -e "${name}_a" -- ./prog 2
	kft report --json -e "${name}_a" >out
	equal "$(query 'map(.event)')" "[\"probe_prog:$short\",\"probe_prog:$short\"]"
	kft probe del "${name}_a,probe_prog:${name}_a__return,${name}_b"
	[[ ! -d $T/events/probe_prog ]]
}

@test "a return probe is refused where an exception can pass, and works beside it" {
	local function libc=$LIBC
	for function in pick tail_calls by_pointer in_library; do
		run -1 kft probe run -x throws "$function%return" -- throws
		matches "$output" "could crash the program: '$function'.*--unsafe-returns"
	done
	for function in qsort _setjmp; do
		run -1 kft probe run -x "$libc" "$function%return" -- throws
		matches "$output" "could crash the program: '$function'"
	done
	run -1 kft probe add -x throws '_start%return'
	matches "$output" 'has no return address'
	[[ $HOSTTYPE == x86_64 ]] || skip 'kft follows calls only in x86-64 code'
	kft probe run --json -o out -x throws 'never_throws%return r=$retval:s32' 'main%return' -- throws >sum
	equal "$(values probe_throws:never_throws__return r) $(<sum)" "[3,5,7,9] $(throws)"
	kft probe run -o out -x "$libc" 'malloc%return' -- throws >sum
	equal "$(<sum)" "$(throws)"
	run -134 kft probe run --unsafe-returns -x throws 'pick%return' -- throws
}

@test "a user probe names its function and its caller, even where two programs share an address" {
	local places='map(.fields | [.__probe_ip, .__probe_func, .__probe_ret_ip | values] | join("<"))'
	local want='["leaf","leaf<path_0","other","other<caller"]'
	local probes=(-e 'probe_one:leaf,probe_one:leaf__return,probe_two:other,probe_two:other__return')
	cp "$(command -v callers-bare)" one
	objcopy --redefine-sym leaf=other --redefine-sym path_0=caller one two
	kft probe add -x ./one leaf leaf%return
	kft probe add -x ./two other other%return
	later 'kft probe del "*"'
	trace --json "${probes[@]}" -- sh -c './one threads 1 1; ./two threads 1 1'
	equal "$(query "$places")" "$want"
	unshare -pf --mount-proc kft record "${probes[@]}" -- sh -c './one threads 1 1; ./two threads 1 1'
	kft report --json >out
	equal "$(query "$places")" "$want"
	kft report >out
	equal "$(count 'leaf: +\(leaf\)$|other__return: +\(caller <- other\)$')" 2
	kft probe run -x triples triple%return -- triples 1 >out
	matches "$(<out)" '\(main <- triple\)'
}
