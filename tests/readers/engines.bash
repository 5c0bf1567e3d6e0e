# use_engines sql|spark FOLDER: installs the Python package in FOLDER, as pip does for a user. Then
# `python` and `kft sql` have it, with the engines and the checkout's libkft.
use_engines() {
	local engines
	engines=$("$ROOT/tests/readers/engines" "$1")
	mkdir -p "$2/lib"
	ln -s "$(cd "$ROOT" && realpath "${B:-build}/libkft.so")" "$2/lib/libkft.so.0"
	cp -r "$ROOT/python" "$2/source"
	"$engines/bin/python" -m pip -q install --no-index --no-build-isolation \
		--root-user-action=ignore --target "$2/python" "$2/source"
	# The environment has its own builds of other programs, which must not hide the system's.
	printf '#!/bin/sh\nexec "%s" "$@"\n' "$engines/bin/python" >"$2/python/bin/python"
	chmod +x "$2/python/bin/python"
	export PATH=$2/python/bin:$PATH PYTHONPATH=$2/python LD_LIBRARY_PATH=$2/lib
	[[ $1 != spark ]] || export JAVA_HOME=$engines/lib/jvm PYSPARK_PYTHON=$engines/bin/python
}

# documented_query N: that query of tables.md.
documented_query() {
	awk -v n="$1" '/^```/ { inside = $0 == "```sql" && ++count == n; next } inside' \
		"$ROOT/Documentation/tables.md"
}
