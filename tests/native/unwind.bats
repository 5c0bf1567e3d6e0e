#!/usr/bin/env bats
# The unwinder of user stacks, on programs whose call chains are known.
# shellcheck disable=SC2016 # the program's shell expands $MAP
load ../helpers
load ../needs

# The C library's own functions have names only where its debugging information is installed.
START='main [^ ]+ __libc_start_main _start whole'
CHAIN="^inner middle outer $START\$"

build() {
	cc -O2 -fomit-frame-pointer -fno-optimize-sibling-calls -fno-reorder-blocks-and-partition \
		-D_GNU_SOURCE -w "$@"
}

setup_file() {
	[[ $(uname -m) == x86_64 ]] || return 0
	cd "$BATS_FILE_TMPDIR" || return
	cat >common.h <<-'END'
		#define TRAP() __asm__ volatile("int3; nop" ::: "memory")
		#define KEPT __attribute__((noipa))
	END
	cat >chain.c <<-'END'
		#include "common.h"
		KEPT __attribute__((noreturn)) void inner(void) { TRAP(); __builtin_exit(0); }
		KEPT void middle(int n) { volatile char a[n] __attribute__((aligned(64))); a[0] = 1; inner(); }
		KEPT void outer(void) { middle(99); }
		int main(void) { outer(); }
	END
	cat >library.c <<-'END'
		#include "common.h"
		KEPT void NAME(void) { TRAP(); }
		void entry(void) { NAME(); }
	END
	cat >scenes.c <<-'END'
		#include <dlfcn.h>
		#include <pthread.h>
		#include <signal.h>
		#include <stdio.h>
		#include <string.h>
		#include <sys/mman.h>
		#include <time.h>
		#include <unistd.h>
		#include "common.h"
		KEPT void *stop(void *unused) { TRAP(); return 0; }
		KEPT void handler(int signal) { TRAP(); _exit(0); }
		KEPT void crash(volatile int *p) { *p = 0; }
		KEPT void deep(int n) { n ? deep(n - 1) : (void)stop(0); }
		KEPT void calls(void) { struct timespec t; TRAP(); clock_getres(CLOCK_MONOTONIC, &t); fsync(-1); TRAP(); }
		KEPT void *idle(void *unused) { pause(); }
		KEPT void spawn(void) { pthread_t t; TRAP(); pthread_create(&t, 0, idle, 0); TRAP(); }
		KEPT void load(char *path) { void *l = dlopen(path, RTLD_NOW); ((void (*)())dlsym(l, "entry"))(); dlclose(l); }
		KEPT void jit(char *spoil) {
			/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
			void (*code)(void *) = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			char path[99];
			memcpy(code, "\x55\x48\x89\xe5\xff\xd7\x5d\xc3", 8);
			sprintf(path, "/tmp/perf-%d.map", getpid());
			FILE *map = fopen(path, "w");
			char *lines[] = {"%lx 5 short\n", "%lx 6 first\r\n\n", "%lx 8 sec", "ond one\n"};
			for (int i = 0; i < 4; i++) { fprintf(map, lines[i], code); fflush(map); code(stop); if (spoil) break; }
			if (spoil) { fprintf(map, lines[1], code); fflush(map); setenv("MAP", path, 1); system(spoil); code(stop); }
			unlink(path);
		}
		int main(int argc, char **argv) {
			pthread_t t;
			if (!strcmp(argv[1], "thread")) pthread_create(&t, 0, stop, 0), pthread_join(t, 0);
			if (!strcmp(argv[1], "signal")) signal(SIGSEGV, handler), crash(0);
			if (!strcmp(argv[1], "deep")) deep(atoi(argv[2]));
			if (!strcmp(argv[1], "calls")) calls();
			if (!strcmp(argv[1], "spawn")) spawn();
			if (!strcmp(argv[1], "load")) load(argv[2]), load(argv[3]);
			if (!strcmp(argv[1], "jit")) jit(argv[2]);
			if (!strcmp(argv[1], "exec")) stop(0), execv(argv[2], argv + 2);
			return 0;
		}
	END
	cat >nested.c <<-'END'
		#include "common.h"
		#define INLINED static inline __attribute__((always_inline))
		volatile int sink;
		INLINED int square(int n) { sink = n; return n * sink; }
		INLINED int sum(int n) { int total = 0; for (int i = 0; i < n; i++) { int part = square(i); total += part; } return total; }
		__attribute__((noinline)) int leaf(int n) { return square(n) + sum(n); }
		INLINED int both(int n) { return sum(n) + leaf(n); }
		int main(void) { TRAP(); sink = both(sink + 3); TRAP(); return 0; }
	END
	build -g -o chain chain.c
	build -no-pie -Dinner=one -Dmiddle=two -Douter=three -o other chain.c
	build -o scenes scenes.c
	[[ $("$ROOT/tests/lacks" 32-bit-libc) ]] || build -m32 -o scenes32 scenes.c
}

