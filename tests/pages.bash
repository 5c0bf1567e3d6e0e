# Reads the man pages' sources.

# page_section PAGE TITLE: its lines, less the escapes that the pages use.
page_section() {
	awk -v title=".SH $2" '/^\.SH/ { inside = $0 == title; next } inside' "$1" |
		sed 's/\\-/-/g; s/\\(aq/'\''/g; s/\\(ti/~/g; s/\\&//g; s/\\f[BIRP]//g; s/\\e/\\/g'
}

# page_examples PAGE FOLDER: writes each .EX block under EXAMPLES to FOLDER/NAME.N, as a script.
page_examples() {
	page_section "$1" EXAMPLES | awk -v stem="$2/$(basename "$1" .1)" '
		/^\.EE/ { file = "" }
		file { print >file }
		/^\.EX/ { file = stem "." ++count }'
}
