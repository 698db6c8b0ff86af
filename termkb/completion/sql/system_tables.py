"""The catalog tables that are queried most, with their main columns. No listing shows them."""

from functools import cache

from termkb.completion.sql.dialects import DUCKDB, GENERIC, MYSQL, POSTGRES, SQLITE, Dialect
from termkb.history.schemas.table import Table

_CONSTRAINT = "constraint_name constraint_schema"
_INFORMATION_SCHEMA = {
    "information_schema.tables": "table_name table_schema table_type table_catalog",
    "information_schema.columns": """column_name table_name table_schema data_type is_nullable
        column_default ordinal_position character_maximum_length""",
    "information_schema.schemata": "schema_name catalog_name",
    "information_schema.views": "table_name table_schema view_definition",
    "information_schema.table_constraints": f"{_CONSTRAINT} constraint_type table_name",
    "information_schema.key_column_usage": f"{_CONSTRAINT} table_name table_schema column_name",
    "information_schema.referential_constraints": f"{_CONSTRAINT} update_rule delete_rule",
}
_SQLITE_SCHEMA = "name type sql tbl_name rootpage"
_COLUMNS_BY_DIALECT = {
    SQLITE: {"sqlite_master": _SQLITE_SCHEMA, "sqlite_schema": _SQLITE_SCHEMA},
    POSTGRES: {
        "pg_stat_activity": """pid query state datname usename application_name client_addr
            query_start xact_start backend_start wait_event wait_event_type""",
        "pg_tables": "tablename schemaname tableowner",
        "pg_indexes": "indexname tablename schemaname indexdef",
        "pg_database": "datname datdba encoding",
        "pg_class": "relname relkind reltuples relpages relnamespace oid",
        "pg_roles": "rolname rolsuper rolcanlogin",
        "pg_settings": "name setting unit",
        "pg_locks": "pid locktype relation mode granted",
        "pg_stat_user_tables": "relname n_live_tup n_dead_tup seq_scan idx_scan last_autovacuum",
        "pg_extension": "extname extversion",
        **_INFORMATION_SCHEMA,
    },
    MYSQL: {"mysql.user": "user host plugin", **_INFORMATION_SCHEMA},
    DUCKDB: {"duckdb_tables": "table_name schema_name estimated_size", **_INFORMATION_SCHEMA},
}


@cache
def get_system_tables(dialect: Dialect) -> dict[str, Table]:
    """Return the tables by their keys in lower case. An unknown dialect may have any of them."""
    tables = {}
    for owner, columns_by_key in _COLUMNS_BY_DIALECT.items():
        for key, columns in columns_by_key.items() if dialect in (owner, GENERIC) else ():
            namespace, _, name = key.rpartition(".")
            tables[key] = Table(name, namespace, tuple(columns.split()))
    return tables
