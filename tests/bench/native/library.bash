# Counting events through libkft, beside `kft report` printing them.
# shellcheck disable=SC2154 # race sets ms
build=${RECORDINGS%/*}
ln -s "$build/libkft.so" libkft.so.0
cc -O2 -I"$ROOT/lib/api" "$ROOT/tests/library/count.c" libkft.so.0 -Wl,-rpath,"$PWD" -o count
for name in graph events; do
	file=$RECORDINGS/$name.dat
	race report "kft report -i '$file' >/dev/null" count "./count '$file'" \
		names "./count names '$file'" fields "./count fields '$file'"
	for what in 'count:<= 1' 'names:<= 1' fields:none; do
		versus "libkft ${what%:*}, $(events_in "$file") of $name" ms "${ms[${what%:*}]}" 'kft report' \
			"${ms[report]}" "${what#*:}"
	done
done
