import gzip
import random
import sqlite3
from contextlib import closing

import pytest

from smtfb.errors import InputError
from smtfb.pipeline.databases import import_database, open_database

FACTS = "state('süd','s','o''hare',10,5,1,a,b,c,d).\ncity('süd','s','a,b (x@y)',7).\n"


@pytest.fixture
def facts(tmp_path):
    (tmp_path / "facts.pl").write_text(FACTS, "utf-8")
    return tmp_path / "facts.pl"


@pytest.fixture
def db(facts, tmp_path):
    import_database(facts, tmp_path / "a #1?.db")
    return tmp_path / "a #1?.db"


def test_import_then_execute_from_a_read_only_folder(run, facts, tmp_path):
    db = tmp_path / "folder" / "db"
    assert "1 state, 1 city" in run("database", "import", facts, "--output", db).stderr
    facts.unlink()
    db.chmod(0o444)
    db.parent.chmod(0o555)
    parses = "answer(capital(all))\r\n\nanswer(\nanswer(river(all))\nanswer(state(loc_1(cityid('a,b (x@y)', _))))"
    assert run("execute", db, stdin=parses).stdout == "[cityid('o\\'hare',s)]\n\n\n[]\n[stateid('süd')]\n"
    assert list(db.parent.iterdir()) == [db]


def test_execute_says_why_a_parse_fails(run, db):
    done = run("execute", db, stdin="answer(state(all))\n\nanswer(towns(all))\n")
    assert done.stderr == "standard input, line 3: This is not FunQL: 'towns' is no operator with one argument.\n"


def test_a_huge_file_in_another_format_is_refused_before_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr("smtfb.semantic.geoquery.facts.LONGEST_FILE", 1000)
    (tmp_path / "planet.opl").write_text("n1 v1 x1 y1\n" * 100)
    with pytest.raises(InputError, match=r"over 1,000 characters.*has to end in \.pbf"):
        import_database(tmp_path / "planet.opl", tmp_path / "db")


def test_original_faults_are_stored_with_the_facts(run, facts, db, tmp_path):
    run("database", "import", facts, "--output", tmp_path / "faulty", "--original-faults")
    right, faulty = open_database(db), open_database(tmp_path / "faulty")
    parse = "answer(count(capital(loc_2(stateid('süd')))))"
    assert (right.execute(parse), faulty.execute(parse)) == ("[1]", "[0]")
    assert right.digest != faulty.digest


def test_the_digest_follows_the_facts_not_the_file(facts, db, tmp_path):
    other = tmp_path / "other.pl.gz"
    other.write_bytes(gzip.compress(("% remark\n" + FACTS).replace("\n", "\r\n").encode("latin-1")))
    with pytest.raises(InputError, match=r"line 2: .*--encoding"):
        import_database(other, tmp_path / "other")
    assert import_database(other, tmp_path / "other", encoding="latin-1").digest == open_database(db).digest
    facts.write_text(FACTS.replace("7", "8"), "utf-8")
    assert import_database(facts, tmp_path / "other", force=True).digest != open_database(db).digest


def test_only_a_database_is_replaced_and_only_with_force(facts, db, tmp_path):
    (tmp_path / "notes").write_text("mine")
    for output, force, message in [
        (db, False, "exists"),
        (facts, True, "the input"),
        (tmp_path / "notes", True, "not written by smtfb"),
        (tmp_path, True, "is a folder"),
    ]:
        with pytest.raises(InputError, match=message):
            import_database(facts, output, force=force)


def test_a_failed_import_leaves_nothing(run, facts, tmp_path):
    facts.write_text(FACTS + "city(1).", "utf-8")
    assert "facts.pl, line 3" in run("database", "import", facts, "--output", tmp_path / "db", code=2).stderr
    assert list(tmp_path.iterdir()) == [facts]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("UPDATE about SET version = 2", "newer format"),
        ("UPDATE about SET kind = 'other'", "newer format"),
        ("UPDATE facts SET arguments = '['", "damaged"),
        ("DELETE FROM about", "damaged"),
        ("PRAGMA application_id = 0", "not a smtfb database"),
    ],
)
def test_changed_files_are_refused(db, change, message):
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute(change)
    with pytest.raises(InputError, match=message):
        open_database(db)


def test_damage_is_an_error_or_harmless(db):
    whole, rng = db.read_bytes(), random.Random(1)
    db.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match="damaged or cut off"):
        open_database(db)
    for at in rng.sample([at for at, byte in enumerate(whole) if byte], 300):
        db.write_bytes(whole[:at] + bytes([rng.randrange(256)]) + whole[at + 1 :])
        try:
            database = open_database(db)
        except InputError:
            continue
        assert database.execute("answer(size(city(all)))") == "[7]"


def test_what_is_no_database_says_how_to_make_one(run, facts, tmp_path):
    for path in (facts, tmp_path, tmp_path / "missing"):
        assert "smtfb database import" in run("execute", path, code=2).stderr