setup() {
	[[ $(uname -m) == x86_64 ]] || skip 'these programs are for x86'
	cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/* .
}

# unwinds REGEX ARG...
unwinds() {
	run -0 timeout "$PATIENCE" unwind-child "${@:2}"
	matches "$output" "$1"
}

# The inlined calls of main's frame at each of its instructions are those that addr2line gives.
inlined_calls_agree() {
	local address rest
	unwinds '\[square\]@nested.c:5 \[sum\]@nested.c:7 \[both\]@nested.c:8 main@' -Ilps ./app
	matches "$output" '\[square\]@nested.c:6 [^ ]*leaf@[^ ]* \[both\]@nested.c:8 main@'
	sort -u <<<"$output" | grep -E '^[^ ]+ (\[[^ ]+ )*main[@ ]' >stacks
	while read -r address rest; do
		equal "$(sed -E 's/(^| )main[@ ].*//; s/@nested.c//g' <<<"$rest")" \
			"$(addr2line -fis -e "${1:-app}" "$address" | cut -d ' ' -f 1 | paste - - |
				awk -F '[\t:]' 'name { printf "[%s]:%d\n", name, $3 } { name = $1 }' | xargs)"
	done <stacks
}

@test "movable, fixed, static and 32-bit programs unwind to _start" {
	needs 32-bit-libc static-libc
	local flags
	for flags in -pie -no-pie -static -m32 '-g -fno-asynchronous-unwind-tables' -Wl,--build-id=none; do
		# shellcheck disable=SC2086 # several flags
		build $flags -o app chain.c
		unwinds "$CHAIN" ./app
		unwinds "$CHAIN" -i ./app
	done
}

@test "threads, signal frames and stacks that are too deep" {
	needs 32-bit-libc
	local app
	for app in ./scenes ./scenes32; do
		unwinds '^stop [^ ]+ [^ ]+ whole$' "$app" thread
		unwinds "^handler [^ ]+ crash $START\$" "$app" signal
		unwinds "^stop (deep ){101}$START\$" "$app" deep 100
		unwinds '^stop (deep ){255}cut$' "$app" deep 300
	done
}

@test "every instruction unwinds: PLT stubs, the loader, the vDSO and clone" {
	needs 32-bit-libc static-libc
	build -static -o static scenes.c 2>/dev/null
	local app
	for app in ./static ./scenes; do
		unwinds $'\n''fsync calls main' -s "$app" calls
		matches "$output" '(\[vdso\]\+0x[0-9a-f]+|clock_getres) [_a-z]*clock_getres calls'
		equal "$(grep -Ev "(^| )calls $START\$" <<<"$output")" ''
	done
	matches "$output" $'\n''scenes\+0x[0-9a-f]+ calls'
	unwinds '__kernel_vsyscall fsync calls main .* _start whole' -s ./scenes32 calls
	LD_BIND_NOW=1 unwinds 'pthread_create spawn' -s ./scenes spawn
	equal "$(grep spawn <<<"$output" | grep -Ev "(^| )spawn $START\$")" ''
}

@test "a library or a program that replaces another has its own names" {
	build -shared -fPIC -DNAME=first -o a.so library.c
	build -shared -fPIC -DNAME=second -o b.so library.c
	unwinds "^first entry load $START.second entry load $START\$" ./scenes load ./a.so ./b.so
	build -no-pie -o fixed scenes.c
	unwinds "^stop $START.one two three $START\$" ./fixed exec ./other
}

@test "a stack from before main ends at the loader's entry, and is whole" {
	needs 32-bit-libc
	local flags
	for flags in -m64 -m32; do
		build $flags -shared -fPIC -DNAME=early -Wl,-init=entry -o early.so library.c
		build $flags -o app chain.c -Wl,--no-as-needed ./early.so
		unwinds $'^early entry [^\n]* whole\n' ./app
	done
}

@test "C++ and Rust names lose their parameters and hashes" {
	c++ -O1 -x c++ -o app - <<-'END'
		#include "common.h"
		KEPT void newer() __asm__("_RNvNtCs1234_5crate6module5newer");
		KEPT void older() __asm__("_ZN5crate5older17h0123456789abcdefE");
		void newer() { TRAP(); }
		void older() { newer(); }
		namespace space { template <class T> struct box { KEPT void open(T, char *) { older(); } }; }
		int main() { space::box<int>().open(1, 0); }
	END
	unwinds "^crate::module::newer crate::older space::box<int>::open $START\$" ./app
}

