#!/usr/bin/env bats
# Where user probes would go, against binutils.
# shellcheck disable=SC2016,SC2154 # the loader expands $ORIGIN; `run` sets $stderr
load ../helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	cat >library.c <<-'END'
		static int hidden(void) { return 1; }
		int exported(void) { return hidden(); }
		__attribute__((symver("twice@V1"))) int old(void) { return 1; }
		__attribute__((symver("twice@@V2"))) int new(void) { return 2; }
		static int chosen_fast(void) { return 3; }
		static void *choose(void) { return chosen_fast; }
		int chosen(void) __attribute__((ifunc("choose")));
	END
	cat >main.c <<-'END'
		int exported(void), counter;
		static int twin(void) { return 1; }
		int copy(void) __asm__("work.isra.0"), cold(void) __asm__("work.cold");
		int copy(void) { return 1; }
		int cold(void) { return 2; }
		int _ZN3box6methodEv(void) { return 3; }
		int main(void) { return twin() + exported(); }
	END
	echo 'static int twin(void) { return 2; } int other(void) { return twin(); }' >other.c
	echo 'V1 { global: exported; twice; chosen; local: *; }; V2 { twice; } V1;' >versions
	mkdir lib
	cc -shared -fPIC -Wl,--version-script=versions -o lib/libown.so library.c
	cc -pie -fPIE -o movable main.c other.c -Llib -lown -Wl,-rpath,'$ORIGIN/lib'
	cc -no-pie -o fixed main.c other.c -Llib -lown
	strip -o stripped.so lib/libown.so
	echo '.type start, @function; start: ret' | cc -m32 -nostdlib -static -Wl,-e0 -x assembler -o narrow -
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# offsets_of FILE REGEX: where objdump finds the functions whose names match.
offsets_of() {
	objdump -dF "$1" | sed -nE "s/^[0-9a-f]+ <($2)> \(File Offset: (0x[0-9a-f]+)\):/\2/p" | sort
}

# chooses FILE NAME OFFSETS
chooses() {
	run -0 --separate-stderr match-binary "$1" "$2"
	[[ $3 ]]
	equal "$(cut -d' ' -f1 <<<"$output" | sort)" "$3"
}

# fails REGEX FILE [NAME]
fails() {
	run -1 match-binary "${@:2}"
	matches "$output" "$1"
}

@test "offsets are objdump's in movable, fixed and 32-bit programs and in libraries" {
	chooses ./movable main "$(offsets_of movable main)"
	chooses ./fixed main "$(offsets_of fixed main)"
	chooses ./narrow start "$(offsets_of narrow start)"
	chooses lib/libown.so hidden "$(offsets_of lib/libown.so hidden)"
	chooses lib/libown.so exported "$(offsets_of lib/libown.so exported)"
	chooses stripped.so exported "$(offsets_of lib/libown.so exported)"
	equal "$stderr" ''
	PATH=$PWD:$PATH chooses fixed main "$(offsets_of fixed main)"
}

@test "the C library's functions and versions are those that readelf lists" {
	local libc=bare-libc.so
	# Without these sections, no installed debug file adds its own functions.
	objcopy -R .note.gnu.build-id -R .gnu_debuglink "$(cc -print-file-name=libc.so.6)" "$libc"
	diff <(match-binary "$libc" | cut -d' ' -f2 | sort) \
		<(readelf -W --dyn-syms "$libc" | awk '$4 ~ /FUNC/ && $7 != "UND" { print $8 }' | sort)
}

@test "a name takes every version, twin and copy, and says so" {
	local file
	for file in lib/libown.so stripped.so; do
		chooses "$file" twice "$(offsets_of lib/libown.so 'old|new|twice@.*')"
		matches "$stderr" 'twice@@V2, twice@V1'
		chooses "$file" twice@V1 "$(offsets_of stripped.so twice@V1)"
		chooses "$file" twice@V2 "$(offsets_of stripped.so twice@@V2)"
	done
	chooses ./fixed twin "$(offsets_of fixed twin)"
	matches "$stderr" "2 functions are named 'twin'"
	chooses ./fixed work "$(offsets_of fixed work.isra.0)"
	matches "$stderr" 'is work.isra.0 in'
}

@test "a stripped program's functions come from its own debug file, and from no other" {
	local id
	for id in sha1 none; do
		cc -g -Wl,--build-id=$id -o full main.c other.c -Llib -lown
		objcopy --only-keep-debug full split.debug
		objcopy --strip-all --add-gnu-debuglink=split.debug full split
		chooses ./split twin "$(offsets_of full twin)"
		fails 'is a variable' ./split counter
		objcopy --only-keep-debug fixed split.debug
		fails 'is stripped' ./split twin
	done
}

