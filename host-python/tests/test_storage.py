"""The state database and the log, in health and under faults."""

import shutil
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from harness.processes import holds_in_a_fork, run_python

from tool_slimmer import MemoryStore, SqliteStore
from tool_slimmer.files import locked
from tool_slimmer.lru import LruCache
from tool_slimmer.rewriting import Record
from tool_slimmer.storage.state import database, log

ONE, TWO = Record("state", "plan", "calls"), Record("état", "🙂", "")


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_REST_SECONDS", 0)
    return tmp_path / "tool-slimmer" / "state.db"


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def saved(path):
    """A closed database that holds one conversation."""
    with closing(SqliteStore(path)) as store:
        store.save("a", ONE)
    return path


def increment(text):
    return str(int(text or 0) + 1)


def test_what_one_store_saves_another_reads_and_no_one_else_can(path):
    store, other = SqliteStore(path), SqliteStore(path)
    assert (other.load("a"), other.get("key")) == (Record(), "")
    for record in (ONE, TWO):
        store.save("a", record)
        store.update("key", increment)
        assert other.load("a") == record
    assert (other.load("b"), other.get("key"), store.fault) == (Record(), "2", None)
    assert not any(each.stat().st_mode & 0o077 for each in [path.parent, *path.parent.iterdir()])


def test_text_that_is_not_valid_unicode_does_not_raise(path):
    store = SqliteStore(path)
    store.save("half \ud800", Record("state", "plan", '{"\udc00":"direct"}'))
    assert SqliteStore(path).load("half \ud800").state == "state"
    assert store.fault is None


def test_updates_from_many_connections_are_all_counted(path, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 30)
    stores = [SqliteStore(path) for _ in range(4)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: stores[n % 4].update("count", increment), range(200)))
    assert SqliteStore(path).get("count") == "200"


def test_a_change_that_raises_leaves_the_value_and_frees_the_file(path):
    store = SqliteStore(path)
    store.update("key", increment)
    with pytest.raises(ZeroDivisionError):
        store.update("key", lambda _: str(1 / 0))
    SqliteStore(path).update("key", increment)
    assert store.get("key") == "2"


def test_old_conversations_are_pruned(path):
    for days, left in ((database.KEPT_DAYS - 1, ONE), (database.KEPT_DAYS + 1, Record())):
        sql(saved(path), f"UPDATE conversations SET updated = {time.time() - days * 86_400}")
        SqliteStore(path).save("b", TWO)
        assert SqliteStore(path).load("a") == left


def test_a_cache_keeps_what_was_used_last_by_weight():
    cache = LruCache(6, len)
    for key in "abca":
        cache.put(key, key * 2)
    assert cache.get("b") == "bb"
    cache.put("d", "d")
    assert cache.items() == [("d", "d"), ("b", "bb"), ("a", "aa")]
    cache.put("e", "e" * 9)
    assert (cache.pop("e"), cache.items()) == ("e" * 9, [])
    assert [cache.put(key, "123") for key in "fg"] == [value for _, value in cache.items()]


def test_memory_is_bounded_by_bytes_unless_a_count_is_given():
    by_bytes, by_count = MemoryStore(most_bytes=105_000), MemoryStore(3, most_bytes=1)
    for store, kept in ((by_bytes, 5), (by_count, 3)):
        for number in range(20):
            store.save(str(number), Record("x" * 20_000))
        assert [n for n in range(20) if store.load(str(n)).state] == list(range(20 - kept, 20))


def test_an_empty_record_deletes_its_key(path):
    memory, store = MemoryStore(2), SqliteStore(path)
    for each in (memory, store):
        for name, record in (("a", ONE), ("b", ONE), ("b", Record()), ("never", Record()), ("c", TWO)):
            each.save(name, record)
        assert [each.load(name) for name in "abc"] == [ONE, Record(), TWO]
    assert sql(path, "SELECT id FROM conversations ORDER BY id") == [("a",), ("c",)]


