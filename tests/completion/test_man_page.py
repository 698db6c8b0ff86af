"""Options and descriptions from samples of each generator's roff."""

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from termkb.completion.specs.man_files import read_page_source
from termkb.completion.specs.man_page import parse_man_page, parse_summary
from termkb.completion.specs.option_tags import parse_option_tag

SAMPLES = {
    "help2man": r""".SH OPTIONS
.TP
\fB\-o\fR, \fB\-\-output\fR=\fI\,FILE\/\fR
Write the log,
e.g. for tests. Unlike \fB\-\-other\fR, it appends.
.SH EXAMPLES
.TP
.B \-\-example
Not an option.
""",
    "strings and font macros": r""".ds = \-\^\-
.SH OPTIONS
.TP
.BI \-o " FILE"
.TQ
.BI \*=output= FILE
Write the
.BR log ,
e.g. for tests.
""",
    "docbook": r""".SH "OPTIONS"
.PP
\-o <file>, \-\-output=<file>
.RS 4
Write the log, e\&.g\&. for tests\&. More\&.
.RE
.PP
\fB\-\-other\fR is what a second program takes\&.
""",
    "pod2man": r""".SH "OPTIONS"
.IP "\fB\-o\fR\fIfile\fR" 4
.IX Item "-o file"
.PD 0
.IP "\fB\-\-output=\fR\fIfile\fR" 4
.PD
Write the log, e.g. for tests.
""",
    "ronn": r""".SH "INVOKING"
.IP "\[ci]" 4
\fB\-\-output=file\fR / \fB\-o\fR:
.IP
Write the log, e\.g\. for tests\.
""",
    "mdoc": """.Sh DESCRIPTION
.Bl -tag
.It Fl o Ar file , Fl -output Ns = Ns Ar file
.It Fl o Xo
.Ar file
.Xc
Write the
.Ar log ,
e.g. for tests.
See
.Fl -other .
.El
""",
}


@pytest.mark.parametrize("generator", SAMPLES)
def test_each_generator_gives_the_same_options(generator):
    page = parse_man_page(SAMPLES[generator], ("tool",))
    assert {name: option.uses_equals for name, option in page.options.items()} == {
        "-o": False,
        "--output": True,
    }
    assert all(option.argument.types == ("new-path",) for option in page.options.values())
    assert page.descriptions == dict.fromkeys(page.options, "Write the log, e.g. for tests")


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("-q, --quiet", {"-q": "flag", "--quiet": "flag"}),
        ("-m, --max-time <fractional seconds>", {"-m": "required", "--max-time": "required"}),
        ("-c, --color[=WHEN]", {"-c": "flag", "--color": "optional"}),
        ("--[no-]lease, --lease=<ref>", {"--lease": "optional", "--no-lease": "flag"}),
        ("--http1.1", {"--http1.1": "flag"}),
        ("--no-OPTION", {}),
        ("--", {}),
        ("FILE", {}),
    ],
)
def test_option_tags(tag, expected):
    def classify_option(option):
        if option.argument is None:
            return "flag"
        return "optional" if option.argument.is_optional else "required"

    assert {name: classify_option(item) for name, item in parse_option_tag(tag).items()} == expected


def test_only_top_level_items_of_a_command_list_are_subcommands():
    source = (
        ".SH SYNOPSIS\ntool COMMAND\n.SH COMMANDS\n.PP\nstart UNIT\n.RS\nStart it.\n"
        ".PP\nfailed\n.RS\nA state.\n.RE\n.RE\n.SH STATES\n.TP\nidle\nA state.\n"
    )
    page = parse_man_page(source, ("tool",))
    assert (page.subcommands, page.descriptions) == (("start",), {"start": "Start it"})


@pytest.mark.parametrize(
    "source",
    [
        ".SH NAME\ntool-run \\- Run a job\n.SH SYNOPSIS\n",
        ".Sh NAME\n.Nm tool\n.Nd Run a job\n.Sh X",
    ],
)
def test_summary(source):
    assert parse_summary(source, "tool") == "Run a job"


def test_links_are_followed_and_a_cycle_is_an_error(tmp_path):
    (directory := tmp_path / "man1").mkdir()
    (directory / "real.1.gz").write_bytes(gzip.compress(b".SH NAME\r\n"))
    (directory / "link.1").write_text('.\\" comment\n.so man1/real.1\n')
    (directory / "cycle.1").write_text(".so cycle.1\n")
    assert read_page_source(directory / "link.1") == ".SH NAME\n"
    with pytest.raises(ValueError, match=r"\.so links"):
        read_page_source(directory / "cycle.1")


FRAGMENTS = (
    '\n\n|\n.TP\n|\n.IP |\n.It |\n.PP\n|\n.RS\n|\n.SH |\n.B |Fl |Xo|--a|-b|\\|\\f|\\*|"|=|[|\x1b[2J'
)


@given(st.lists(st.sampled_from(FRAGMENTS.split("|")) | st.text(max_size=2)).map("".join))
def test_any_source_gives_printable_text(source):
    page = parse_man_page(f".SH OPTIONS\n.TP\n--first\n{source}", ("tool",))
    summary = parse_summary(f".SH NAME\ntool - {source}", "tool")
    assert all(map(str.isprintable, [*page.options, *page.descriptions.values(), summary]))
