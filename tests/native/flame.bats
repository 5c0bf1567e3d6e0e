#!/usr/bin/env bats
# The flame page, in a real browser: Chromium, or by the link flame-firefox.bats, Firefox.
# shellcheck disable=SC2046 # spot gives two words
BROWSER_NAME=chromium
[[ $BATS_TEST_FILENAME != *-firefox.bats ]] || BROWSER_NAME=firefox
load ../helpers
load ../needs
load ../browser

setup_file() {
	[[ $("$ROOT/tests/lacks" "$BROWSER_NAME") ]] || browser_start "$BATS_FILE_TMPDIR"
}

teardown_file() {
	browser_stop
}

setup() {
	needs "$BROWSER_NAME"
	export KFT_TRACEFS=$BATS_TEST_TMPDIR/no-tracefs
	cd "$BATS_TEST_TMPDIR" || return
	resize 1024 640
	prefer light
}

# spot FRACTION ROW: where that part of the way along a row of frames is in the window.
spot() {
	page "(r => [r.left + r.width * $1, r.top + 19 * $2 + 9].map(Math.floor).join(' '))
		(document.getElementById('graph').getBoundingClientRect())"
}

# colour FRACTION ROW: red, green and blue, at the top of that frame and so clear of its text.
colour() {
	page "((graph, pen) => (pen.drawImage(graph, -Math.round(graph.width * $1), -19 * $2),
		pen.getImageData(0, 0, 1, 1).data.slice(0, 3).join(' ')))
		(document.getElementById('graph'), new OffscreenCanvas(1, 1).getContext('2d'))"
}

# captions ROW: the texts that are drawn in it, with | between them.
captions() {
	page "((pen, real, texts) => (pen.fillText = (text, x, y) => Math.floor(y / 19) === $1 && texts.push(text),
		dispatchEvent(new Event('resize')), pen.fillText = real, texts.join('|')))
		(CanvasRenderingContext2D.prototype, CanvasRenderingContext2D.prototype.fillText, [])"
}

# rows: the table's, with | between the cells.
rows() {
	page "[...document.querySelectorAll('#rows:not([hidden]) tbody tr')]
		.map(row => [...row.cells].map(cell => cell.textContent).join('|')).join('\n')"
}

begin_search() {
	page 'document.activeElement.blur()' >/dev/null
	press / && type_in "$1"
}

# search_for TEXT: prints the answer.
search_for() {
	begin_search "$1"
	wait_until holds '!document.getElementById("found").value.startsWith("searching")'
	text_of found
}

# shows ID REGEX: once the page has followed its address.
shows() {
	[[ $(text_of "$1") =~ $2 ]]
}

# write_graph: a trace whose figures are easy to add. lock takes 4 + 6 + 20 us, and once calls itself.
write_graph() {
	cat <<-'EOF'
		 0)  dd-7  |               |  vfs_write() {
		 0)  dd-7  |               |    ext4_da_write_begin [ext4]() {
		 0)  dd-7  |   4.000 us    |      lock();
		 0)  dd-7  | + 10.000 us   |    }
		 0)  dd-7  |               |    ext4_da_write_end [ext4]() {
		 0)  dd-7  |               |      lock() {
		 0)  dd-7  |   1.000 us    |        lock();
		 0)  dd-7  |   6.000 us    |      }
		 0)  dd-7  |   9.000 us    |    }
		 0)  dd-7  | + 11.000 us   |    start_this_handle [jbd2]();
		 0)  dd-7  | + 40.000 us   |  }
		 1)  cat-8 |               |  vfs_read() {
		 1)  cat-8 | + 20.000 us   |    lock();
		 1)  cat-8 | + 30.000 us   |    aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa();
		 1)  cat-8 | + 60.000 us   |  }
	EOF
}

# visit_graph [FRAGMENT]
visit_graph() {
	write_graph >graph.txt
	kft report flame -o graph.html graph.txt
	visit "graph.html${1:-}"
}

