#!/usr/bin/env bats
# The flame page, in a real browser.
# shellcheck disable=SC2046 # spot gives two words
load ../helpers
load ../needs
load ../browser

setup_file() {
	[[ $("$ROOT/tests/lacks" chromium) ]] || browser_start "$BATS_FILE_TMPDIR"
}

teardown_file() {
	browser_stop
}

setup() {
	needs chromium
	export KFT_TRACEFS=$BATS_TEST_TMPDIR/no-tracefs
	cd "$BATS_TEST_TMPDIR" || return
}

# spot FRACTION ROW: where that part of the way along a row of frames is in the window.
spot() {
	page "(r => [r.left + r.width * $1, r.top + 19 * $2 + 9].join(' '))
		(document.getElementById('graph').getBoundingClientRect())"
}

# colour FRACTION ROW: red, green and blue, at the top of that frame and so clear of its text.
colour() {
	page "{ const graph = document.getElementById('graph'), pen = new OffscreenCanvas(1, 1).getContext('2d');
		pen.drawImage(graph, -Math.round(graph.width * $1), -19 * $2);
		pen.getImageData(0, 0, 1, 1).data.slice(0, 3).join(' ') }"
}

@test "a real recording's page has the tree's figures, and zooms by mouse and by keyboard" {
	local recording=$BATS_TEST_DIRNAME/report.stream
	kft report flame -G __x64_sys_read --comm reads -o real.html "$recording"
	read -r count total unit self self_unit _ < <(kft report tree -G __x64_sys_read --comm reads \
		"$recording" | grep ' vfs_read$')
	visit real.html
	matches "$(text_of title)" '^kft record '
	point $(spot 0.1 4)
	matches "$(text_of tip)" $'^vfs_read\nkernel\n'"count $count"$'\n'"total $total $unit .*self $self $self_unit "
	point $(spot 0.99 5)
	equal "$(text_of tip)" ''
	click $(spot 0.01 5)
	point $(spot 0.99 5)
	matches "$(text_of tip)" '^rw_verify_area'
	press ArrowDown
	matches "$(text_of detail)" '^security_file_permission · kernel · count 5 '
	press Enter
	point $(spot 0.99 6)
	matches "$(text_of tip)" '^security_file_permission'
	press Escape
	point $(spot 0.99 5)
	equal "$(text_of tip)$(text_of gaps)" ''
	assert_page_is_quiet
}

@test "hostile names stay text, wherever they show" {
	local name=$'</script><!--<script>"\\\'&amp;${x}<img src=x onerror=console.log(1)>é'
	made-up-flame named "$name"$'\xe2\x80\xa8\n\033\xff' >named.html
	name+='\xe2\x80\xa8\n\x1b\xff'
	visit named.html
	point $(spot 0.5 3)
	equal "$(text_of tip | head -n 1)" "$name"
	point $(spot 0.5 1)
	equal "$(text_of tip | head -n 2)" "${name:0:15}"$'\ntask'
	matches "$(text_of title) $(text_of gaps)" '^</script><!--.* Incomplete: </script><!--'
	press / && type_in '<IMG SRC' && press Enter
	equal "$(text_of found)" '1 path, 100.0%'
	matches "$(text_of detail)" '^</script>.* · user, script><!--.* · count 4 · total 4 stacks'
	equal "$(page 'document.scripts.length + document.images.length')" 2
	assert_page_is_quiet
}

@test "kernel and user frames differ in colour, in light and in dark, and matches stand out" {
	local red green blue
	made-up-flame named app >colours.html
	for scheme in light dark; do
		prefer "$scheme"
		visit colours.html
		matches "$(page 'getComputedStyle(document.body).backgroundColor')" \
			"$([[ $scheme == light ]] && echo '255, 255' || echo '\(20, ')"
		read -r red green blue < <(colour 0.5 2)
		((blue > red + 40))
		read -r red green blue < <(colour 0.5 4)
		((red > blue + 40))
	done
	page 'document.getElementById("theme").click()' >/dev/null
	equal "$(page 'getComputedStyle(document.body).backgroundColor')" 'rgb(255, 255, 255)'
	press / && type_in '/^f[2-9]$/'
	equal "$(text_of found)" '1 path, 25.0%'
	read -r red green blue < <(colour 0.9 4)
	((red > green + 40 && blue > green + 40))
	press Escape / && type_in '/(/'
	equal "$(text_of found)" 'not a regular expression'
	assert_page_is_quiet
}

@test "any one of 100,000 paths can be found and reached, and only what can be seen is drawn" {
	made-up-flame wide >wide.html
	made-up-flame bushy >bushy.html
	visit wide.html
	matches "$(text_of origin)" '^5.000 s · 100,001 paths'
	press / && type_in '/^f77$/' && press Enter ArrowRight
	matches "$(text_of detail)" '^f76 · kernel · count 1 · total 76 ns'
	point $(spot 0.5 2)
	matches "$(text_of tip)" '^f76'

	visit bushy.html
	page 'rectangles = 0; CanvasRenderingContext2D.prototype.fillRect = () => rectangles++'
	press / && type_in f50
	equal "$(text_of found)" '10,000 paths, 9.0%'
	(($(page rectangles) < 2000))
	press Enter n ArrowUp
	matches "$(text_of detail)" '^f32 · kernel · count 1 · total 11.000 us .* self 1.000 us'
	assert_page_is_quiet
}
