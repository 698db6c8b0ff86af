"""Renders lines of roff, in the man or mdoc macro package, as plain text."""

import re

#: Marks the start of italics, which is all that separates `-p` from its placeholder in `-pNAME`.
ITALIC_MARKER = "\x01"

_ESCAPE = re.compile(
    r"""\\(?:
        ["\#].* | s[-+]?(?:\d|\(\d\d|\[\d*\]) | [hvwlLDNXZo]'[^']*'
        | [f*nmMFk](?:\(..|\[[^\]]*\]|.) | \(.. | \[[^\]]*\] | .
    )""",
    re.VERBOSE,
)
_CHARACTERS = {
    **dict.fromkeys(("-", "hy", "mi", "en", "em", "--"), "-"),
    **dict.fromkeys((" ", "~", "0", "t"), " "),
    **dict.fromkeys(("aq", "Aq", "oq", "cq", "'", "aa"), "'"),
    **dict.fromkeys(("dq", "lq", "rq", "Lq", "Rq", 'L"', 'R"', "C`", "C'"), '"'),
    **dict.fromkeys(("e", "rs", "\\"), "\\"),
    **dict.fromkeys(("ba", "bv", "or"), "|"),
    **{".": ".", "_": "_", "`": "`", "ga": "`", "ti": "~", "ha": "^", "la": "<", "ra": ">"},
    **{"lB": "[", "rB": "]", "lC": "{", "rC": "}", "pl": "+", "eq": "=", "sl": "/", "C+": "C++"},
}
_STRING_DEFINITION = re.compile(r'\n\.ds +(\S+) +([^"\n]{1,40})(?=\n)')
_STRING_USE = re.compile(r"\\\*(\(..|\[\w*\]|.)")
_MACRO_ARGUMENT = re.compile(r'"((?:[^"]|"")*)"?|((?:\\.|[^\s\\])+)')
_FONT_MACROS = frozenset(("B", "I", "SM", "SB", "BI", "BR", "IB", "IR", "RB", "RI"))
_MDOC_ENCLOSURES = {"Op": "[]", "Pq": "()", "Aq": "<>", "Brq": "{}", "Bq": "[]"} | dict.fromkeys(
    ("Dq", "Qq", "Sq", "Ql"), '""'
)
_MDOC_WORDS = {"Oo": "[", "Oc": "]", "Po": "(", "Pc": ")", "Ux": "UNIX", "Bx": "BSD"}
_MDOC_MACROS = frozenset(
    (
        *("Fl", "Ar", "Cm", "Ic", "Li", "Pa", "Ev", "Va", "Dv", "Em", "Sy", "No", "Nm", "Nd", "Xr"),
        *("Ns", "Xo", "Xc", "Tn", "Sx", "Fn", "Er", "Pf", *_MDOC_ENCLOSURES, *_MDOC_WORDS),
    )
)


def expand_strings(source: str) -> str:
    """Replace each use of a string that `source` defines unconditionally with `.ds`."""
    definitions = dict(_STRING_DEFINITION.findall("\n" + source))
    if not definitions:
        return source
    return _STRING_USE.sub(lambda match: definitions.get(match[1].strip("([]"), match[0]), source)


def split_macro(line: str) -> tuple[str, str]:
    """Return the macro that `line` calls and its arguments; the macro of a text line is empty."""
    if not line.startswith((".", "'")):
        return "", line
    macro, _, arguments = line[1:].lstrip().replace("\t", " ").partition(" ")
    return macro or ".", arguments


def split_arguments(arguments: str) -> list[str]:
    matches = _MACRO_ARGUMENT.findall(arguments.partition('\\"')[0])
    return [quoted.replace('""', '"') or bare for quoted, bare in matches]


def render_line(line: str, program: str) -> str | None:
    """Return the text that `line` prints, or None if it is a layout request."""
    macro, arguments = split_macro(line)
    if not macro:
        return replace_escapes(line)
    if macro in _FONT_MACROS:
        fonts, separator = (macro, "") if len(macro) == 2 and macro[0] != "S" else (macro * 2, " ")
        return separator.join(
            ITALIC_MARKER * (fonts[index % 2] == "I") + replace_escapes(word)
            for index, word in enumerate(split_arguments(arguments))
        )
    return render_mdoc(f"{macro} {arguments}", program) if macro in _MDOC_MACROS else None


def render_mdoc(text: str, program: str) -> str:
    """Render `text`, a sequence of mdoc macros and their arguments. `.Nm` prints `program`."""
    output = closers = macro = ""
    separator = " "
    words = split_arguments(text)
    for word, next_word in zip(words, [*words[1:], ""], strict=False):
        has_argument = next_word[:1].isalnum() and next_word not in _MDOC_MACROS
        if word == "Ns":
            separator = macro = ""
            continue
        if word in _MDOC_MACROS:
            macro = word
            closers = _MDOC_ENCLOSURES.get(word, "")[1:] + closers
            defaults = {} if has_argument else {"Nm": program, "Ar": "file"}
            word = _MDOC_ENCLOSURES.get(word, "")[:1] or (_MDOC_WORDS | defaults).get(word, "")
            if macro == "Fl" and next_word == "Fl":
                word = "-"
            if word:
                output += separator * (word not in "])") + word
                separator = " " if word[-1].isalnum() or word in "])" else ""
        elif word in (".", ",", ";", ":", ")", "]"):
            output += closers + word if not next_word else word
            closers = closers if next_word else ""
        else:
            word = replace_escapes(word)
            if macro == "Xr" and word.isdigit():
                word, separator = f"({word})", ""
            output += separator + ("-" if macro == "Fl" and word != "|" else "") + word
            separator = " "
    return output.strip() + closers


def replace_escapes(text: str) -> str:
    return _ESCAPE.sub(_render_escape, text.replace("\\-", "-")) if "\\" in text else text


def _render_escape(match: re.Match[str]) -> str:
    escape = match[0][1:]
    if escape[0] == "f":
        return ITALIC_MARKER * escape.endswith(("I", "I]", "2"))
    name = escape.removeprefix("*")
    if name.startswith(("(", "[")):
        name = name[1:].removesuffix("]")
    return _CHARACTERS.get(name, "")
