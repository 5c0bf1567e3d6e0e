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
	kft probe run --json -x /lib/x86_64-linux-gnu/libc.so.6 'every=sched_getaffinity size=$arg2:u64' \
		'new=sched_getaffinity@GLIBC_2.3.4%return r=$retval:s32' \
		'old=sched_getaffinity@GLIBC_2.3.3' -- triples 3 >out
	equal "$(values probe_libc:every size)" '[128,128,128]'
	equal "$(values probe_libc:new r)" '[0,0,0]'
	equal "$(query length)" 6
}

@test "a return probe is refused in a program that has Go's sections" {
	echo go >section
	objcopy --add-section .gopclntab=section "$(command -v triples)" gopher
	run -1 kft probe add -n -x ./gopher 'triple%return'
	matches "$output" 'would crash this Go program'
	run -0 kft probe add -n -x ./gopher triple
}
