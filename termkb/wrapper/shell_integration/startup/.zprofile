# Read only by a login shell that has replaced another at the `termkb init` line. It restores the
# state that save_state.zsh has saved there, so that the user's .zprofile does not run again.

_termkb_restore_zdotdir
setopt global_rcs no_aliases  # a function may have an alias's name; the state sets every option
typeset -g _termkb_state="$(command cat <&$TERMKB_STATE_FD)"
exec {TERMKB_STATE_FD}<&-
unset TERMKB_STATE_FD
precmd_functions=()
{ builtin eval "$_termkb_state" } 2>/dev/null
unset _termkb_state
precmd_functions=(_termkb_emit_markers ${precmd_functions+"${precmd_functions[@]}"})
