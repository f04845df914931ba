"""`completions`: a static script for one shell, so that TAB starts no Python.

Each script is one table and a short walk over the words typed so far. A state is a place in the
command tree. The table's keys, and what each gives:

    "3 words"        the subcommands, each followed by its summary
    "3 flags"        the flags, each followed by its help
    "3 word list"    the state after that word; "3 segment" for any other word
    "3 value --db"   what the flag takes: `path`, `text`, or `choice` and the choices
    "3 more --at"    how many further words that flag takes
    "3 value 0"      the same for a positional; "3 value rest" for all further ones
    "3 ends 1"       that positional starts a `rest` list, so no flag follows it
    "first flags"    the built-in commands of a single-command program, which are words too
"""

from __future__ import annotations

import re
from typing import Literal

from .. import core
from ..core import CallContext, command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..core import App, ArgumentRecord, CommandRecord, RouteNode

    Table = dict[str, list[str]]


@command(read_only=True)
def run(ctx: CallContext, shell: Literal["bash", "zsh", "fish", "powershell"], /) -> str:
    """Print a shell completion script.

    Save it where the shell looks for it, and again when the commands change. CLI is this program.
    If it has no sub-commands, write `--completions`:

      bash  CLI completions bash > ~/.CLI.bash && echo '. ~/.CLI.bash' >> ~/.bashrc
      zsh   CLI completions zsh > ~/.CLI.zsh && echo '. ~/.CLI.zsh' >> ~/.zshrc
      fish  CLI completions fish > ~/.config/fish/completions/CLI.fish
      pwsh  CLI completions powershell > ~/.CLI.ps1  # then add `. ~/.CLI.ps1` to $PROFILE

    Args:
        shell: The shell to print it for.
    """
    table = build_table(ctx.app)
    if shell == "powershell":
        cases = ["\\t".join(map(dotnet_escaped, [key, *table[key]])) for key in table if table[key]]
    elif shell == "fish":
        cases = [
            f"        case {keys}\n            printf '%s\\n' {values}"
            for keys, values in group_into_cases(table, fish_quote, " ")
        ]
    else:
        cases = [
            f"    {keys}) reply=({values}) ;;"
            for keys, values in group_into_cases(table, sh_quote, "|")
        ]
    # One underscore for each odd character would give `a-b` and `a.b` the same functions.
    function = "_" + re.sub(r"[^a-zA-Z0-9]", lambda c: f"_{ord(c[0]):x}", ctx.app.name)
    scripts = {"bash": SH_WALK + BASH, "zsh": "#compdef NAME\n" + SH_WALK + ZSH}
    script = {**scripts, "fish": FISH, "powershell": POWERSHELL}[shell]
    parts = {"FUNCTION": function, "NAME": ctx.app.name, "CASES": "\n".join(cases)}
    return re.sub("|".join(parts), lambda match: parts[match[0]], script)


def build_table(app: App) -> Table:
    """Return the table that the script looks words up in. The module's docstring lists its keys."""
    records: dict[str, CommandRecord] = {}
    routes: list[str] = []
    summaries: dict[str, str] = {}
    for listing in (app.argv_listing(), app.built_in_catalog.listing()):
        records |= {core.record_route(record): record for record in listing.records}
        routes += map(core.record_route, listing.headings)
        summaries |= listing.groups | {
            heading["name"]: heading["summary"] for heading in listing.headings
        }

    table = global_entries()
    if app.program.is_single:
        table["first flags"] = table.pop("0 flags")
    # Use the core's route tree, so that TAB offers exactly the commands that would run.
    hidden = {route for route, record in records.items() if "hidden" in record}
    nodes = [core.RouteNode.root(routes)]
    is_single = app.program.is_single
    for state, node in enumerate(nodes):  # the loop appends each node's children
        if node.complete and node.complete.route in records:
            add_command(table, state, records[node.complete.route])
        elif state == 0 and is_single:
            for record in app.argv_listing().records:
                add_command(table, state, record)
        elif first_record := records.get(node.partials[0].route) if node.partials else None:
            group = node.partials[0].name_so_far()
            add_flags(
                table, state, [f for f in first_record["flags"] if core.is_shared_at(f, group)]
            )
        for word in node.by_next_word:
            child, typed = node.after_word(word), [word] if state else app.program.words_for(word)
            if child and typed not in ([], ["--help"]):
                table[f"{state} word {typed[0]}"] = [str(len(nodes))]
                nodes.append(child)
                summary = summaries.get(child.partials[0].name_so_far(), "")
                key = "first flags" if typed != [word] else f"{state} words"
                if not hidden.issuperset(partial.route for partial in child.partials):
                    table.setdefault(key, []).extend([*typed, core.one_line(summary)])
        if child := node.after_segment():
            table[f"{state} segment"] = [str(len(nodes))]
            nodes.append(child)
            if flag := segment_flag(node, records):
                table.setdefault(f"{state} value 0", value_kind(flag))
    for help_route in () if is_single else app.built_in.core:  # these take a command's name
        table[f"0 word {help_route}"] = ["0"]
    return table