@test "a demangled name takes every overload, and no cold part" {
	c++ -o overloads -x c++ - <<-'END'
		namespace space {
		int area(int n) { return n; }
		int area(long n) { return 2; }
		template <class T> struct box { ~box() {} };
		}
		int cold() __asm__("_ZN5space4areaEi.cold"), rust() __asm__("_ZN5crate3run17h0123456789abcdefE");
		int cold() { return 3; }
		int rust() { return 4; }
		int main() { space::box<int> box; }
	END
	chooses ./overloads space::area "$(offsets_of overloads '_ZN5space4areaE[il]')"
	matches "$stderr" 'is 2 functions.*: space::area\(int\); space::area\(long\)$'
	chooses ./overloads 'space::box<int>::~box' "$(offsets_of overloads '_ZN5space3boxIiED[12]Ev')"
	chooses ./overloads crate::run "$(offsets_of overloads '_ZN5crate3run.*E')"
	fails "did you mean 'space::area'" ./overloads space::aera
	chooses ./overloads 'space::area( long )' "$(offsets_of overloads _ZN5space4areaEl)"
	chooses ./overloads 'space::box::~box' "$(offsets_of overloads '_ZN5space3boxIiED[12]Ev')"
	chooses ./overloads crate::run::h0123456789abcdef "$(offsets_of overloads '_ZN5crate3run.*E')"
	fails 'overloads are: space::area\(int\), space::area\(long\)' ./overloads 'space::area(char)'
	equal "$(kft probe funcs -x ./overloads 'crate::*,space::area' | grep -v cold | xargs)" \
		'crate::run space::area(int) space::area(long)'
	equal "$(kft probe funcs --json -x ./overloads 'crate::*')" \
		'{"func":"_ZN5crate3run17h0123456789abcdefE","name":"crate::run","signature":"crate::run::h0123456789abcdef"}'
	equal "$(kft __complete ftrace -x ./overloads -T main,space::a | tail -n +2)" main,space::area
}

@test "a name that cannot be probed gets its cause" {
	fails "comes from a library.*-x $(realpath lib/libown.so)" ./movable exported
	fails 'comes from a library.*libown.so, libc' ./fixed exported
	fails '-x /.*/libc.so.6' ./fixed __libc_start_main
	fails 'IFUNC.*chosen_fast' lib/libown.so chosen
	fails 'IFUNC.*calls it' stripped.so chosen
	fails 'is stripped' stripped.so hidden
	fails 'is a variable' ./fixed counter
	fails 'it has: .*twice@V1' stripped.so twice@V3
	fails 'qualified name: box::method' ./fixed method
	fails "did you mean 'main'" ./fixed mian
}

@test "a file that cannot be probed gets its cause" {
	printf '#!/bin/sh -e\r\n' >script
	: >empty
	mkfifo pipe
	cc -c other.c
	objcopy --only-keep-debug fixed fixed.debug
	cp fixed foreign
	printf '\x15' | dd of=foreign bs=1 seek=18 conv=notrunc status=none
	fails 'is a script.*/bin/sh -e$' ./script
	fails 'not an ELF' empty
	fails 'not an ELF' main.c
	fails 'not a regular file' pipe
	fails 'not a regular file' lib
	fails 'No such file.*PATH' missing
	fails 'neither a program nor' other.o
	fails 'holds no code' fixed.debug
	fails 'another architecture' foreign
}

@test "a truncated file is refused, and a corrupt one never crashes" {
	local size cut round status
	size=$(stat -c %s lib/libown.so)
	for cut in 4 40 100 5000 $((size - 1)); do
		head -c "$cut" lib/libown.so >broken
		fails 'truncated or corrupt' broken
	done
	RANDOM=1
	for ((round = 0; round < 100; round++)); do
		cp lib/libown.so broken
		# The headers and tables are at the two ends.
		cut=$(((size - 3000 + RANDOM % 4500) % size))
		printf '\xff\xff\xff' | dd of=broken bs=1 seek="$cut" conv=notrunc status=none
		status=0
		timeout 10 match-binary broken twice &>/dev/null || status=$?
		matches "byte $cut: $status" ': [01]$'
	done
}

@test "a hint names a cause only where the file shows it" {
	echo 'static int gone(int n) { return n + 1; } int main(int n, char **v) { return gone(n); }' >small.c
	cc -O2 -g -o small small.c
	run -1 match-binary ./small gone
	matches "$output" 'inlined it everywhere'
	run -1 match-binary ./small never_written
	[[ $output != *inlined* ]]
	cc -c small.c
	run -1 match-binary ./small.o main
	[[ $output == *'neither a program'* && $output != *module* ]]
}
