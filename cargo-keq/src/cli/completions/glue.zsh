
# For a shell that has no completion for cargo itself.
if (( ! $+_comps[cargo] )); then
    _cargo_with_only_keq() {
        [[ $words[2] == keq ]] && (( CURRENT > 2 )) || { _default; return }
        shift words
        (( CURRENT-- ))
        _cargo-keq
    }
    compdef _cargo_with_only_keq cargo
fi
