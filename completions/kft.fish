# Fish completion for kft. kft itself knows the candidates: see COMPLETION in kft(1).

function __kft_complete
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l token (commandline --current-token --cut-at-cursor)
    # An open quotation mark does not unescape.
    set -l word (string unescape -- "$token"; or string unescape -- "$token'"
        or string unescape -- "$token\"")
    set -l program (string replace --regex '^~/' -- "$HOME/" $words[1])
    command --query -- $program; or return
    set -e words[1]
    set -l answer (command $program __complete $words "$word" 2>/dev/null)
    set -l header (string split --max 1 \t -- "$answer[1]")
    string join \n -- $answer[2..]

    set -l path (string sub --start (math 1 + (string length -- "$header[2]")) -- "$word")
    switch "$header[1]"
        case files
            string join \n -- "$header[2]"(__fish_complete_path "$path")
        case directories
            string join \n -- "$header[2]"(__fish_complete_directories "$path")
        case parts
            # Fish ends the word after a sole candidate, so that gets a twin.
            set -l names (string replace --regex '\t.*' '' -- $answer[2..])
            test (count $names) = 1; and printf '%s \t%s\n' $names 'and then more'
        case program
            set -l workload (string escape -- $words[$header[2]..]) "$token"
            complete --do-complete "$workload"
    end
end

complete --command kft --no-files --arguments '(__kft_complete)'
