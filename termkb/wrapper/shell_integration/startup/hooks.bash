# Runs bash's start-up files, then installs the prompt hook. See ../launch_arguments.py.
# The functions are defined first, so that the user's aliases are not expanded in them.

# The last aliases, functions, variables and output of compgen. An array is never exported.
_termkb_reports=(- - - -)
# The $_ of the last prompt, and the value of SECONDS when compgen last ran.
_termkb_listing_state=('' '')
_termkb_hook_command=(_termkb_emit_markers)
# The name by which the wrapper recognizes a local directory. HOSTNAME may have any value.
_termkb_host=("${TERMKB_HOST-}")
unset TERMKB_HOST

# Reports the items after $1 (an index in _termkb_reports) and $2 (a kind), if they have changed.
# See ../name_reports.py.
_termkb_report_list() {
    local slot=$1 kind=$2 IFS=$'\37' LC_ALL=C text index=0 count
    shift 2
    text="$*"
    if builtin test "$text" = "${_termkb_reports[slot]}"; then return; fi
    count=$((${#text} / 1000 + 1))
    if ((count > 64)); then count=0 text=; else text="${*//[[:cntrl:]]/ }"; fi
    while ((index == 0 || index < count)); do
        builtin printf '\e]133;S;%s;%s;%s;%s;aid=termkb\a' \
            "$kind" "$index" "$count" "${text:index * 1000:1000}"
        index=$((index + 1))
    done >/dev/tty
    _termkb_reports[slot]="$*"
}

# Succeeds if the command whose last argument was $1 may have changed a function or variable name.
# A definition leaves $_ unchanged, an assignment empties it, and `source` leaves a file's name.
# A path with a slash is not tested, since it may be on a hung mount.
# Other changes are found by the first prompt 30 seconds after the last listing.
_termkb_is_listing_due() {
    local previous=${_termkb_listing_state[0]} listing_time=${_termkb_listing_state[1]}
    _termkb_listing_state[0]=$1
    [[ -z $listing_time || -z $1 || $1 == "$previous" || $1 == *[=\(/]* ]] ||
        ((${SECONDS:-0} - listing_time >= 30 || ${SECONDS:-0} < listing_time)) ||
        [[ $'\n'${_termkb_reports[3]}$'\n' == *$'\n'"$1"$'\n'* || -f $1 ]] ||
        [[ $1 == [A-Za-z]* && $1 != *[!A-Za-z0-9_]* && -n ${!1+set} ]]
}

# $1 is the last command's $_. Local variables begin with `_`, so that they are not reported.
_termkb_report_names() {
    # The array is unset in a child shell that has inherited the hook.
    if [[ -z ${_termkb_reports+set} ]] || ((BASH_VERSINFO[0] < 4)); then return; fi
    local _options=$- _listing _functions _variables
    builtin set +x  # BASH_XTRACEFD may be a log file
    _termkb_report_list 0 aliases "${!BASH_ALIASES[@]}" "${BASH_ALIASES[@]}"
    if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 503)); then
        builtin compgen -V _functions -A function -X '_*'
        builtin compgen -V _variables -v -X '_*'
    elif _termkb_is_listing_due "$1"; then
        # Older versions can list functions only on standard output, which costs a fork.
        _termkb_listing_state[1]=${SECONDS:-0}
        _listing=$(builtin compgen -v -X '_*'; builtin echo =; builtin compgen -A function -X '_*')
        if builtin test "$_listing" != "${_termkb_reports[3]}"; then  # splitting it is slow
            _termkb_reports[3]=$_listing _variables=${_listing%=*}
            _functions=${_listing:${#_variables}+1}
        fi
    fi
    if [[ -n ${_variables-} ]]; then  # empty if unchanged, or if bash was built without compgen
        _termkb_report_list 1 functions "${_functions[@]-}"
        _termkb_report_list 2 variables "${_variables[@]}"
    fi
    if [[ $_options == *x* ]]; then builtin set -x; fi
}

_termkb_emit_markers() {
    local _status=$? _last_argument=${_-}
    _termkb_report_names "$_last_argument"
    _termkb_follow_export
    local LC_ALL=C remainder=${PWD-} path=${PATH-} url= unreserved byte history=on
    # Percent-encode the directory for OSC 7.
    while unreserved=${remainder%%[!A-Za-z0-9/._~-]*}; [[ $unreserved != "$remainder" ]]; do
        remainder=${remainder:${#unreserved}}
        builtin printf -v byte %d "'${remainder:0:1}"
        builtin printf -v url %s%%%02X "$url$unreserved" $((byte & 255))
        remainder=${remainder:1}
    done
    # See ../history_policy.py.
    if [[ ! -o history ]]; then
        history=off:option
    elif [[ -z ${HISTFILE-} || $HISTFILE == /dev/null ]]; then
        history=off:file
    elif [[ ${HISTSIZE-} == 0 || ${HISTFILESIZE-} == 0 ]]; then
        history=off:size
    elif [[ -n ${HISTIGNORE-} ]]; then
        history=glob:${HISTIGNORE//[[:cntrl:]]/?}
        if builtin shopt -q extglob; then history=ext$history; fi
    fi
    builtin printf '\e]133;H;%s;aid=termkb\a' "$history" >/dev/tty
    builtin printf '\e]7373;path=%s\a' "${path//[[:cntrl:]]/}" >/dev/tty
    builtin printf '\e]133;D;%s;aid=termkb\a\e]7;file://%s\a\e]133;A;aid=termkb\a' \
        "$_status" "${_termkb_host-}$url$remainder" >/dev/tty
    return "$_status"
}

# The hook as a bash-preexec function.
_termkb_run_precmd() { { _termkb_emit_markers || :; } 2>/dev/null; }

# Makes the hook run before each prompt, in the way that changes the least. $1 is the DEBUG trap.
_termkb_install_hook() {
    local status=$? variable_flags prompt_flags
    builtin unset _termkb_startup_file
    # Preserves the exit status without triggering `set -e` or an ERR trap; hidden from `set -x`.
    local hook='{ _termkb_emit_markers && :; } 2>/dev/null'
    # The same for an exported variable. A child shell has no hook, and only keeps its status.
    local inheritable_hook='{ eval "${_termkb_hook_command-(exit $?)}" && :; } 2>/dev/null'
    _termkb_read_flags variable_flags PROMPT_COMMAND
    if [[ ${PROMPT_COMMAND[*]-} == *__bp_* ]]; then
        # bash-preexec takes any command after its own for the user's next command.
        precmd_functions+=(_termkb_run_precmd)
    elif [[ $variable_flags == *r* || ($variable_flags == *x* && $variable_flags != *a*) ]]; then
        # An array is not exported, so PROMPT_COMMAND stays as it is if PS1 can run the hook.
        _termkb_read_flags prompt_flags PS1
        if [[ $prompt_flags != *r* ]] && builtin shopt -q promptvars && {
            [[ $variable_flags == *r* ]] ||
                [[ $prompt_flags != *x* && ${PROMPT_COMMAND-}$(builtin declare -f) != *PS[1]=* ]]
        }; then
            builtin printf -v PS1 '$(%s)%s' "$inheritable_hook" "${PS1-}"
        elif [[ $variable_flags != *r* ]]; then
            PROMPT_COMMAND=$inheritable_hook$'\n'${PROMPT_COMMAND-}
        fi
    elif ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)) &&
        [[ -z $1 && ${PROMPT_COMMAND[*]-} != *DEBUG* ]]; then
        # A separate array element receives the command's $? and survives `PROMPT_COMMAND=...`.
        PROMPT_COMMAND[0]=${PROMPT_COMMAND[0]-}
        PROMPT_COMMAND+=("$hook")
    else
        # A DEBUG trap would treat a hook that runs last as the user's next command.
        PROMPT_COMMAND=$hook$'\n'${PROMPT_COMMAND-}
    fi
    return "$status"
}

# Sets the variable named $1 to the attribute letters of the variable named $2.
_termkb_read_flags() {
    local declaration=
    if [[ -n ${!2+set} ]]; then declaration=$(builtin declare -p "$2"); fi
    declaration=${declaration#declare -}
    builtin printf -v "$1" %s "${declaration%% *}"
}

# Makes PROMPT_COMMAND a string again if the user has exported it since the hook became an element.
_termkb_follow_export() {
    if [[ ${PROMPT_COMMAND[1]-} == *_termkb_emit_markers* && ${#PROMPT_COMMAND[@]} == 2 ]] &&
        [[ ${PROMPT_COMMAND@a} == ax ]]; then
        local command=${PROMPT_COMMAND[0]}
        builtin unset PROMPT_COMMAND
        builtin export PROMPT_COMMAND="$command"
        _termkb_install_hook '' || :
    fi
}

# Gives the functions that ../launch_arguments.py has renamed their own names, which are in $1.
_termkb_restore_functions() {
    local names=$1 index=0 definition
    while [[ -n $names ]]; do
        if definition=$(builtin declare -f "_termkb_function_$index"); then
            builtin eval "function ${names%% *} ${definition#* }"
            builtin export -f "${names%% *}"
            builtin unset -f "_termkb_function_$index"
        fi
        names=${names#* } index=$((index + 1))
    done
}

if [[ -n ${TERMKB_POSIX-} ]]; then
    set +o posix
    shopt -u inherit_errexit 2>/dev/null
    [[ ${HISTFILE-} == ~/.sh_history ]] && HISTFILE=~/.bash_history
    [[ ${MAILCHECK-} == 600 ]] && MAILCHECK=60
    if [[ -n ${TERMKB_ENV+set} ]]; then ENV=$TERMKB_ENV; else unset ENV; fi
    _termkb_restore_functions "${TERMKB_FUNCTIONS-}"
    unset TERMKB_POSIX TERMKB_ENV TERMKB_FUNCTIONS
fi

if [[ -n ${TERMKB_PROFILES-} ]]; then
    unset TERMKB_PROFILES
    _termkb_startup_file=${TERMUX_VERSION:+${PREFIX-}}/etc/profile
    if [[ -r $_termkb_startup_file ]]; then . "$_termkb_startup_file"; fi
    if [[ -r ~/.bash_profile ]]; then
        . ~/.bash_profile
    elif [[ -r ~/.bash_login ]]; then
        . ~/.bash_login
    elif [[ -r ~/.profile ]]; then
        . ~/.profile
    fi
elif [[ -n ${TERMKB_RCFILE-} ]]; then
    _termkb_startup_file=$TERMKB_RCFILE
    unset TERMKB_RCFILE
    if [[ -e $_termkb_startup_file ]]; then . "$_termkb_startup_file"; fi
fi

_termkb_install_hook "$(trap -p DEBUG)" && :
