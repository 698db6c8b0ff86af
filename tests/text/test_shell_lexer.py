"""The shell lexer, against expected parses and against bash."""

import random
import subprocess

import pytest
from executables import require_executable
from hypothesis import given
from hypothesis import strategies as st

from termkb.text.shell_lexer import parse_line


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('a \'b c\' d\\ e "f\\"g"', [["a", "b c", "d e", 'f"g']]),
        ("a;b&&c||d|e&f", [["a"], ["b"], ["c"], ["d"], ["e"], ["f"]]),
        ("X=1 sudo -Hu bob env Y=2 /bin/rm -r x", [["rm", "-r", "x"]]),
        ("timeout -s KILL 5 nice -n 3 make", [["make"]]),
        ("if a; then b; fi", [["a"], ["b"], ["fi"]]),
        ('echo "$(rm x)" `id`', [["rm", "x"], ["id"], ["echo", "$(rm x)", "`id`"]]),
        ("echo '$(rm x)' # ; id", [["echo", "$(rm x)"]]),
        ("a 2>&1 >out b <in", [["a", "b"]]),
        ("cat <<A\nrm x\nA\nls", [["cat"], ["ls"]]),
        ("a \\\n b", [["a", "b"]]),
        ("grep 'open ; quote", [["grep", "open ; quote"]]),
    ],
)
def test_a_line_is_split_into_commands(text, expected):
    assert [command.argv for command in parse_line(text).commands] == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "gi",
        "a && ",
        'echo "it\'s" && gt',
        "doas ",
        "env A=1 z",
        "sudo -u bob z",
        'a "$(',
        "do x",
    ],
)
def test_command_position_is_detected(text):
    assert parse_line(text).is_command_position


@pytest.mark.parametrize(
    "text", ["git ", "sudo -u ", "sudo -u bo", "a 'b; ", "a \\; ", "> ", "A=", "# ", "timeout "]
)
def test_argument_position_is_not_a_command_position(text):
    assert not parse_line(text).is_command_position


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cat <<EOF", ["EOF"]),
        ("cat <<-'A B' <<\\C | wc", ["A B", "C"]),
        ("cat <<A\nx\n A", ["A"]),
        ("cat <<-A\nx\n\tA", []),
        ("cat <<<word", []),
        ("echo $((1 << 2)) '<<A'", []),
    ],
)
def test_open_here_documents_are_reported(text, expected):
    line = parse_line(text)
    assert [document.delimiter for document in line.open_here_documents] == expected
    assert line.is_incomplete == bool(expected)


def test_words_agree_with_bash():
    generator = random.Random(1)
    fragments = [
        "a",
        "é",
        " ",
        "'; '",
        "'\"'",
        '"\' "',
        '"\\$\\a"',
        "\\ ",
        "\\\\",
        "\\'",
        "''",
        "x#",
    ]
    lines = ["".join(generator.choices(fragments, k=6)) for _ in range(300)]
    script = "".join(f"printf '%s\\0' start {line}; echo\n" for line in lines)
    output = subprocess.run(
        [require_executable("bash")], input=script, capture_output=True, text=True
    ).stdout
    expected = [row.split("\0")[:-1] for row in output.splitlines()]
    assert [parse_line(f"start {line}").current_command.argv for line in lines] == expected


@given(st.text(" \n\tab'\"\\$`(){}<>|&;#!=2-*"))
def test_any_text_parses_with_a_role_for_each_character(text):
    line = parse_line(text)
    assert len(line.roles) == len(text)
    words = [word for command in line.commands for word in command.words]
    assert all(text[word.start : word.end] == word.raw for word in words)


@pytest.mark.parametrize("fragment", ["$(", "(", '"$(', "a ", "`", "sudo ", "<<a ", "\\"])
def test_deep_or_long_input_does_not_overflow_the_stack(fragment):
    assert len(parse_line(fragment * 3000).roles) == 3000 * len(fragment)
