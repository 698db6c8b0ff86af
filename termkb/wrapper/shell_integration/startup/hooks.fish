# Adds the hooks after the user's configuration has run. See ../launch_arguments.py.

function _termkb_emit_markers --on-event fish_prompt
    set -l exit_status $status
    set -l fish_trace
    _termkb_report_names
    # See ../history_policy.py.
    set -l state on
    if test -n "$fish_private_mode"
        set state off:private
    else if set -q fish_history; and test -z "$fish_history"
        set state off:session
    else if _termkb_has_history_filter
        set state filter
    end
    printf '\e]133;H;%s;aid=termkb\a' $state
    printf '\e]7373;path=%s\a' (string replace -ra '[[:cntrl:]]' '' -- "$PATH")
    printf '\e]133;D;%s;aid=termkb\a\e]7;file://%s\a\e]133;A;aid=termkb\a' \
        $exit_status $hostname(string escape --style=url -- $PWD)
end

function _termkb_report_names
    set -l fish_trace
    set -l function_names (functions --names)
    set -l abbreviations (abbr --show)
    if test "$function_names $abbreviations" != "$_termkb_alias_sources"
        set -gu _termkb_alias_sources "$function_names $abbreviations"
        _termkb_report_list functions $function_names
        _termkb_report_aliases (_termkb_list_loaded_functions $function_names)
    end
    _termkb_report_list variables (begin; set -gn; set -Un; end | string match -v '_*')
end

# Prints the functions among $argv that can be inspected without autoloading anything but an alias.
function _termkb_list_loaded_functions
    set -l fish_trace
    set -l files $fish_function_path/*.fish
    # fish 4 may have its own functions embedded in the executable.
    string match -q '3.*' -- $version; or set -a files (status list-files functions 2>/dev/null)
    set -l autoloadable (string replace -r '.*/(.*)\.fish$' '$1' -- $files '')
    string match -rv -- '^(?:'(string escape --style=regex -- $autoloadable | string join '|')')$' $argv
    for file in $__fish_config_dir/functions/*.fish
        if test -f $file -a -r $file; and string match -qr "^function .* --description 'alias " <$file
            string replace -r '.*/(.*)\.fish$' '$1' -- $file
        end
    end
end

# Reports the abbreviations, and the functions among $argv that `alias` has defined.
function _termkb_report_aliases
    set -l fish_trace
    set -l names
    set -l expansions
    for name in $argv
        set -l details (functions --details --verbose -- $name)
        if set -l match (string match -r -- '^alias [^ =]+[ =](.*)' "$details[5]")
            set -a names $name
            set -a expansions (string replace -a -- '\\\\' '\\' $match[2])
        end
    end
    for definition in (abbr --show)
        printf '%s\n' $definition | read -lat words
        # These three options make an abbreviation something other than a fixed command name.
        set -l index (contains -i -- -- $words)
        and not string match -qr -- '^--(regex|function|command)$' $words
        or continue
        set -a names $words[(math $index + 1)]
        set -a expansions "$words[-1]"
    end
    _termkb_report_list aliases $names $expansions
end

# Reports the items after the kind in $argv[1], if they have changed. See ../name_reports.py.
function _termkb_report_list --argument-names kind
    set -l fish_trace
    set -e argv[1]
    set -l last_report _termkb_reported_$kind
    if test "$kind $argv" = "$$last_report"
        return
    end
    set -l text (string replace -ra '[[:cntrl:]]' ' ' -- $argv | string join \x1f)
    set -l chunks (string match -ra '.{1,1000}' -- "$text"; or echo)
    set -l chunk_count (count $chunks)
    if test $chunk_count -gt 64
        set chunk_count 0
        set chunks ''
    end
    set -l index 0
    for chunk in $chunks
        printf '\e]133;S;%s;%s;%s;%s;aid=termkb\a' $kind $index $chunk_count $chunk
        set index (math $index + 1)
    end
    set -gu $last_report "$kind $argv"
end

function _termkb_has_history_filter
    not string match -q '3.*' -- $version; and functions -q fish_should_add_to_history
end

# fish keeps a rejected line in $history until the next one, so the filter is called again.
function _termkb_check_line --on-event fish_preexec
    set -l fish_trace
    # Redefining an alias changes no name.
    if string match -qr -- '\b(alias|source)\b|(^|\s)\.\s' $argv[1]
        set -gu _termkb_alias_sources
    end
    if _termkb_has_history_filter
        set -l verdict skip
        fish_should_add_to_history $argv[1] </dev/null >/dev/null 2>&1; and set verdict keep
        printf '\e]133;H;%s;aid=termkb\a' $verdict
    end
end
