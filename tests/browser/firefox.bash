# Drives Firefox by Marionette, for browser.bash. The session lasts as long as descriptor 7.

browser_launch() {
	mkdir "$1/profile"
	printf 'user_pref(%s);\n' '"marionette.port", 0' '"network.dns.disabled", true' \
		'"dom.ipc.processPrelaunch.enabled", false' '"fission.autostart", false' >"$1/profile/user.js"
	HOME=$1 MOZ_REMOTE_ALLOW_SYSTEM_ACCESS=1 "$(command -v firefox-esr || echo firefox)" --headless \
		--marionette --no-remote --profile "$1/profile" about:blank </dev/null >"$1/log" 2>&1 3>&- 4>&- &
	export BROWSER_PID=$!
	wait_until test -s "$1/profile/MarionetteActivePort"
	exec 7<>"/dev/tcp/127.0.0.1/$(<"$1/profile/MarionetteActivePort")"
	hear >/dev/null
	tell WebDriver:NewSession
}

# A message is its length in bytes, a colon, and JSON.
hear() {
	local LC_ALL=C length message
	read -r -d : -t "${PATIENCE:-90}" length <&7 && read -r -N "$length" message <&7 && echo "$message"
}

ask() {
	local LC_ALL=C message="[0,1,\"$1\",${2:-"{}"}]"
	printf '%d:%s' "${#message}" "$message" >&7
	message=$(hear)
	[[ $message == '[1,1,null,'* ]] || { echo "$1: ${message:-no answer}" >&2 && return 1; }
	echo "$message"
}

evaluate() {
	ask WebDriver:ExecuteScript "{\"script\":$(as_json "return $1")}"
}

# in_browser CODE: runs it in Firefox's own window, which has the settings.
in_browser() {
	tell Marionette:SetContext '{"value":"chrome"}'
	evaluate "$1" >/dev/null
	tell Marionette:SetContext '{"value":"content"}'
}

# on_console CALL: that of the page's process.
on_console() {
	ask WebDriver:ExecuteScript "{\"sandbox\":\"system\",\"script\":\"return Services.console.$1\"}"
}

navigate() {
	on_console 'reset()' >/dev/null
	tell WebDriver:Navigate "{\"url\":$(as_json "$1")}"
}

# A window cannot be as narrow as a phone, but the page within it can.
resize() {
	in_browser "gBrowser.selectedBrowser.style.cssText =
		'min-width: $1px; max-width: $1px; min-height: $2px; max-height: $2px'"
}

prefer() {
	in_browser "Services.prefs.setIntPref('layout.css.prefers-color-scheme.content-override',
		Number('$1' === 'light'))"
}

press() {
	local -A codes=([Backspace]=03 [Tab]=04 [Enter]=06 [Escape]=0c [ArrowLeft]=12 [ArrowUp]=13
		[ArrowRight]=14 [ArrowDown]=15)
	local key actions=
	for key; do
		if ((${#key} > 1)); then key="\"\\ue0${codes[$key]}\""; else key=$(as_json "$key"); fi
		actions+=",{\"type\":\"keyDown\",\"value\":$key},{\"type\":\"keyUp\",\"value\":$key}"
	done
	tell WebDriver:PerformActions "{\"actions\":[{\"type\":\"key\",\"id\":\"keys\",\"actions\":[${actions#,}]}]}"
}

type_in() {
	[[ $(ask WebDriver:GetActiveElement) =~ :(\"[^\"]+\")\}\} ]]
	tell WebDriver:ElementSendKeys "{\"id\":${BASH_REMATCH[1]},\"text\":$(as_json "$1")}"
}

point() {
	tell WebDriver:PerformActions "{\"actions\":[{\"type\":\"pointer\",\"id\":\"mouse\",\"actions\":[
		{\"type\":\"pointerMove\",\"x\":$1,\"y\":$2}${3:-}]}]}"
}

click() {
	point "$1" "$2" ',{"type":"pointerDown","button":0},{"type":"pointerUp","button":0}'
}

screenshot() {
	ask WebDriver:TakeScreenshot '{"full":false}' | jq -r '.[3].value' | base64 -d >"$1"
}

complaints() {
	on_console 'getMessageArray().map(each => each.message)' |
		jq -r '.[3].value[] | select(test("file: .(file|blob):"))'
}