@test "a real recording's page has the tree's figures, and zooms by mouse and by keyboard" {
	local recording=$BATS_TEST_DIRNAME/report.stream
	kft report flame -G __x64_sys_read --comm reads -o real.html "$recording"
	read -r count total unit self self_unit _ < <(kft report tree -G __x64_sys_read --comm reads \
		"$recording" | grep ' vfs_read$')
	visit real.html
	equal "command     $(text_of title)" "$(kft report --header "$recording" | grep ^command)"
	matches "$(text_of origin)" $'^Filters\n-G __x64_sys_read --comm reads\nTotal\n[^\n]* summed over 2 tasks. Elapsed'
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
	equal "$(captions 6)" security_file_permission
	press Escape
	point $(spot 0.99 5)
	equal "$(text_of tip)$(text_of gaps)" ''
	assert_page_is_quiet
}

@test "each function's figures over all paths are the profile's, with interrupts, recursion and cut calls" {
	local recording=$BATS_TEST_DIRNAME/late.dat
	kft report flame -o late.html "$recording"
	visit 'late.html#view=functions'
	diff <(rows | sed -E 's/ \+ [0-9]+ cut$//' | cut -d '|' -f 1,2,4,5 | sort) <(kft report profile "$recording" |
		sed -nE 's/^(.*[^ ]) +([0-9]+) +([0-9.]+ .?s) +([0-9.]+ .?s)( +([0-9.]+ .?s|-)){5}$/\1|\3|\4|\2/p' | sort)
	matches "$(rows)" $'\n__legitimize_mnt\\|3.275 us\\|'
	matches "$(text_of origin)" $'kft convert.*\nCut\n[0-9]+ calls, whose entry or exit is not in the trace'
}

@test "a function's callers and callees are over all paths, and lead to their own" {
	visit_graph
	press c
	matches "$(text_of message)" '^Select a function'
	begin_search lock
	press Enter c
	equal "$(text_of heading)$(text_of message)" 'Callers of lock'
	equal "$(text_of totals)" 'Over 4 paths · count 4 · total 30.000 us (30.0%) · self 30.000 us (30.0%)'
	equal "$(rows)" 'vfs_read|20.000 us|66.7%|20.000 us|1
ext4_da_write_end [ext4]|6.000 us|20.0%|5.000 us|1
ext4_da_write_begin [ext4]|4.000 us|13.3%|4.000 us|1
lock|1.000 us|3.3%|1.000 us|1'
	matches "$(text_of recursion)" 'rows can overlap'
	equal "$(captions 2)" 'cat|vfs_write|vfs_write'
	press ArrowDown ArrowRight ArrowDown e
	equal "$(text_of heading) $(rows | cut -d '|' -f 1,2 | xargs)" \
		'Callees of vfs_write start_this_handle [jbd2]|11.000 us ext4_da_write_begin [ext4]|10.000 us ext4_da_write_end [ext4]|9.000 us'
	press Escape f ArrowDown Enter
	wait_until shows heading '^Callers of vfs_write$'
	equal "$(rows)$(text_of recursion)" 'dd|40.000 us|100.0%|10.000 us|1'
	assert_page_is_quiet
}

@test "the tables of callers and callees include the inner calls of a recursion" {
	cat >stacked.txt <<-'EOF'
		 0)  cat-8 |               |  getxattr() {
		 0)  cat-8 |               |    overlay() {
		 0)  cat-8 |               |      getxattr() {
		 0)  cat-8 |               |        overlay() {
		 0)  cat-8 |               |          getxattr() {
		 0)  cat-8 |   4.000 us    |            disk();
		 0)  cat-8 |   5.000 us    |          }
		 0)  cat-8 |   6.000 us    |        }
		 0)  cat-8 |   8.000 us    |      }
		 0)  cat-8 |   9.000 us    |    }
		 0)  cat-8 | + 10.000 us   |  }
	EOF
	kft report flame -o stacked.html stacked.txt
	visit 'stacked.html#view=callers&of=getxattr'
	equal "$(rows)" $'cat|10.000 us|100.0%|1.000 us|1\noverlay|8.000 us|80.0%|3.000 us|2'
	visit 'stacked.html#view=callees&of=getxattr'
	equal "$(rows)" $'overlay|9.000 us|90.0%|2.000 us|2\ndisk|4.000 us|40.0%|4.000 us|1'
	assert_page_is_quiet
}

