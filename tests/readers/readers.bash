# Holds an export of a recording, through the format's real reader, to `kft report --json`.
# Each takes the recording and then any filters, and works in the current folder.
# shellcheck disable=SC2016 # jq has its own variables

# The split of a slow call's time is worked out by the report, and is in no export.
report_json() {
	kft report --json "$@" 2>report.err |
		sed -E '/"event":"kft:(exec|comm|fork|exit|mmap)"/d; s/,"split":\{[^}]*\}//' >report.json
	[[ -s report.json ]]
}

ctf_agrees() {
	report_json "$@"
	kft convert -f --to-ctf ctf "$@"
	babeltrace2 --clock-cycles --no-delta ctf >ctf.txt 2>ctf.err
	node "$ROOT/tests/readers/ctf-versus-report.js" ctf.txt report.json
}

# Each call that ended has the same thread and callers in speedscope, and each other event is there.
chrome_agrees() {
	report_json "$@"
	kft convert -f --to-chrome chrome.json "$@"
	diff <(jq -c 'select(.event | test("funcgraph|kft:cut|kft:syscall|ftrace:function") | not) | [.event, .fields]' report.json) \
		<(jq -c '.traceEvents[] | select(.ph == "i" and .cat != "function") |
			[.name, (.args | del(.common_cpu, .kstack, .ustack, .message, .kft_instance))]' chrome.json)
	grep -q '"ph":"X"' chrome.json || return 0
	node "$ROOT/tests/readers/speedscope.js" "$("$ROOT/tests/readers/fetch")" chrome.json >slices
	equal "$(wc -l <slices)" "$(grep -c '"ph":"X"' chrome.json)"
	jq -r 'select(.event | test("funcgraph_exit|kft:cut")) | "\(.tid) \(.fields.depth + 1) \(.fields.func)"' report.json | sort >calls
	jq -r '(.thread | capture("tid (?<id>[0-9]+)\\)$").id | tonumber) as $tid | (.path | split(";")) as $path |
		"\(if $tid > 5000000 then 0 else $tid end) \($path | length) \($path[-1])"' slices | sort | comm -13 - calls >missing
	equal "$(head missing)" ''
}

# A copy in either version reports exactly what the recording does with those filters.
dat_agrees() {
	local version
	kft report --json "$@" >report.json 2>report.err
	[[ -s report.json ]]
	for version in 6 7; do
		kft convert -f --to-dat "$version.dat" --file-version "$version" "$@"
		kft report --json "$version.dat" 2>report.err | diff report.json -
	done
}
