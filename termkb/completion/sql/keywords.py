"""The keywords that the dialects share, grouped by their effect on the next word."""


def split_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: Each is a complete operand.
VALUE_KEYWORDS = split_words(
    """null true false default current_date current_time current_timestamp current_user
    current_schema session_user localtime localtimestamp sysdate utc_timestamp unbounded"""
)
#: Each may start an operand, or precedes one.
PREFIX_KEYWORDS = split_words(
    "not case when exists distinct all any some interval array binary by partition lateral"
)
#: Each stands between two operands.
INFIX_KEYWORDS = split_words(
    "and or in is like ilike glob regexp rlike between then else escape div xor to as"
)
#: Each follows an operand, and none is a column's name unless it is quoted.
POSTFIX_KEYWORDS = split_words("asc desc end isnull notnull collate for")
#: The clause that each keyword starts.
CLAUSE_BY_KEYWORD = {
    **{word: word for word in ("from", "where", "group", "order", "having", "returning", "values")},
    **dict.fromkeys(("join", "straight_join"), "from"),
    **dict.fromkeys(("limit", "offset", "fetch", "window", "into"), "limit"),
    **dict.fromkeys(("union", "intersect", "except"), "compound"),
    **{"on": "on", "using": "using", "set": "set", "qualify": "having"},
}
RESERVED_KEYWORDS = frozenset().union(
    VALUE_KEYWORDS,
    PREFIX_KEYWORDS,
    INFIX_KEYWORDS,
    POSTFIX_KEYWORDS,
    CLAUSE_BY_KEYWORD,
    ("select", "with"),
)
#: A name that equals one of these needs quotes.
QUOTED_KEYWORDS = RESERVED_KEYWORDS | split_words(
    """add alter check column constraint create cross delete drop foreign full grant index inner
    insert key left natural outer primary references right table unique update user"""
)
KEYWORDS = QUOTED_KEYWORDS | split_words(
    """anti asof at conflict current day days do duplicate filter first following force hour if
    ignore indexed last locked match minute month next nocase nothing nowait nulls only over
    preceding precision range recursive rollup row rows second semi separator share similar skip
    tablesample ties time use week within year zone"""
)
#: Where a column belongs, one of these is far more likely to come from a table's definition.
TYPE_NAMES = split_words(
    "int integer bigint smallint serial varchar char numeric decimal boolean real float double"
)


def _split_phrases(text: str) -> tuple[str, ...]:
    """Return the words of `text`, in which `+` stands for a space."""
    return tuple(word.replace("+", " ") for word in text.split())


_QUERY_ENDINGS = "order+by+ limit+ group+by+ union+ except+ intersect+"
_JOINS = "left+join+ inner+join+ cross+join+ right+join+ full+join+"
#: By `Reference.clause`, the keywords that may come next, the most frequent first.
FOLLOWING_KEYWORDS = {
    clause: _split_phrases(text)
    for clause, text in {
        "select": "from+ as+ over+ then+ else+ end when+",
        "from": f"where+ join+ {_QUERY_ENDINGS} {_JOINS} as+",
        "join": "on+ using+ as+ where+",
        "comparison": "=+ like+ in+ between+ is+null is+not+null not+ and+ or+",
        "on": f"where+ join+ and+ {_QUERY_ENDINGS} {_JOINS} or+",
        "using": f"where+ join+ {_QUERY_ENDINGS} {_JOINS}",
        "where": f"and+ {_QUERY_ENDINGS} or+",
        "group": "order+by+ having+ limit+",
        "having": "order+by+ limit+ and+ or+",
        "order": "desc limit+ asc",
        "update": "set+",
        "set": "where+",
        "insert": "values select+",
        "definition": """varchar( int integer not+null text primary+key default+ references+ date
            unique timestamp boolean decimal( bigint numeric( real float char( check+ on+delete+
            cascade""",
        "constraint": "primary+key foreign+key constraint+ unique check+",
        "other": """table+ database+ index+ column+ view+ add+ drop+ if+exists+ if+not+exists+ user+
            rename+ constraint+ schema+ unique+ privileges cascade trigger+ function+ temporary+
            transaction""",
    }.items()
}
#: What may start an operand.
OPERAND_KEYWORDS = ("not", "null", "case", "true", "false", "current_date", "current_timestamp")
