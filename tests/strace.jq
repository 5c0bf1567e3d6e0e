# The calls of strace -ff's files and of kft trace --json, in one form: a list of calls for each task.

# What differs from run to run: ids, and the moments at which tasks wait for each other.
def steady:
	select(.name | IN("futex", "wait4", "rt_sigreturn") | not)
	| if .name | test("^(clone|v?fork|getp?[pt]id|set_tid_address)") then .ret = "id" else . end;

def has_path: test("^(open|access|exec|newfstatat|statx|statfs|readlink|unlink|chdir)");
def has_address: IN("bind", "connect", "sendto");
def hex: ltrimstr("0x") | explode | reduce .[] as $c (0; . * 16 + $c - if $c > 96 then 87 else 48 end);
def number: if test("^0x") then hex elif test("^0.") then "octal" else tonumber end;

def from_strace:
	capture("^(?<name>\\w+)\\((?<args>.*)\\) += (?<ret>\\S+)( (?<errno>E\\w+))?")
	| {name,
	   ret: (.errno // (.ret | if . == "?" then null else number end)),
	   path: (if .name | has_path then .args | capture("\"(?<text>[^\"]*)\"").text else null end),
	   address: (if .name | has_address then .args
		| [capture("port=htons\\((?<port>\\d+)\\).*?\"(?<addr>[0-9a-f:.]+)\"") | "\(.addr) \(.port)"]
		else null end)};

def from_kft:
	.fields
	| {name,
	   ret: (.errno // (.ret | if type == "string" then number else . end)),
	   path: (if .name | has_path then .args | .filename // .pathname // .path else null end),
	   address: (if .name | has_address then [.args[] | objects | select(.port) | "\(.addr) \(.port)"]
		else null end)};

def tasks: group_by(.task) | map(map(.call | steady)) | sort | .[][];
def of_strace: [inputs | {task: input_filename, call: from_strace}] | tasks;
def of_kft: [inputs | {task: .tid, call: from_kft}] | tasks;
