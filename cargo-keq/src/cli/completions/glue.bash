
# `keq` is no command. Its completion takes the words after `cargo`, and cargo's own gets the rest.
complete -r keq
if ! complete -p cargo &>/dev/null && declare -F _completion_loader >/dev/null; then
    _completion_loader cargo || true
fi
if [[ $(complete -p cargo 2>/dev/null) =~ -F\ ([^ ]+) && ${BASH_REMATCH[1]} != _cargo_keq ]]; then
    _cargo_without_keq=${BASH_REMATCH[1]}
fi

_cargo_keq() {
    local start=1
    if [[ ${COMP_WORDS[1]} == +* ]]; then start=2; fi
    if [[ ${COMP_WORDS[start]} == keq ]] && ((COMP_CWORD > start)); then
        local words=("${COMP_WORDS[@]:start}") index=$((COMP_CWORD - start))
        local COMP_WORDS=("${words[@]}") COMP_CWORD=$index
        _keq keq "$2" "$3"
    elif [[ -n ${_cargo_without_keq-} ]]; then
        "$_cargo_without_keq" "$@"
    elif ((COMP_CWORD == start)) && [[ -n $2 && keq == "$2"* ]]; then
        COMPREPLY=(keq)
    fi
}
complete -F _cargo_keq -o bashdefault -o default cargo