@test "the view, the zoom and the search are in the address, for Back, a reload and a copy" {
	visit_graph
	press ArrowDown ArrowRight ArrowDown Enter
	local answer
	answer=$(search_for lock)
	equal "$answer" '1 name: 3 paths, 10.000 us, 25.0% of vfs_write · 4 paths, 30.000 us, 30.0% of all'
	equal "$(page location.hash)" '#search=lock&zoom=dd&zoom=vfs_write'
	reload
	equal "$(text_of found) $(captions 2)" "$answer vfs_write"
	press n c
	page 'history.back()' >/dev/null
	wait_until shows found 'of vfs_write'
	page 'history.back()' >/dev/null
	wait_until shows found '^$'
	equal "$(captions 2) $(page 'document.getElementById("search").value')" 'vfs_write '
	page 'history.back()' >/dev/null
	wait_until shows detail '^all '
	equal "$(captions 2)" 'vfs_read|vfs_write'

	visit 'graph.html#view=callers&of=lock&zoom=ext4_da_write_end+[ext4]&zoom=gone&sort=%&width=before'
	matches "$(text_of detail)" '^ext4_da_write_end .* total 6.000 us'
	matches "$(text_of message)" 'names “gone”'
	assert_page_is_quiet
}

@test "a search takes a name, a module, a glob or a pasted line, and no pattern freezes the page" {
	visit_graph
	equal "$(search_for 'ext4_*')" '2 names, as a glob: 2 paths, 19.000 us, 19.0% of all'
	equal "$(search_for JBD2)" '1 name: 1 path, 11.000 us, 11.0% of all'
	equal "$(search_for '*:mod:jbd?')" '1 name, as a glob: 1 path, 11.000 us, 11.0% of all'
	matches "$(search_for 'write_end [ext4] · kernel, ext4')" '^1 name: 1 path, 9.000 us'
	matches "$(search_for 'vfs_read() {')" '^1 name: 1 path, 60.000 us'
	matches "$(search_for 'ext…_begin')" ' 1 path, 10.000 us'
	matches "$(search_for 'begin$|^vfs_r')" '^2 names, as a regular expression: 2 paths, 70.000 us'
	equal "$(search_for '/(/')" 'not a regular expression'
	equal "$(search_for nothing)" 'no match'
	equal "$(search_for 'ext3*')" 'no match'
	matches "$(search_for 'da_.*_end')" '^1 name, as a regular expression: 1 path, 9.000 us'
	equal "$(search_for '(a*)*b')" 'this pattern takes too long; try a simpler one'
	begin_search '/(a*)*c/'
	press Escape ArrowDown
	matches "$(text_of found)$(text_of detail)" '^cat · '
	matches "$(search_for '/^a+$/')" '^1 name: 1 path, 30.000 us'
	assert_page_is_quiet
}

# The element that has the focus, if that can be seen: all of it is in the window, and it has a ring.
focused() {
	page "((e, mark = e.id === 'graph' ? document.getElementById('cursor') : e,
		r = mark.getBoundingClientRect(), style = getComputedStyle(mark)) =>
		r.left >= 0 && r.right <= document.documentElement.clientWidth && r.top >= 0 &&
		e.contains(document.elementFromPoint(r.left + 3, (r.top + r.bottom) / 2)) &&
		style.outlineStyle === 'solid' ? e.id || e.textContent : 'unseen ' + e.id)(document.activeElement)"
}