def global_entries() -> Table:
    """Return the table's entries for the global flags and --version."""
    table: Table = {"global flags": ["-h", core.GLOBAL_FLAGS["--help"].about]}
    for name, flag in core.GLOBAL_FLAGS.items():
        table["global flags"] += [name, flag.about]
        if flag.value:
            table[f"global value {name}"] = ["text"]
    table["0 flags"] = ["--version", "Show the version."]
    return table


def segment_flag(node: RouteNode, records: dict[str, CommandRecord]) -> ArgumentRecord | None:
    """Return the flag that can be given instead of the route's next segment."""
    partial = node.before_segment[0]
    flags = records[partial.route]["flags"] if partial.route in records else []
    return next((flag for flag in flags if flag.get("segment") == partial.rest[0]), None)


def add_command(table: Table, state: int, record: CommandRecord) -> None:
    """Add the entries for a command's flags and positionals to the completion table."""
    add_flags(table, state, record["flags"])
    index = 0
    for entry in record["positionals"] + [flag for flag in record["flags"] if "positional" in flag]:
        if "rest" in entry:
            table[f"{state} ends {index}"] = ["yes"]
        for _ in range(entry.get("words") or 1):
            table[f"{state} value {'rest' if 'multiple' in entry else index}"] = value_kind(entry)
            index += 1
    for entry in core.argument_records(record):
        if (file_flag := entry.get("fileFlag")) and "hidden" not in entry:
            table[f"{state} flags"] += [file_flag, core.one_line(entry["description"])]
            table[f"{state} value {file_flag}"] = ["path"]


def add_flags(table: Table, state: int, flags: list[ArgumentRecord]) -> None:
    """Add each spelling of these flags, and the values it takes, to the completion table."""
    names_and_help = table.setdefault(f"{state} flags", [])
    for flag in flags:
        description = core.one_line(flag["description"])
        for name in filter(None, [flag["name"], *(flag.get("aliases") or ()), flag.get("short")]):
            names_and_help += [] if "hidden" in flag else [name, description]
            if core.takes_value(flag):
                table[f"{state} value {name}"] = value_kind(flag)
            if word_count := flag.get("words"):
                table[f"{state} more {name}"] = [str(word_count - 1)]
        if flag.get("default") is True and not core.takes_value(flag) and "hidden" not in flag:
            names_and_help += [f"--no-{flag['name'][2:]}", description]


def value_kind(entry: ArgumentRecord) -> list[str]:
    """Return what TAB should offer as the value: `choice` and the choices, `path`, or `text`."""
    if choices := entry.get("choiceNames") or entry.get("choices") or entry.get("suggestions"):
        return ["choice", *filter(str.isprintable, map(core.as_text, choices))]
    return ["path" if "path" in entry["type"].replace("|", " ").split() else "text"]


def group_into_cases(
    table: Table, quote: Callable[[str], str], separator: str
) -> list[tuple[str, str]]:
    """Merge the keys that have equal values into one shell case, which keeps the script small."""
    keys_by_values: dict[str, list[str]] = {}
    for key, values in table.items():
        if values:
            keys_by_values.setdefault(" ".join(map(quote, values)), []).append(quote(key))
    return [(separator.join(names), values) for values, names in keys_by_values.items()]


