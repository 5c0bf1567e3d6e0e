# Drives Chromium over its debugging pipe, for browser.bash.
# shellcheck disable=SC2153 # browser.bash sets BROWSER_DIR

browser_launch() {
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update --remote-debugging-pipe)
	((EUID != 0)) || flags+=(--no-sandbox)
	export BROWSER_SESSION=
	mkfifo "$1/asks" "$1/answers"
	HOME=$1 chromium "${flags[@]}" --user-data-dir="$1/profile" about:blank \
		</dev/null >"$1/log" 2>&1 3<>"$1/asks" 4<>"$1/answers" &
	export BROWSER_PID=$!
	local tab
	tab=$(ask Target.createTarget '{"url":"about:blank"}' | jq .result.targetId)
	BROWSER_SESSION=$(ask Target.attachToTarget "{\"targetId\":$tab,\"flatten\":true}" |
		jq .result.sessionId)
	tell Runtime.enable
	tell Network.enable
	tell Log.enable
	tell Emulation.setFocusEmulationEnabled '{"enabled":true}'
}

# What the browser says unasked goes to the file heard.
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

evaluate() {
	ask Runtime.evaluate "{\"expression\":$(as_json "$1"),\"returnByValue\":true}"
}

navigate() {
	: >"$BROWSER_DIR/heard"
	tell Page.navigate "{\"url\":$(as_json "$1")}"
}

resize() {
	tell Emulation.setDeviceMetricsOverride \
		"{\"width\":$1,\"height\":$2,\"deviceScaleFactor\":1,\"mobile\":false}"
}

prefer() {
	tell Emulation.setEmulatedMedia "{\"features\":[{\"name\":\"prefers-color-scheme\",\"value\":\"$1\"}]}"
}

press() {
	local -A codes=([Backspace]=8 [Tab]=9 [Enter]=13 [Escape]=27 [ArrowUp]=38 [ArrowDown]=40)
	local key text
	for key; do
		case $key in
		Enter) text='"\r"' ;;
		?) text=$(as_json "$key") ;;
		*) text='""' ;;
		esac
		tell Input.dispatchKeyEvent "{\"type\":\"keyDown\",\"key\":$(as_json "$key"),\"text\":$text,
			\"windowsVirtualKeyCode\":${codes[$key]:-0}}"
	done
}

type_in() {
	tell Input.insertText "{\"text\":$(as_json "$1")}"
}

point() {
	tell Input.dispatchMouseEvent "{\"type\":\"mouseMoved\",\"x\":$1,\"y\":$2}"
}

click() {
	local type
	for type in mousePressed mouseReleased; do
		tell Input.dispatchMouseEvent \
			"{\"type\":\"$type\",\"x\":$1,\"y\":$2,\"button\":\"left\",\"clickCount\":1}"
	done
}

screenshot() {
	ask Page.captureScreenshot | jq -r .result.data | base64 -d >"$1"
}

complaints() {
	jq -c 'select(.method | test("exceptionThrown|consoleAPICalled|entryAdded|requestWillBeSent$"))
		| select(.params.request.url // "" | test("^(about|blob):|^file:.*[.]html") | not)' \
		"$BROWSER_DIR/heard"
}