def test_a_deletion_that_the_file_could_not_take_is_made_later(path, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.01)
    store = SqliteStore(saved(path))
    with closing(sqlite3.connect(path, isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        store.save("a", Record())
        assert store.load("a") == Record()
    store.save("b", ONE)
    assert sql(path, "SELECT id FROM conversations") == [("b",)]


@pytest.mark.parametrize("kind", ["memory", "file"])
def test_idle_callers_make_way_but_no_other_value_does(path, monkeypatch, kind):
    monkeypatch.setattr(database, "KEPT_BYTES_OF_CALLERS", 50_000)
    monkeypatch.setattr(database, "_BYTES_BETWEEN_PRUNING", 10_000)
    store = MemoryStore(most_bytes=200_000) if kind == "memory" else SqliteStore(path)
    own = ["learned", "learned from", "policy", "unsaved switches"]
    for key in own:
        store.update(key, increment)
    for number in range(100):
        store.update(f"{number} learned", lambda _: "x" * 5_000)
        store.update("busy learned", increment)
    assert [store.get(key) for key in [*own, "busy learned"]] == ["1", "1", "1", "1", "100"]
    kept = [number for number in range(100) if store.get(f"{number} learned")]
    assert 8 <= len(kept) <= 12 and kept == list(range(100 - len(kept), 100))


def test_the_file_is_bounded_by_bytes(path, monkeypatch):
    monkeypatch.setattr(database, "KEPT_BYTES", 1_000_000)
    monkeypatch.setattr(database, "_BYTES_BETWEEN_PRUNING", 200_000)
    with closing(SqliteStore(path)) as store:
        for number in range(100):
            store.save(str(number), Record("x" * 50_000))
    assert path.stat().st_size < 1_500_000
    assert all(SqliteStore(path).load(str(number)).state for number in range(90, 100))


def test_while_the_file_is_locked_memory_stands_in_and_nothing_is_lost(path, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.01)
    store = SqliteStore(saved(path))
    with closing(sqlite3.connect(path, isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        store.save("a", TWO)
        assert store.load("a") == TWO
        assert "locked" in store.fault
    store.save("b", ONE)
    assert store.fault is None
    assert SqliteStore(path).load("a") == TWO


@pytest.mark.parametrize("locking_mode", ["NORMAL", "EXCLUSIVE"])
@pytest.mark.parametrize("order", [("load", "save"), ("save", "load")])
def test_a_locked_file_is_waited_for_only_once(path, monkeypatch, caplog, locking_mode, order):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.01)
    monkeypatch.setattr(database, "_REST_SECONDS", 3_600)
    store = SqliteStore(saved(path))
    calls = {"load": lambda: store.load("a"), "save": lambda: store.save("a", TWO)}
    with closing(sqlite3.connect(path, isolation_level=None)) as holder:
        holder.execute(f"PRAGMA locking_mode = {locking_mode}")
        holder.execute("BEGIN EXCLUSIVE")
        for name in order:
            calls[name]()
        store.update("fact", lambda _: "new")
        assert store.load("a") == TWO
    assert caplog.text.count("database is locked") == 1


def test_a_corrupt_file_is_set_aside_whole_and_a_new_one_begun(path, caplog):
    saved(path).write_bytes(junk := b"not a database" * 500)
    store = SqliteStore(path)
    assert store.load("a") == Record()
    store.save("a", TWO)
    assert SqliteStore(path).load("a") == TWO
    assert [file.read_bytes() for file in path.parent.glob("state.db.corrupt-*[0-9]")] == [junk]
    assert "not a database" in caplog.text


@pytest.mark.parametrize("version", [None, 0, 1, 7])
def test_a_file_that_never_was_ours_is_left_as_it_is(tmp_path, caplog, version):
    path = tmp_path / "state.db"
    if version is None:
        path.write_text("notes: many\n" * 50)
    else:
        sql(path, "CREATE TABLE conversations (id TEXT PRIMARY KEY, title TEXT)")
        sql(path, f"PRAGMA user_version = {version}")
    before, store = path.read_bytes(), SqliteStore(path)
    store.save("a", ONE)
    store.update("key", increment)
    assert (store.load("a"), store.get("key")) == (ONE, "1")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before
    assert "not a database of Tool Slimmer's" in store.fault and store.fault in caplog.text


def test_our_file_under_any_name_is_set_aside_once_its_rows_are_damaged(tmp_path):
    path = saved(tmp_path / "chosen.db")
    path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\xff"))
    store = SqliteStore(path)
    assert store.load("a") == Record()
    store.save("a", TWO)
    assert SqliteStore(path).load("a") == TWO and list(tmp_path.glob("chosen.db.corrupt-*"))


def test_without_filelock_the_file_is_still_written_and_the_log_says_what_to_install(
    path, monkeypatch, caplog
):
    monkeypatch.setitem(sys.modules, "filelock", None)
    assert SqliteStore(saved(path)).load("a") == ONE
    assert "install" in caplog.text and "filelock>=" in caplog.text


def test_a_late_save_does_not_undo_what_another_process_saved_since(path, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.01)
    store = SqliteStore(saved(path))
    with closing(sqlite3.connect(path, isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        store.save("a", Record("overtaken"))
    SqliteStore(path).save("a", TWO)
    assert store.load("a") == TWO
    store.save("b", ONE)
    assert SqliteStore(path).load("a") == TWO


def test_every_store_follows_a_file_that_was_deleted_and_begun_again(path):
    store, other = SqliteStore(path), SqliteStore(path)
    store.save("a", ONE)
    shutil.rmtree(path.parent)
    other.save("b", TWO)
    assert store.load("b") == TWO
    store.save("c", ONE)
    assert (other.load("c"), SqliteStore(path).load("b")) == (ONE, TWO)


def test_a_newer_releases_file_is_left_alone(path):
    sql(saved(path), f"PRAGMA user_version = {database.SCHEMA_VERSION + 1}")
    before = path.read_bytes()
    store = SqliteStore(path)
    store.save("a", TWO)
    assert store.load("a") == TWO
    assert "upgrade tool-slimmer" in store.fault
    assert path.read_bytes() == before


def test_without_a_place_to_write_it_works_from_memory(path):
    path.parent.write_text("a file is in the way")
    store = SqliteStore(path)
    store.save("a", ONE)
    store.update("key", increment)
    assert (store.load("a"), store.get("key")) == (ONE, "1")
    assert str(path) in store.fault


def test_a_full_disk_loses_nothing_that_was_stored(path):
    printed = run_python(f"""
        import logging, resource
        from tool_slimmer import SqliteStore
        from tool_slimmer.rewriting import Record

        logging.disable()
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        store = SqliteStore({str(saved(path))!r})
        store.save("b", Record("x" * 500_000))
        print(len(store.load("b").state), store.load("a").state, bool(store.fault))
    """)
    assert printed == "500000 state True"
    assert SqliteStore(path).load("a") == ONE


def test_a_process_that_starts_on_a_full_disk_still_reads_what_was_stored(path):
    printed = run_python(f"""
        import logging, resource
        from tool_slimmer import SqliteStore

        logging.disable()
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        store = SqliteStore({str(saved(path))!r})
        print(store.load("a").state, store.load("a").plan, bool(store.fault))
    """)
    assert printed == "state plan True"


def test_a_forked_child_shares_the_file_but_not_the_connection(path):
    store = SqliteStore(path)
    store.save("a", ONE)

    def child():
        store.save("b", TWO)
        store.close()
        return store.load("a") == ONE and store.fault is None

    assert holds_in_a_fork(child)
    assert store.load("b") == TWO
    store.save("c", ONE)
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]
    assert SqliteStore(path).load("c") == ONE


def test_the_log_is_private_and_read_oldest_first(tmp_path):
    path = tmp_path / "folder" / "log.jsonl"
    assert log.read(path) == []
    events = [{"n": 0, "text": "line\nbreak \u2028 🙂"}, {"n": 1}, {"n": 2}]
    for event in events:
        log.append(path, event)
    assert [log.read(path, limit) for limit in (None, 2, 0)] == [events, events[1:], []]
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_log_is_read_back_across_its_blocks(tmp_path):
    path, events = tmp_path / "log.jsonl", [{"text": "x" * size} for size in (9, 600_000, 1, 200_000, 90_000)]
    for event in events:
        log.append(path, event)
    assert log.read(path) == events


def test_a_torn_line_takes_no_other_with_it(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_bytes(b'{"n":0}\r\n[1]\n\xff\xfe\n\n' + b"[" * 100_000 + b'\n{"n":')
    log.append(path, {"n": 2})
    assert log.read(path) == [{"n": 0}, {"n": 2}]


def test_a_line_that_another_process_is_writing_is_not_taken_for_torn(tmp_path, monkeypatch):
    path = tmp_path / "decisions.jsonl"
    path.write_text('{"n":')
    monkeypatch.setattr(log.time, "sleep", lambda _: path.write_text('{"n":1}\n'))
    log.append(path, {"n": 2})
    assert path.read_text() == '{"n":1}\n{"n":2}\n'


def test_a_full_log_is_rotated_and_stays_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "LARGEST_BYTES", 200)
    path = tmp_path / "log.jsonl"
    for n in range(500):
        log.append(path, {"n": n})
    kept = [event["n"] for event in log.read(path)]
    assert len(kept) > 20
    assert kept == list(range(500 - len(kept), 500))
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 2 * 220


def test_writers_at_once_never_mix_their_lines(tmp_path):
    path = tmp_path / "log.jsonl"
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: log.append(path, {"n": n, "text": "x" * 5_000}), range(400)))
    assert sorted(event["n"] for event in log.read(path)) == list(range(400))


def test_a_process_that_stalls_while_making_the_file_is_not_waited_out(path, monkeypatch):
    monkeypatch.setattr(database, "_CREATING_SECONDS", 0.01)
    store = SqliteStore(path)
    with locked(path):
        store.save("a", TWO)
        assert store.load("a") == TWO and "another process holds this lock" in store.fault
    store.save("b", ONE)
    assert SqliteStore(path).load("a") == TWO