def sh_quote(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def fish_quote(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def dotnet_escaped(text: str) -> str:
    """Escape text for `[regex]::Unescape`, in ASCII, since Windows PowerShell guesses encodings."""

    def escapes(match: re.Match[str]) -> str:
        return "\\u" + match[0].encode("utf-16-be", "surrogatepass").hex("u", 2).replace("u", "\\u")

    return re.sub(r"[^ -~]|['\\]", escapes, text)


SH_WALK = r"""# Completions for NAME.
FUNCTION_table() {
  case "$1" in
CASES
    *) reply=(); return 1 ;;
  esac
}

# Takes the words before the cursor, with the word at it in $current. Sets $kind and $choices for
# a value, $offers for words and flags, and $prefix to the `--flag=` before a value.
FUNCTION_walk() {
  local state=0 count=0 more=0 word flag= ended= fixed=
  local -a reply
  for word in "$@"; do
    if ((more)); then more=$((more - 1))
    elif [[ -n $flag ]]; then flag=
    elif [[ -z $ended && $word == -- ]]; then ended=1 fixed=1
    elif [[ -z $fixed ]] && FUNCTION_table "$state word $word"; then state=${reply[*]}
    elif [[ -z $ended && ( $word == --?* || $word == -[a-zA-Z]* ) ]]; then
      if FUNCTION_table "$state value $word" || FUNCTION_table "global value $word"; then
        flag=$word
        if FUNCTION_table "$state more $word"; then more=${reply[*]}; fi
      fi
    elif [[ -z $fixed ]] && FUNCTION_table "$state segment"; then state=${reply[*]}
    else
      if FUNCTION_table "$state ends $count"; then ended=1; fi
      count=$((count + 1)) fixed=1
    fi
  done
  if [[ -z $flag$ended && $current == --*=* ]]; then flag=${current%%=*} prefix=${current%%=*}=; fi
  if [[ -n $flag ]]; then FUNCTION_table "$state value $flag"
  elif [[ -z $ended && $current == -* ]]; then
    FUNCTION_table "$state flags"; offers=("${reply[@]}")
    if ((!$#)); then FUNCTION_table "first flags"; offers+=("${reply[@]}"); fi
    FUNCTION_table "global flags"; offers+=("${reply[@]}"); reply=()
  else
    if [[ -z $fixed ]]; then FUNCTION_table "$state words"; offers=("${reply[@]}"); fi
    FUNCTION_table "$state value $count" || FUNCTION_table "$state value rest"
  fi
  set -- "${reply[@]}"
  if (($#)); then kind=$1; shift; choices=("$@"); fi
}
"""

BASH = r"""
FUNCTION() {
  local line=${COMP_LINE:0:COMP_POINT} current= kind= prefix= word gap index
  local -a words=() offers=() choices=()
  # Bash splits words at = and : too. Put together what no space parts.
  for ((index = 0; index <= COMP_CWORD; index++)); do
    gap=${line%%[![:space:]]*}; line=${line#"$gap"}
    if [[ -n $gap ]]; then words+=("$current"); current=; fi
    word=${line:0:${#COMP_WORDS[index]}}; line=${line:${#word}}; current+=$word
  done
  FUNCTION_walk "${words[@]:1}"
  COMPREPLY=()
  for ((index = 0; index < ${#offers[@]}; index += 2)); do choices+=("${offers[index]}"); done
  # $2 is the part of the word that bash will replace.
  local typed=${current#"$prefix"} kept=${current%"$2"} format=%q
  kept=${kept#"$prefix"}
  if [[ $typed == [\"\']* ]]; then typed=${typed:1} kept=${kept:1} format=%s; fi
  for word in "${choices[@]}"; do
    printf -v word "$format" "$word"
    if [[ $word == "$typed"* ]]; then COMPREPLY+=("${word#"$kept"}"); fi
  done
  if [[ $kind != path ]]; then compopt +o default 2>/dev/null; fi
  return 0
}
complete -o default -F FUNCTION NAME
"""

ZSH = r"""
FUNCTION() {
  local current=$PREFIX kind= prefix= name about result=1
  local -a offers choices described
  FUNCTION_walk "${(@Q)words[2,CURRENT-1]}"
  if [[ -n $prefix ]]; then compset -P 1 '*='; fi
  for name about in "${offers[@]}"; do described+=("$name${about:+:${about//\\/\\\\}}"); done
  if (($#described)); then _describe NAME described && result=0; fi
  if (($#choices)); then compadd -a choices && result=0; fi
  if [[ $kind == path ]]; then _files && result=0; fi
  return result
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
  FUNCTION "$@"
else
  (($+functions[compdef])) || { autoload -Uz compinit && compinit; }
  compdef FUNCTION NAME
fi
"""

FISH = r"""# Completions for NAME.
function FUNCTION_table
    switch $argv[1]
CASES
        case '*'
            return 1
    end
end

function FUNCTION
    set -l state 0
    set -l count 0
    set -l more 0
    set -l flag
    set -l ended
    set -l fixed
    set -l prefix ''
    set -l reply
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    for word in $words[2..]
        if test $more -gt 0
            set more (math $more - 1)
        else if test -n "$flag"
            set flag
        else if test -z "$ended"; and contains -- $word --
            set ended 1
            set fixed 1
        else if test -z "$fixed"; and set reply (FUNCTION_table "$state word $word")
            set state $reply
        else if test -z "$ended"; and string match -qr -- '^(--.+|-[a-zA-Z].*)$' $word
            set reply (FUNCTION_table "$state value $word"; or FUNCTION_table "global value $word")
            and set flag $word
            and set more (FUNCTION_table "$state more $word"; or echo 0)
        else if test -z "$fixed"; and set reply (FUNCTION_table "$state segment")
            set state $reply
        else
            FUNCTION_table "$state ends $count" >/dev/null; and set ended 1
            set count (math $count + 1)
            set fixed 1
        end
    end
    if test -z "$flag$ended"; and string match -q -- '--*=*' "$current"
        set flag (string split -m1 -f1 -- = $current)
        set prefix $flag=
        set current (string split -m1 -f2 -- = $current)
    end
    set -l offers
    set reply
    if test -n "$flag"
        set reply (FUNCTION_table "$state value $flag")
    else if test -z "$ended"; and string match -q -- '-*' "$current"
        set offers (FUNCTION_table "$state flags"; FUNCTION_table "global flags")
        set -q words[2]; or set -a offers (FUNCTION_table "first flags")
    else
        test -z "$fixed"; and set offers (FUNCTION_table "$state words")
        set reply (FUNCTION_table "$state value $count"; or FUNCTION_table "$state value rest")
    end
    set -q offers[1]; and printf '%s\t%s\n' $offers
    switch "$reply[1]"
        case choice
            printf '%s\n' $prefix$reply[2..]
        case path
            # Fish completes files for a command that it does not know.
            printf '%s\n' $prefix(complete -C "FUNCTION_files $current")
    end
end
complete -c NAME -e
complete -c NAME -f -a '(FUNCTION)'
"""

POWERSHELL = r"""# Completions for NAME.
Register-ArgumentCompleter -Native -CommandName 'NAME', 'NAME.exe' -ScriptBlock {
  param($current, $ast, $cursor)
  $typed = $current
  $rows = '
CASES
'
  function Find($key) {
    $start = $rows.IndexOf("`n$key\t", [StringComparison]::Ordinal) + 1
    if (-not $start) { return }
    $row = $rows.Substring($start, $rows.IndexOf([char]10, $start) - $start).TrimEnd([char]13)
    [regex]::Unescape($row).Split([char]9) | Select-Object -Skip 1
  }
  $state, $count, $more, $flag, $prefix, $ended, $fixed = 0, 0, 0, '', '', $false, $false
  $first = @(Find 'first flags')
  foreach ($element in $ast.CommandElements | Select-Object -Skip 1) {
    if ($element.Extent.EndOffset -ge $cursor) { break }
    $word, $first = $element.Extent.Text.Trim("'`""), @()
    if ($more) { $more-- }
    elseif ($flag) { $flag = '' }
    elseif (-not $ended -and $word -eq '--') { $ended = $fixed = $true }
    elseif (-not $fixed -and ($next = @(Find "$state word $word"))) { $state = $next[0] }
    elseif (-not $ended -and $word -match '^(--.|-[a-z])') {
      if ((Find "$state value $word") -or (Find "global value $word")) {
        $flag, $more = $word, [int](Find "$state more $word")
      }
    }
    elseif (-not $fixed -and ($next = @(Find "$state segment"))) { $state = $next[0] }
    else {
      if (Find "$state ends $count") { $ended = $true }
      $count++; $fixed = $true
    }
  }
  if (-not $flag -and -not $ended -and $current -match '^(--[^=]*)=(.*)') {
    $flag, $prefix, $current = $Matches[1], "$($Matches[1])=", $Matches[2]
  }
  $offers, $value = @(), @()
  if ($flag) { $value = @(Find "$state value $flag") }
  elseif (-not $ended -and $current.StartsWith('-')) {
    $offers = @(Find "$state flags") + @(Find 'global flags') + $first
  }
  else {
    if (-not $fixed) { $offers = @(Find "$state words") }
    $value = @(Find "$state value $count")
    if (-not $value) { $value = @(Find "$state value rest") }
  }
  $current = $current.Trim("'`"")
  foreach ($choice in $value | Select-Object -Skip 1) { $offers += $choice, '' }
  $found = @(for ($index = 0; $index -lt $offers.Count; $index += 2) {
    $name, $about = $offers[$index], $offers[$index + 1]
    if (-not $name -or -not $name.StartsWith($current, [StringComparison]::Ordinal)) { continue }
    $text = $prefix + $name
    if ($name -notmatch '^-{0,2}[a-z][\w-]*$') {
      $text = "'" + ($text -replace "['\u2018-\u201b]", '$0$0') + "'"
    }
    if (-not $about) { $about = $name }
    [Management.Automation.CompletionResult]::new($text, $name, 'ParameterValue', $about)
  })
  if ($value -and $value[0] -eq 'path') {
    $found += [Management.Automation.CompletionCompleters]::CompleteFilename($current) | % {
      $text = $_.CompletionText -replace "^'?", "`$0$prefix"
      [Management.Automation.CompletionResult]::new($text, $_.ListItemText, $_.ResultType, $text)
    }
  }
  if ($found) { $found } elseif ($typed) { $typed } # with no answer, PowerShell offers files
}
"""