@test "names and lines come from the right debug file or from none" {
	local placed='^inner@chain.c:2 middle@chain.c:3 outer@chain.c:4 main@chain.c:5 ' id
	local bare='^(app\+0x[0-9a-f]+ ){4}.* whole$'
	for id in sha1 none; do
		build -g -Wl,--build-id=$id -o app chain.c
		unwinds "$placed" -l ./app
		objcopy --only-keep-debug --compress-debug-sections app app.debug
		objcopy --strip-all --add-gnu-debuglink=app.debug app
		unwinds "$placed" -l ./app
		objcopy --only-keep-debug other app.debug
		unwinds "$bare" -l ./app
		rm app.debug && mkfifo app.debug
		unwinds "$bare" -l ./app
		rm app.debug
	done
	unwinds ' __libc_start_call_main@libc_start_call_main.h:[0-9]+ ' -l ./chain
	strip -N middle chain
	unwinds '^inner chain\+0x[0-9a-f]+ outer ' ./chain
}

@test "inlined calls are those of addr2line, from each compiler and from a debug file" {
	needs 32-bit-libc clang g++
	local compiler
	for compiler in 'gcc -gdwarf-4' 'gcc -m32' 'clang -gdwarf-4' gcc; do
		$compiler -O2 -g -no-pie -w -o app nested.c
		inlined_calls_agree
	done
	cp app whole
	objcopy --only-keep-debug --compress-debug-sections app app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug app
	inlined_calls_agree whole
	unwinds '\[square\] \[sum\] \[both\] main ' -Is ./app
	# Debian 12's addr2line misreads clang's DWARF 5, and misnames C++'s static functions.
	for compiler in clang g++; do
		$compiler -O2 -g -w -o app nested.c
		unwinds '\[square\] \[sum\] leaf \[both\] main ' -Is ./app
	done
}

@test "a file that a split unit names is never opened" {
	build -g -gsplit-dwarf -o app chain.c
	local file
	for file in *.dwo; do rm "$file" && mkfifo "$file"; done
	unwinds '^inner@chain.c:2 ' -Il ./app
}

@test "generated code is named from a map that grows, if it can be trusted" {
	local unknown="stop [^ ]*\\+0x6 jit $START" spoil
	unwinds "^$unknown.(stop first jit $START.){2}stop second one jit $START\$" ./scenes jit
	unwinds "^$unknown.stop first jit" ./scenes jit true
	for spoil in 'rm $MAP; mkfifo $MAP' 'mv $MAP map; ln -s $PWD/map $MAP' 'touch -d yesterday $MAP'; do
		unwinds "^$unknown.$unknown\$" ./scenes jit "$spoil"
	done
	((EUID)) || unwinds "^$unknown.$unknown\$" ./scenes jit 'chown 1 $MAP'
}

@test "a process in other namespaces has its own files and its own map" {
	unshare -rm true || skip 'namespaces are not allowed here'
	mkdir dir && cp other dir/app
	unwinds "$CHAIN" unshare -rm sh -c 'mount --bind chain dir/app && exec dir/app'
	unwinds 'stop second one jit' unshare -rm sh -c 'mount -t tmpfs none /tmp && exec ./scenes jit'
}

@test "a file that is deleted, replaced or truncated never gives a wrong name" {
	local by lost='^app\+0x[0-9a-f]+ cut$'
	for by in -n0 -i; do
		cp chain app && unwinds "$CHAIN" "$by" -a 'rm app' ./app
		cp chain app && unwinds "$CHAIN" "$by" -a 'cp other new; mv new app' ./app
		cp chain app && unwinds "$lost" "$by" -a 'cat other >app' ./app
		cp chain app && unwinds "$lost" "$by" -a ': >app' ./app
	done
	# Only root may open /proc/PID/map_files.
	cp chain app
	((EUID)) || unwinds "$CHAIN" -b 'cp other new; mv new app' ./app
}

@test "a smashed stack or a corrupt file never crashes or loops" {
	needs 32-bit-libc
	local size round at
	unwinds 'whole' -r 20000 ./scenes signal
	unwinds 'whole' -r 20000 ./scenes32 signal
	unwinds 'whole' -r 5000 ./scenes jit
	size=$(stat -c %s chain)
	RANDOM=1
	for ((round = 0; round < ${ROUNDS:-30}; round++)); do
		cp chain app && cp chain broken
		# The tables are at the start, after the code and at the end.
		for at in $((RANDOM % 1500)) $((8192 + RANDOM % 400)) $((size - 1 - RANDOM % 6000)){,,}; do
			printf '%b' "\\x$(printf %x $((RANDOM % 256)))" |
				dd of=broken bs=1 seek="$at" conv=notrunc status=none
		done
		unwinds '(whole|cut)$' -Il -a 'cat broken >app' ./app
	done
}
