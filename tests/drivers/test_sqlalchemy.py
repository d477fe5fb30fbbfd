"""databricks-sqlalchemy, and pandas on top of it."""

import runpy
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pandas as pd
import pytest
import sqlalchemy as sa
from databricks.sqlalchemy import TIMESTAMP, TINYINT, DatabricksArray, DatabricksMap
from databricks.sqlalchemy import DatabricksVariant as Variant
from sqlalchemy import orm

from manual import block


@pytest.fixture
def engine(warehouse):
    server = warehouse.server
    engine = sa.create_engine(
        f"databricks://token:dev@127.0.0.1?http_path={warehouse.path}&catalog=main&schema=default",
        connect_args={
            "_connection_uri": server.url + warehouse.path,
            "_port": server.port,
            "enable_telemetry": False,
        },
    )
    yield engine
    engine.dispose()


class Base(orm.DeclarativeBase):
    pass


class Author(Base):
    __tablename__ = "authors"
    __table_args__ = ({"comment": "Who's written"},)
    id = orm.mapped_column(sa.Integer, primary_key=True, autoincrement=False)
    name = orm.mapped_column(sa.String(20), nullable=False, comment="In full")
    books = orm.relationship("Book", order_by="Book.id")


class Book(Base):
    __tablename__ = "books"
    id = orm.mapped_column(sa.BigInteger, primary_key=True, autoincrement=False)
    author = orm.mapped_column(sa.ForeignKey("authors.id", name="written_by"))
    price = orm.mapped_column(sa.Numeric(10, 2), server_default="9.99")


def test_the_manual_s_snippet_runs(warehouse, tmp_path, capsys):
    snippet = block("drivers.md", "import sqlalchemy").text
    snippet = snippet.replace("8000", str(warehouse.server.port))
    (tmp_path / "answer.py").write_text(snippet.replace("WAREHOUSE_ID", warehouse.id))
    runpy.run_path(tmp_path / "answer.py")["engine"].dispose()
    assert capsys.readouterr().out == "42\n"


def test_every_type_is_created_inserted_and_read_back(engine):
    moment = datetime(2024, 2, 29, 3, 4, 5, 678901)
    cases = [
        (sa.BigInteger, 2**40),
        (sa.Integer, -1),
        (sa.SmallInteger, 300),
        (TINYINT, 7),
        (sa.Boolean, True),
        (sa.Float, 1.5),
        (sa.Double, 0.1),
        (sa.Numeric(10, 2), Decimal("12.30")),
        (sa.String, "it's \\ 100% :n"),
        (sa.Text, "ü\n"),
        (sa.Date, date(2024, 2, 29)),
        (sa.DateTime, moment),
        (TIMESTAMP, moment.replace(tzinfo=UTC)),
        (sa.Time, time(3, 4, 5)),
        (sa.Uuid, UUID(int=7)),
        (DatabricksArray(sa.String), ["a", "b"]),
        (DatabricksMap(sa.String, sa.Integer), {"k": 1}),
    ]
    columns = [sa.Column(f"c{index}", kind) for index, (kind, _) in enumerate(cases)]
    table = sa.Table("everything", sa.MetaData(), *columns)
    row = {column.name: value for column, (_, value) in zip(columns, cases, strict=True)}
    table.create(engine)
    with engine.begin() as connection:
        connection.execute(table.insert(), row)
        connection.execute(table.insert().values(c0=None))
        empty, full = connection.execute(table.select().order_by("c0")).mappings()
    assert dict(empty) == dict.fromkeys(row)
    assert dict(full, c15=list(full["c15"]), c16=dict(full["c16"])) == row


def test_a_variant_column(engine):
    table = sa.Table("events", sa.MetaData(), sa.Column("body", Variant))
    table.create(engine)
    with engine.begin() as connection:
        connection.execute(table.insert().values(body={"tags": [1, "x"]}))
        assert connection.scalar(table.select()) == '{"tags":[1,"x"]}'
    assert isinstance(sa.inspect(engine).get_columns("events")[0]["type"], Variant)