@test "at 400 pixels, Tab reaches everything with a visible focus, and narrow neighbours differ" {
	local reached=()
	resize 400 640
	visit_graph '#zoom=dd'
	matches "$(captions 3)" '^[^|]*\|[^|]*….*begin\|[^|]*….*end$'
	visit 'graph.html#view=callers&of=lock'
	for _ in {1..12}; do
		press Tab
		reached+=("$(focused)")
	done
	equal "${reached[*]}" \
		'paths functions callers callees reset search theme sort-total sort-share sort-self sort-count vfs_read'
	press ArrowDown ArrowDown c
	equal "$(text_of heading) $(focused)" 'Callers of ext4_da_write_begin [ext4] graph'

	kft report flame -o real.html "$BATS_TEST_DIRNAME/waits.dat"
	visit real.html
	press $(printf 'ArrowDown %.0s' {1..30})
	equal "$(focused)" graph
	holds 'scrollY > 0'
	for view in p f; do
		press "$view"
		equal "$(page '[...document.querySelectorAll("body *")].filter(e =>
			(e.clientWidth && e.scrollWidth > e.clientWidth + 1) ||
			e.getBoundingClientRect().right > document.documentElement.clientWidth).map(e => e.outerHTML)')" ''
	done
	assert_page_is_quiet
}

@test "sorting a table keeps the zoom, and the focus shows on a frame that has become too narrow" {
	write_graph | sed 's/ 4.000 us/ 0.300 us/' >narrow.txt
	kft report flame -o narrow.html narrow.txt
	visit 'narrow.html#search=write_begin'
	press n ArrowDown f
	page 'document.getElementById("sort-self").click()' >/dev/null
	press p
	equal "$(page location.hash) $(captions 1)" '#search=write_begin&sort=self cat|dd'
	resize 400 640
	wait_until holds 'document.getElementById("graph").width < 400'
	matches "$(focused) $(text_of detail)" '^graph lock .* total 300 ns'
	assert_page_is_quiet
}

@test "a page of calls that were all cut says so, and what that means" {
	write_graph | head -n 2 >cut.txt
	run -0 kft report flame -o cut.html cut.txt
	matches "$output" 'no time to draw'
	visit cut.html
	matches "$(text_of message)" '^There is no time to draw: 2 calls are cut.*its entry or its exit is not in the trace'
	matches "$(rows)" '^vfs_write\|0 ns\|.*\|0 \+ 1 cut'
	press ArrowDown Enter
	wait_until shows heading '^Callers of vfs_write$'
	assert_page_is_quiet
}

# waits.dat is from: kft record --off-cpu --sample 200 -- sh -c 'stalls timer 100; stalls burn 100'
@test "off-CPU and sampled pages say what their weights are, and a waker's frames are its own" {
	local recording=$BATS_TEST_DIRNAME/waits.dat samples
	samples=$(kft report --json "$recording" | grep -c kft:sample)
	kft report flame -o samples.html "$recording"
	visit 'samples.html#view=callers&of=burn'
	matches "$(text_of origin)" $'Total\n'"$samples samples of running tasks, taken 200 times a second"
	matches "$(text_of totals)" 'total 8 samples .* · about 40 ms on a CPU$'

	kft report diff --flame -o same.html "$recording" "$recording"
	sed '/"traceBefore"/s/"hz":200/"hz":99/' same.html >rates.html
	visit rates.html
	matches "$(text_of origin)" $'Change\nno change\nRates\nThey differ'

	kft report flame --wakers -o wakers.html "$recording"
	read -r _ total unit _ < <(kft report tree --off-cpu "$recording" | grep -m 1 ' entry_SYSCALL_64_after_hwframe')
	visit 'wakers.html#view=callers&of=do_syscall_64'
	matches "$(text_of origin)" 'ms off a CPU, asleep or waiting to run, summed over [0-9]+ tasks.*woken by'
	matches "$(text_of totals)" "^Over 3 paths · waits 45 · off CPU $total $unit "
	visit 'wakers.html#zoom=stalls'
	begin_search pipe_write
	press Enter
	matches "$(text_of detail)" '^pipe_write · in the waker · waits 1 · off CPU 105.218 ms'
	assert_page_is_quiet
}

