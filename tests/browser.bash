# Drives the headless browser that BROWSER_NAME names. One serves a whole suite. Its file in browser/
# has these, and keys and clicks are the browser's own events:
#
#	press KEY..., type_in TEXT, point X Y, click X Y
#	resize WIDTH HEIGHT, prefer light|dark, screenshot FILE
#	complaints: the page's errors since the visit, which include any fetch
# shellcheck source=/dev/null
source "${BASH_SOURCE[0]%/*}/browser/$BROWSER_NAME.bash"

# browser_start FOLDER: an empty one, for its profile and pipes.
browser_start() {
	export BROWSER_DIR=$1
	browser_launch "$1"
}

browser_stop() {
	[[ ${BROWSER_PID:-} ]] || return 0
	kill "$BROWSER_PID"
	wait "$BROWSER_PID" || true
}

# tell METHOD [PARAMETERS]: like ask, but it prints no answer.
tell() {
	ask "$@" >/dev/null
}

as_json() {
	local text=${1//\\/\\\\}
	text=${text//\"/\\\"}
	echo "\"${text//[$'\n\t']/ }\""
}

# page EXPRESSION: its value in the page, as text. Encoded, it needs no jq, which is slow to start.
page() {
	local answer
	answer=$(evaluate "'=' + encodeURIComponent(($1))") || return
	[[ $answer =~ \"value\":\"=([^\"]*)\" ]] || { echo "$answer" >&2 && return 1; }
	printf '%b\n' "${BASH_REMATCH[1]//%/\\x}"
}

# holds EXPRESSION
holds() {
	[[ $(page "Boolean($1)" 2>/dev/null) == true ]]
}

# text_of ID: what an element shows.
text_of() {
	page "(e => e.getClientRects().length ? e.innerText : '')(document.getElementById('$1'))"
}

# visit FILE[#FRAGMENT]: one in this folder. It is loaded afresh.
visit() {
	page 'window.isOld = true' >/dev/null
	navigate "file://$PWD/${1%%#*}?$((++visits))${1#"${1%%#*}"}"
	wait_until_loaded
}

reload() {
	page '(window.isOld = true, setTimeout(() => location.reload()))' >/dev/null
	wait_until_loaded
}

wait_until_loaded() {
	wait_until holds '!window.isOld && document.readyState === "complete"'
}

assert_page_is_quiet() {
	equal "$(complaints)" ''
}