def test_reflection(engine):
    Base.metadata.create_all(engine)
    with engine.begin() as connection:
        connection.execute(sa.text("CREATE VIEW names AS SELECT name FROM authors"))
    inspector = sa.inspect(engine)
    assert "default" in inspector.get_schema_names()
    assert inspector.get_table_names() == ["authors", "books"]
    assert inspector.get_view_names() == ["names"]
    assert not inspector.has_table("missing")
    with pytest.raises(sa.exc.NoSuchTableError):
        inspector.get_columns("missing")

    reflected = sa.MetaData()
    reflected.reflect(engine)
    authors, books = reflected.tables["authors"], reflected.tables["books"]
    assert authors.comment == "Who's written"
    assert [(it.name, it.nullable, it.comment) for it in authors.c] == [
        ("id", False, None),
        ("name", False, "In full"),
    ]
    assert [str(it.type) for it in books.c] == ["BIGINT", "INTEGER", "NUMERIC(10, 2)"]
    assert list(books.primary_key) == [books.c.id]
    [key] = books.foreign_keys
    assert (key.name, key.parent, key.column) == ("written_by", books.c.author, authors.c.id)

    Base.metadata.drop_all(engine)
    assert sa.inspect(engine).get_table_names() == []


def test_the_orm(engine):
    Base.metadata.create_all(engine)
    with orm.Session(engine) as session:
        books = [Book(id=1, price=Decimal("5.50")), Book(id=2)]
        session.add_all([Author(id=1, name="A", books=books), Author(id=2, name="B")])
        session.commit()
        session.get(Author, 1).name = "C"
        session.delete(session.get(Author, 2))
        session.commit()
        takings = sa.select(Author.name, sa.func.sum(Book.price)).join(Author.books)
        assert session.execute(takings.group_by(Author.name)).all() == [("C", Decimal("15.49"))]
        assert session.scalars(sa.select(Book.id).order_by(Book.id).limit(5).offset(1)).all() == [2]
        assert session.scalars(sa.select(Book.id).order_by(Book.id).offset(1)).all() == [2]
        assert session.query(Author).filter(Author.books.any(Book.id.in_([2, 3]))).count() == 1
        assert session.query(Author).filter(Author.name.ilike("c%"), Author.id.in_([])).all() == []
        session.add(Author(id=3))
        with pytest.raises(sa.exc.DatabaseError, match="DELTA_NOT_NULL_CONSTRAINT_VIOLATED"):
            session.commit()


def test_identity_and_computed_columns(engine):
    table = sa.Table(
        "squares",
        sa.MetaData(),
        sa.Column("id", sa.BigInteger, sa.Identity()),
        sa.Column("side", sa.Integer),
        sa.Column("area", sa.Integer, sa.Computed("side * side")),
    )
    table.create(engine)
    with engine.begin() as connection:
        connection.execute(table.insert().values(side=3))
        assert connection.execute(table.select()).all() == [(1, 3, 9)]


@pytest.mark.parametrize("method", [None, "multi"])
def test_pandas(engine, method):
    frame = pd.DataFrame(
        {
            "n": [1, 2**40, 3],
            "x": [0.1, None, 1e300],
            "name": ["it's", None, "ü"],
            "is_new": [True, False, True],
            "seen": pd.to_datetime(["2024-01-02 03:04:05", None, "2024-02-29 00:00:00"]),
        }
    )
    options = {"index": False, "method": method}
    frame.head(1).to_sql("frames", engine, **options)
    with pytest.raises(ValueError, match="already exists"):
        frame.to_sql("frames", engine, **options)
    frame.head(2).to_sql("frames", engine, if_exists="replace", **options)
    frame.tail(1).to_sql("frames", engine, if_exists="append", **options)

    expected = frame.sort_values("n", ignore_index=True)
    for source in ["frames", "SELECT * FROM frames"]:
        read = pd.read_sql(source, engine).sort_values("n", ignore_index=True)
        pd.testing.assert_frame_equal(read, expected, check_exact=True)
    query = sa.text("SELECT n FROM frames WHERE n < :most")
    chunks = pd.read_sql(query, engine, params={"most": 9}, chunksize=1)
    assert sorted(chunk.n.item() for chunk in chunks) == [1, 3]
