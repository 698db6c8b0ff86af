# Restores ZDOTDIR, so that zsh continues with the user's start-up files, and adds the hooks.
# See ../launch_arguments.py.

_termkb_restore_zdotdir() {
    if [[ -n ${TERMKB_ZDOTDIR+set} ]]; then ZDOTDIR=$TERMKB_ZDOTDIR; else unset ZDOTDIR; fi
    unset TERMKB_ZDOTDIR
    unfunction _termkb_restore_zdotdir
}

# The name by which the wrapper recognizes a local directory. HOST may have any value.
typeset -g _termkb_host=${TERMKB_HOST-}
unset TERMKB_HOST

# The history functions report to ../history_policy.py.
typeset -g _termkb_had_histfile=${HISTFILE:+1} _termkb_had_savehist= _termkb_history_depth=0

_termkb_report_settings() {
    local state=on file
    if [[ -n ${HISTFILE+set} ]]; then
        _termkb_had_histfile=1
    elif [[ -z $_termkb_had_histfile ]]; then
        # Checked once: a start-up file may have set and unset HISTFILE before the first prompt.
        _termkb_had_histfile=0
        for file in ~/.zshenv(N-.r) ${ZDOTDIR-$HOME}/.z(shenv|profile|shrc|login)(N-.r); do
            if [[ -n ${(M)${(f)"$(<$file)"}:#(|[^\#]#[\;[:space:]])unset\ [^\#\;]#HISTFILE(|[\;[:space:]]*)} ]]; then
                _termkb_had_histfile=1
            fi
        done
    fi
    if (( ${SAVEHIST:-0} )); then _termkb_had_savehist=1; fi
    if [[ $_termkb_had_histfile == 1 && ${HISTFILE-} == (|/dev/null) ]] || (( _termkb_history_depth )); then
        state=off:file
    elif [[ -n $_termkb_had_savehist ]] && (( ! ${SAVEHIST:-0} )) || (( ${HISTSIZE:-0} <= 1 )); then
        state=off:size
    elif [[ -n ${HISTORY_IGNORE-} ]] || _termkb_has_history_hook; then
        state=filter
    fi
    if (( ! ${preexec_functions[(Ie)_termkb_check_line]:-0} )); then
        preexec_functions+=(_termkb_check_line)
    fi
    builtin printf '\e]133;H;%s;aid=termkb\a' $state >/dev/tty
}

_termkb_has_history_hook() {
    (( ${+functions[zshaddhistory]} )) || [[ -n ${zshaddhistory_functions-} ]]
}

_termkb_check_line() { {
    setopt local_options no_xtrace no_err_exit no_err_return
    # Under the user's glob options, and in a subshell since a bad pattern is a fatal error.
    local verdict=keep
    if [[ -n ${HISTORY_IGNORE-} ]] && ! ( [[ $1 != ${~HISTORY_IGNORE} ]] ); then
        verdict=skip
    fi
    emulate -L zsh -o extended_glob
    if _termkb_has_history_hook; then
        # The hooks have run, and `fc -W` omits a line that they rejected. Of the last two
        # entries either may be this line, as a hook may add it with `print -s`.
        # `-I` also omits a line that is excluded only from the file, and any line already saved_entries.
        local flags=-WI
        if [[ -o inc_append_history || -o share_history ]]; then flags=-W; fi
        local saved_entries=$(
            unset HISTORY_IGNORE
            setopt no_hist_save_by_copy hist_fcntl_lock extended_history
            HISTSIZE=2 SAVEHIST=2
            builtin fc $flags /dev/fd/1
        )
        if [[ $saved_entries != *$'\n: '* && $saved_entries != *\;$1 ]]; then verdict=skip; fi
    fi
    # If HISTFILE was never set, `fc -p` can be detected only from the command's text.
    if [[ $3 == (|*$'\n')fc\ -p(|$'\n'*) ]]; then
        (( ++_termkb_history_depth ))
    elif [[ $3 == *fc\ -P* ]] && (( _termkb_history_depth )); then
        (( _termkb_history_depth-- ))
    fi
    builtin printf '\e]133;H;%s;aid=termkb\a' $verdict >/dev/tty
} 2>/dev/null }

# The last report of each kind of list.
typeset -gA _termkb_reports

# Reports the items after $1 (a kind), if they have changed. See ../name_reports.py.
_termkb_report_list() {
    local kind=$1 index
    shift
    local items=${(pj:\x1f:)@}
    if [[ ${_termkb_reports[$kind]--} == "$items" ]]; then return; fi
    local text=${(pj:\x1f:)${(@)@//[[:cntrl:]]/ }}
    local count=$(( $#text / 1000 + 1 ))
    if (( count > 64 )); then count=0 text=; fi
    for (( index = 0; index == 0 || index < count; index++ )); do
        builtin printf '\e]133;S;%s;%d;%d;%s;aid=termkb\a' \
            $kind $index $count "${text[index * 1000 + 1, index * 1000 + 1000]}"
    done >/dev/tty
    _termkb_reports[$kind]=$items
}

# The redirections hide each hook from `set -x`.
_termkb_emit_markers() { {
    local _status=$?
    emulate -L zsh -o extended_glob -o no_multibyte -o no_xtrace
    # Before the local variables are declared, so that they are not reported.
    _termkb_report_list aliases "${(@k)aliases}" "${(@k)galiases}" "${(@v)aliases}" "${(@v)galiases}"
    _termkb_report_list functions ${(k)functions[(I)[^_]*]}
    _termkb_report_list variables ${(k)parameters[(I)[A-Za-z]*]}
    local MATCH MBEGIN MEND
    local url=${PWD//(#m)[^A-Za-z0-9\/._~-]/%${(l:2::0:)$(([##16] #MATCH))}}
    _termkb_report_settings
    # Not to standard output: an instant prompt captures that and prints a warning.
    builtin printf '\e]7373;path=%s\a' "${PATH//[[:cntrl:]]/}" >/dev/tty
    builtin printf '\e]133;D;%s;aid=termkb\a\e]7;file://%s\a\e]133;A;aid=termkb\a' \
        $_status $_termkb_host$url >/dev/tty
} 2>/dev/null }
typeset -ga precmd_functions
precmd_functions+=(_termkb_emit_markers)

if [[ -n ${TERMKB_STATE_FD-} && -o login ]]; then
    # The shell that this one replaces has run the files before .zshrc. See .zprofile.
    unsetopt global_rcs
else
    _termkb_restore_zdotdir
    if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then source "${ZDOTDIR-$HOME}/.zshenv"; fi
fi
