"""How the SQL of each database differs, and the commands of its client."""

from typing import NamedTuple


class Dialect(NamedTuple):
    """Its lists have the most frequent word first."""

    name: str
    #: The words that start a statement.
    verbs: tuple[str, ...]
    functions: tuple[str, ...]
    #: The client's meta-commands.
    commands: tuple[str, ...]
    #: Keywords that follow an operand in a condition, besides the standard ones.
    operators: tuple[str, ...] = ()
    #: The namespace of an unqualified table.
    default_namespace: str = ""
    #: The prefixes of the tables that exist without being listed.
    system_prefixes: tuple[str, ...] = ()
    #: The columns that a table has without declaring them.
    implicit_columns: tuple[str, ...] = ()
    identifier_quote: str = '"'
    #: Whether a double-quoted word that names no column may be a string.
    has_double_quoted_strings: bool = False
    #: Whether unquoted names are converted to lower case, and all names then compared exactly.
    folds_names: bool = False
    has_case_sensitive_tables: bool = False
    has_transactional_ddl: bool = True

    def __hash__(self) -> int:
        return hash(self.name)

    def get_column_key(self, name: str) -> str:
        """Return a string that is equal for all spellings of the column `name`."""
        return name if self.folds_names else name.lower()

    def get_table_key(self, namespace: str, name: str) -> str:
        key = f"{namespace}.{name}" if namespace else name
        return key if self.has_case_sensitive_tables else key.lower()


def _split(*texts: str) -> tuple[str, ...]:
    return tuple(" ".join(texts).split())


AGGREGATE_FUNCTIONS = _split(
    "count sum max min avg group_concat string_agg array_agg json_agg jsonb_agg json_group_array",
    "bool_and bool_or median stddev variance total arg_max arg_min row_number rank dense_rank lag",
    "lead ntile first_value last_value",
)
#: Its arguments are no ordinary expressions: the first is a keyword.
KEYWORD_ARGUMENT_FUNCTIONS = _split("extract timestampdiff timestampadd datediff dateadd")

_VERBS = "select insert update delete create drop alter with explain begin commit rollback analyze"
_FUNCTIONS = """count sum max min avg coalesce round length lower upper cast substr replace trim abs
    nullif substring ltrim rtrim row_number rank dense_rank lag lead ntile first_value last_value"""
_SERVER_FUNCTIONS = """now concat extract concat_ws greatest least floor ceil power sqrt left right
    lpad rpad md5 reverse repeat stddev variance version"""
_DOT_COMMANDS = """.tables .schema .quit .mode .headers .exit .help .open .read .import .output
    .dump .databases .indexes .timer .show .once .width .separator .nullvalue .shell .system .cd
    .bail .changes .echo .excel .log .print .prompt"""

SQLITE = Dialect(
    "sqlite",
    verbs=_split(_VERBS, "pragma vacuum attach detach replace reindex savepoint release"),
    functions=_split(
        _FUNCTIONS,
        """date datetime strftime group_concat ifnull typeof instr julianday unixepoch time iif
        printf random hex quote total json_extract json_object json_array json_group_array
        last_insert_rowid changes sqlite_version""",
    ),
    commands=_split(
        _DOT_COMMANDS,
        """.backup .restore .save .fullschema .eqp .explain .expert .stats .timeout .parameter
        .load .clone .connection .dbconfig .dbinfo .limit .lint .recover .trace .sha3sum""",
    ),
    operators=("glob",),
    default_namespace="main",
    system_prefixes=("sqlite_", "pragma_", "dbstat"),
    implicit_columns=("rowid", "oid", "_rowid_"),
    has_double_quoted_strings=True,
)
POSTGRES = Dialect(
    "postgres",
    verbs=_split(
        _VERBS,
        """truncate grant revoke show set copy vacuum comment refresh reindex call do prepare
        execute savepoint release reset listen notify lock merge""",
    ),
    functions=_split(
        _FUNCTIONS,
        _SERVER_FUNCTIONS,
        """date_trunc to_char string_agg array_agg generate_series date_part age to_date
        to_timestamp split_part regexp_replace unnest random array_length json_agg jsonb_agg
        jsonb_build_object jsonb_pretty row_to_json bool_and bool_or gen_random_uuid nextval setval
        current_database pg_size_pretty pg_relation_size pg_total_relation_size pg_database_size
        pg_terminate_backend pg_cancel_backend pg_backend_pid""",
    ),
    commands=_split(
        r"""\d \dt \q \l \c \d+ \x \du \dn \di \dv \df \dt+ \l+ \timing \copy \i \e \conninfo \dx
        \ds \dm \dp \dT \db \connect \pset \set \unset \echo \o \g \gx \gset \gexec \gdesc \watch
        \h \? \! \password \encoding \cd \ir \ef \ev \sf \sv \p \r \s \w \a \t \z \errverbose
        \crosstabview \dconfig \setenv \prompt"""
    ),
    operators=("ilike",),
    default_namespace="public",
    system_prefixes=("pg_",),
    implicit_columns=("ctid", "xmin", "xmax", "tableoid", "user"),
    folds_names=True,
    has_case_sensitive_tables=True,
)
MYSQL = Dialect(
    "mysql",
    verbs=_split(
        _VERBS,
        """show use describe exit quit source truncate grant revoke set flush call replace rename
        load start status help delimiter optimize kill lock unlock prepare execute do savepoint
        release pager""",
    ),
    functions=_split(
        _FUNCTIONS,
        _SERVER_FUNCTIONS,
        """date group_concat ifnull if date_format curdate datediff date_add date_sub year month day
        timestampdiff from_unixtime unix_timestamp str_to_date substring_index char_length instr
        rand uuid hex database last_insert_id json_extract json_object json_array""",
    ),
    commands=_split(r"\q \G \c \s \u \h \g \e \p \r \! \. \P \n \T \t \W \w \d \R \C \?"),
    operators=("regexp",),
    system_prefixes=("dual",),
    identifier_quote="`",
    has_case_sensitive_tables=True,
    has_transactional_ddl=False,
)
DUCKDB = Dialect(
    "duckdb",
    verbs=_split(
        _VERBS,
        """from describe show summarize copy install load attach detach use set pragma pivot unpivot
        export import call checkpoint truncate vacuum comment prepare execute reset merge""",
    ),
    functions=_split(
        _FUNCTIONS,
        _SERVER_FUNCTIONS,
        """date_trunc strftime strptime string_agg array_agg median arg_max arg_min date_part
        date_diff year month day split_part regexp_replace regexp_matches unnest random typeof
        generate_series json_extract bool_and bool_or""",
    ),
    commands=_split(
        _DOT_COMMANDS,
        ".maxrows .maxwidth .columns .rows .edit .last .pager .highlight .multiline .version",
    ),
    operators=("ilike",),
    default_namespace="main",
    system_prefixes=("duckdb_", "sqlite_", "pg_", "pragma_"),
    implicit_columns=("rowid",),
)
DIALECTS = (SQLITE, POSTGRES, MYSQL, DUCKDB)
#: For an unknown client, which may have the words of any dialect.
GENERIC = Dialect(
    "generic",
    verbs=tuple(dict.fromkeys(verb for dialect in DIALECTS for verb in dialect.verbs)),
    functions=tuple(dict.fromkeys(name for dialect in DIALECTS for name in dialect.functions)),
    commands=(),
    has_double_quoted_strings=True,
)
