# Drives a headless Chromium over its debugging pipe. One browser serves a whole suite.

# browser_start FOLDER: an empty one, for its profile and pipes.
browser_start() {
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update --remote-debugging-pipe)
	((EUID != 0)) || flags+=(--no-sandbox)
	export BROWSER_DIR=$1 BROWSER_PID BROWSER_SESSION=
	mkfifo "$1/asks" "$1/answers"
	HOME=$1 chromium "${flags[@]}" --user-data-dir="$1/profile" about:blank \
		</dev/null >"$1/log" 2>&1 3<>"$1/asks" 4<>"$1/answers" &
	BROWSER_PID=$!
	local tab
	tab=$(ask Target.createTarget '{"url":"about:blank"}' | jq .result.targetId)
	BROWSER_SESSION=$(ask Target.attachToTarget "{\"targetId\":$tab,\"flatten\":true}" |
		jq .result.sessionId)
	tell Runtime.enable
	tell Network.enable
	tell Log.enable
	tell Emulation.setFocusEmulationEnabled '{"enabled":true}'
	tell Emulation.setDeviceMetricsOverride \
		'{"width":1024,"height":480,"deviceScaleFactor":1,"mobile":false}'
}

browser_stop() {
	[[ ${BROWSER_PID:-} ]] || return 0
	kill "$BROWSER_PID"
	wait "$BROWSER_PID" || true
}

# ask METHOD [PARAMETERS]: prints the answer. What the browser says unasked goes to the file heard.
ask() {
	local message
	printf '{"id":1,"method":"%s","params":%s%s}\0' "$1" "${2:-"{}"}" \
		"${BROWSER_SESSION:+,\"sessionId\":$BROWSER_SESSION}" >&6
	while IFS= read -r -d '' -t "${PATIENCE:-90}" message; do
		[[ $message != '{"id":1,'* ]] || break
		echo "$message" >>"$BROWSER_DIR/heard"
	done
	[[ $message == '{"id":1,"result"'* ]] || { echo "$1: ${message:-no answer}" >&2 && return 1; }
	echo "$message"
} 6<>"$BROWSER_DIR/asks" <>"$BROWSER_DIR/answers"

tell() {
	ask "$@" >/dev/null
}

# page EXPRESSION: its value in the page, as text.
page() {
	local code=${1//\\/\\\\}
	code=${code//\"/\\\"}
	ask Runtime.evaluate "{\"expression\":\"${code//[$'\n\t']/ }\",\"returnByValue\":true}" |
		jq -r '.result | .exceptionDetails.exception.description // .result.value'
}

# text_of ID: what an element shows.
text_of() {
	page "(e => e.hidden ? '' : e.innerText)(document.getElementById('$1'))"
}

is_loaded() {
	[[ $(page 'document.readyState + location.pathname') == complete*"/$1" ]]
}

# visit FILE: one in this folder.
visit() {
	: >"$BROWSER_DIR/heard"
	tell Page.navigate "$(jq -cn --arg file "$PWD/$1" '{url: ("file://" + $file)}')"
	wait_until is_loaded "$1"
}

# prefer light|dark
prefer() {
	tell Emulation.setEmulatedMedia "{\"features\":[{\"name\":\"prefers-color-scheme\",\"value\":\"$1\"}]}"
}

press() {
	local key
	for key; do tell Input.dispatchKeyEvent "{\"type\":\"keyDown\",\"key\":\"$key\"}"; done
}

type_in() {
	tell Input.insertText "$(jq -cn --arg text "$1" '{text: $text}')"
}

# point X Y
point() {
	tell Input.dispatchMouseEvent "{\"type\":\"mouseMoved\",\"x\":$1,\"y\":$2}"
}

# click X Y
click() {
	local type
	for type in mousePressed mouseReleased; do
		tell Input.dispatchMouseEvent \
			"{\"type\":\"$type\",\"x\":$1,\"y\":$2,\"button\":\"left\",\"clickCount\":1}"
	done
}

# Since the visit, nothing has thrown or been logged, and only the page itself was fetched.
assert_page_is_quiet() {
	equal "$(jq -r 'select(.method | test("exceptionThrown|consoleAPICalled|entryAdded|requestWillBeSent$"))
		| .params.request.url[:5] // .' "$BROWSER_DIR/heard")" file:
}
