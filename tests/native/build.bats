#!/usr/bin/env bats
# What `make` says of the libraries that it finds, which are made up here.
load ../helpers

setup() {
	local name
	cd "$BATS_TEST_TMPDIR" || return
	for name in libtracefs libtraceevent libelf libdw libzstd zlib libbpf ncursesw; do offer "$name" 99; done
	printf '#!/bin/sh\necho 99\n' >clang
	chmod +x clang
	mkdir linux
	echo 'enum { BPF_TRACE_KPROBE_MULTI };' >linux/bpf.h
}

# offer MODULE VERSION
offer() {
	printf '%s\n' "Name: $1" 'Description: none' "Version: $2" "Libs: -lno-$1" >"$1.pc"
}

build() {
	env -u MAKEFLAGS -u WITH -u WITHOUT -u PKG_CONFIG_PATH PKG_CONFIG_LIBDIR="$PWD" \
		make -s -C "$ROOT" B="$PWD/build" PROGRAM="$PWD/kft" CLANG="$PWD/clang" \
		PKG_CONFIG=pkg-config CPPFLAGS="-I$PWD" "$@"
}

bpf_objects() {
	# shellcheck disable=SC2016 # make expands it
	build --eval 'objects:; @echo $(LIB_OBJECTS)' objects | grep -oE '(without_bpf|bpf_object)\.o'
}

@test "make names the package of each library that is missing or old, and compiles nothing" {
	run -0 build libraries
	equal "$output" ''
	rm libdw.pc
	offer libelf 0.99
	run -2 build -k
	matches "$output" 'libelf 0.183 or later is needed, and this is 0.99: install libelf-dev .* elfutils-libelf-devel \(Fedora'
	matches "$output" 'libdw 0.183 or later was not found: install libdw-dev .* elfutils-devel \(Fedora'
	equal "$(find . -name '*.o')" ''
	run -0 build clean
}

@test "make goes on without libbpf or clang, unless WITH insists" {
	offer libbpf 0.5.0
	run -0 build libraries CLANG=no-clang
	matches "$output" '^Building kft without bpf, .*libbpf 1.0 .* this is 0.5.0: .*clang 13 or later was not found'
	equal "$(bpf_objects)" without_bpf.o
	run -2 build libraries WITH=bpf
	matches "$output" 'cannot be built WITH=bpf:.*libbpf-devel'
	run -0 build libraries WITHOUT=bpf
	equal "$output" ''
	offer libbpf 1.0.0
	equal "$(bpf_objects)" bpf_object.o
	run -2 build libraries WITHOUT=bfp
	matches "$output" "no optional feature 'bfp'"
}

@test "make goes on without ncurses, and says what is left out" {
	rm ncursesw.pc
	run -0 build libraries
	matches "$output" "^Building kft without ncurses, so there is no 'kft report browse'.*libncurses-dev"
}

@test "make static names the archives that are missing" {
	run -2 build archives
	matches "$output" 'cannot be linked without .*libno-libdw\.a'
}

@test "the manual has each minimum version and package" {
	local feature name minimum debian fedora
	while read -r feature name minimum debian fedora; do
		grep -F "| $name | ${minimum/#-/any} | \`$debian\` | \`$fedora\` |" "$ROOT/Documentation/building.md" ||
			{ echo "no row for $name ($feature)" && false; }
	done < <(grep -v '^#' "$ROOT/packaging/libraries.txt")
}
