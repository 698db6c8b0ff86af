# Prints the commands that give a new zsh the state of this one. See .zprofile.
# A process inherits the directory, the umask and the limits. This file is sourced in a subshell at
# the `termkb init` line, and fails unless that is near the top of a login shell's .zshrc.

_termkb_print_state() {
    local -A _termkb_options=("${(@kv)options[@]}")
    emulate -L zsh -o extended_glob -o no_all_export
    local _termkb_name _termkb_zshrc=${ZDOTDIR-$HOME}/.zshrc
    [[ -o login && ${funcstack[-1]} == $_termkb_zshrc ]] || return 1
    # The commands above the line run again, on top of this state, so they must not extend a value.
    local _termkb_above=${"$(<$_termkb_zshrc)"%%termkb(|[\'\"]) init*}
    local -a _termkb_lines=("${(@f)_termkb_above}")
    _termkb_lines=(${_termkb_lines[1,-2]:#[[:space:]]#\#*})
    [[ $_termkb_above != "$(<$_termkb_zshrc)" ]] || return 1
    [[ " $_termkb_lines" != *(\$[A-Za-z_\{\(]|\`|+=|[[:space:]\;\&](source|.|eval)\ )* ]] || return 1

    # What describes the process, and what zsh derives from other variables.
    local _termkb_volatile='_|_termkb_*|TERMKB_(TTY|PID|UNDO|STATE_FD)|[^A-Za-z_]*|argv|ARGC'
    _termkb_volatile+='|(|E)[UG]ID|USERNAME|SHLVL|PWD|RANDOM|SECONDS|COLUMNS|LINES|TTY|ERRNO'
    _termkb_volatile+='|TRY_BLOCK_*|ZSH_*|pipestatus|signals|histchars|HISTCHARS|prompt|PROMPT(|[234])'

    builtin zmodload -L
    builtin print -r -- "_termkb_names=(${(@qk)parameters})"
    builtin print -r -- 'unset _termkb_names ${${(k)parameters[(R)*-export*]}:|_termkb_names}'
    for _termkb_name in ${(k)parameters}; do
        if [[ $_termkb_name == ${~_termkb_volatile} ]]; then continue; fi
        case ${parameters[$_termkb_name]} in
            (undefined|*-hide*special*|*-readonly*special*|*-local*) ;;
            (*)  # a variable that the system's zshenv has made read-only must not end the script
                builtin print '{'
                builtin typeset -p -- $_termkb_name
                builtin print '} always { TRY_BLOCK_ERROR=0 }' ;;
        esac
    done
    # A function that is not loaded yet is printed as a call of `autoload -X`.
    builtin unfunction _termkb_print_state
    builtin functions
    builtin alias -L
    builtin alias -sL
    builtin hash -dL
    if builtin zmodload -e zsh/zutil; then builtin zstyle -L; fi
    if builtin zmodload -e zsh/zle; then
        builtin zle -lL
        for _termkb_name in emacs viins vicmd; do builtin bindkey -LM $_termkb_name; done
        builtin bindkey -lL main
    fi
    local _termkb_fixed='interactive|login|monitor|zle|shinstdin|stdin|onecmd|singlecommand'
    for _termkb_name in ${${(k)_termkb_options}:#(${~_termkb_fixed}|privileged|restricted)}; do
        builtin print -r -- ${${_termkb_options[$_termkb_name]/on/setopt}/off/unsetopt} $_termkb_name
    done
}

_termkb_state=$(_termkb_print_state) || return 1
# A syntax error would discard all of the state, so the text must be a valid function body.
builtin setopt no_aliases no_rc_quotes
{ functions[_termkb_check]=$_termkb_state } 2>/dev/null
(( ${+functions[_termkb_check]} )) || return 1
builtin print -r -- "$_termkb_state"
