"""The words that start a valid line in each profile, without any history."""

import os
from contextlib import suppress
from functools import lru_cache
lazy import builtins
lazy import keyword

_SHELL_COMMANDS = """
    alias ansible apt apt-get awk aws bash brew bundle cargo cat cd chmod chown clear cmake code
    composer conda cp curl df diff dig dnf docker docker-compose du echo emacs exit export find gcc
    gcloud gem gh git go gradle grep head helm history htop java javac journalctl jq kill kubectl
    less ln ls make man mkdir more mv mvn mysql nano node npm npx nvim open pacman ping pip pip3
    pnpm podman ps psql pwd pytest python python3 rails rg rm rmdir rsync ruby scp sed sort source
    sqlite3 ssh sudo systemctl tail tar terraform tmux top touch tree unzip uv vagrant vi vim wget
    which yarn yum zip
"""
_SQL_WORDS = """
    add alter analyze and as asc attach begin between by call case check column commit constraint
    copy create cross database databases declare default delete desc describe distinct drop else
    end exists exit explain foreign from grant group having ignore in index inner insert int
    integer into is join key left like limit load not null on or order outer pragma primary
    references rename replace revoke right rollback select set show source table tables text then
    truncate union unique update use vacuum values varchar view when where with
"""
_NODE_WORDS = """
    async await class const console delete for function if import let new process require return
    typeof var while Array Buffer Date JSON Math Object Promise
"""
_GDB_COMMANDS = """
    attach backtrace break bt continue delete disassemble display down file finish frame help info
    list next print ptype quit run set show start step thread until up watch
"""
_REDIS_COMMANDS = """
    config decr del exists expire get hdel hget hgetall hset incr info keys llen lpop lpush lrange
    mget mset ping publish rpop rpush sadd scan select set smembers subscribe ttl type zadd zrange
"""
_WORDS_BY_PROFILE = {
    "shell": _SHELL_COMMANDS,
    "sql": _SQL_WORDS,
    "node": _NODE_WORDS,
    "gdb": _GDB_COMMANDS,
    "redis-cli": _REDIS_COMMANDS,
    "valkey-cli": _REDIS_COMMANDS,
}


@lru_cache(16)
def get_common_commands(profile: str) -> frozenset[str]:
    """Return the common commands and keywords of `profile`, in lower case."""
    if profile == "python":
        return frozenset(map(str.lower, (*keyword.kwlist, *dir(builtins))))
    return frozenset(_WORDS_BY_PROFILE.get(profile, "").lower().split())


@lru_cache(1)
def list_programs(search_path: str) -> frozenset[str]:
    """Return the file names in the directories of `search_path`."""
    names: set[str] = set()
    for directory in filter(None, search_path.split(os.pathsep)):
        with suppress(OSError):
            names.update(os.listdir(directory))
    return frozenset(names)