@test "a diff shows each change by colour and by text, and has the paths that are gone" {
	local red green blue
	write_graph >before.txt
	sed 's/20.000 us/25.000 us/; s/60.000 us/90.000 us/; s/start_this_handle/wait/' before.txt >after.txt
	kft report diff --flame -o diff.html before.txt after.txt
	visit diff.html
	equal "$(text_of title) $(captions 1)" 'before.txt → after.txt +50% vfs_read|= vfs_write'
	matches "$(text_of origin)" $'Before\n100.000 us .*After\n130.000 us .*Change\n\\+30.000 us, \\+30%'
	read -r red green blue < <(colour 0.5 1)
	((red > blue + 20))
	read -r red green blue < <(colour 0.9 1)
	((red == green && red == blue))
	equal "$(search_for jbd2)" '2 names: 2 paths, 11.000 us → 11.000 us, 11.0% → 8.5% of all'
	press Escape ArrowDown ArrowRight Enter
	matches "$(captions 2)" '\|new wait[^|]*\|gone st'
	press ArrowDown ArrowRight ArrowRight ArrowRight
	matches "$(text_of detail)" '^start_this_handle .* total 11.000 us → 0 ns \(−11.000 us, gone\)'
	press ArrowUp w
	matches "$(page location.hash) $(captions 2)" '^#width=before&zoom=vfs_write gone start_this_handle[^|]*\|= [^|]*\|= [^|]*$'
	read -r red green blue < <(colour 0.1 2)
	((blue > red + 20))
	read -r red green blue < <(colour 0.3 2)
	((blue == red))
	press f
	equal "$(rows | head -n 1)" 'vfs_read|+30.000 us|60.000 us|90.000 us|+25.000 us|1 → 1'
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
	equal "$(search_for '<IMG SRC')" '1 name: 1 path, 4 stacks, 100.0% of all'
	press Enter
	matches "$(text_of detail)" '^</script>.* · user, script><!--.* · total 4 stacks'
	press c
	reload
	equal "$(text_of heading)" "Callers of $name"
	press f
	equal "$(rows) $(page 'document.scripts.length + document.images.length')" "$name|4|100.0%|0 2"
	assert_page_is_quiet
	# A failure would have been heard.
	sed 's/^showHeader();/failOnPurpose();/' named.html >broken.html
	visit broken.html
	matches "$(complaints)" failOnPurpose
}

@test "kernel and user frames differ in colour, in light and in dark, and matches stand out" {
	local red green blue scheme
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
	press / Tab Enter
	equal "$(page 'getComputedStyle(document.body).backgroundColor')" 'rgb(255, 255, 255)'
	equal "$(search_for '/^f[2-9]$/')" '1 name: 1 path, 1 stack, 25.0% of all'
	read -r red green blue < <(colour 0.9 4)
	((red > green + 40 && blue > green + 40))
	assert_page_is_quiet
}

@test "any one of 100,000 paths can be found and reached, and only what can be seen is drawn" {
	made-up-flame wide >wide.html
	made-up-flame bushy >bushy.html
	visit 'wide.html#search=/^f77$/'
	matches "$(text_of origin)" $'^Total\n5.000 s '
	press n
	wait_until shows detail '^f77 '
	press ArrowRight
	matches "$(text_of detail)" '^f76 · kernel · count 1 · total 76 ns'
	equal "$(captions 2)" f76

	visit 'bushy.html#search=f50'
	equal "$(text_of found)" '1 name: 10,000 paths, 10.000 ms, 9.0% of all'
	page '(window.rectangles = 0, CanvasRenderingContext2D.prototype.fillRect = () => window.rectangles++)' >/dev/null
	press ArrowDown
	holds 'window.rectangles > 0 && window.rectangles < 2000'
	press n n ArrowUp
	matches "$(text_of detail)" '^f3[0-9] · kernel · count 1 · total 11.000 us .* self 1.000 us'
	assert_page_is_quiet
}
