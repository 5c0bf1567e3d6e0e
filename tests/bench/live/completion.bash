# Each tool's own bash completion function, on the start of a kernel function's name.
# shellcheck disable=SC2154,SC2034,SC1091 # race sets ms; bash's variables; files of other packages
set +eu
source /usr/share/bash-completion/bash_completion
source /usr/share/bash-completion/completions/trace-cmd.bash
source "$ROOT/completions/kft.bash"

# It works only under a real Tab.
compopt() { :; }

# press_tab FUNCTION WORD...
press_tab() {
	COMP_WORDS=("${@:2}") COMP_LINE="${*:2}" COMP_CWORD=$(($# - 2)) COMP_TYPE=9 COMPREPLY=()
	COMP_POINT=${#COMP_LINE}
	"$1" "$2" "${@: -1}" "${@: -2:1}"
	[[ " ${COMPREPLY[*]} " == *" vfs_read "* ]]
}

race kft 'press_tab _kft kft ftrace -T vfs_r' \
	peer 'press_tab _trace_cmd_complete trace-cmd record -l vfs_r' || exit
versus 'completing a function' ms "${ms[kft]}" trace-cmd "${ms[peer]}" '<= 0.1'
