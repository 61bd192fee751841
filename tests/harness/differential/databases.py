"""Small projects whose tests use PostgreSQL, one for each common way of connecting. Some mutants commit."""

SETTINGS = """
    [tool.doubleunder]
    source = ["bank.py"]
    operators = ["mutmut"]
    isolated-services = true
"""
BANK = """
    LENT = []  # pragma: no mutate

    def deposit(sql, amount, commit=False):
        if amount <= 0:
            raise ValueError
        sql(f"insert into entries (amount) values ({amount})")  # pragma: no mutate
        if commit:
            sql("commit")  # pragma: no mutate

    def fee(sql):
        total = sql("select coalesce(sum(amount), 0) from entries")  # pragma: no mutate
        return 0 if total >= 100 else 2

    def audit(keep=False):
        if keep:
            LENT.append(1)  # pragma: no mutate
"""
TESTS = """
    import bank, pytest

    def test_connects(sql):
        assert sql("select 1") == 1

    def test_deposit(sql):
        bank.deposit(sql, 1)
        with pytest.raises(ValueError):
            bank.deposit(sql, 0)

    def test_audit(sql):  # only the session's teardown checks this
        bank.audit()

    def test_fee(sql):
        assert bank.fee(sql) == 2
        bank.deposit(sql, 99)
        assert bank.fee(sql) == 2

    @pytest.mark.parametrize("number", range(8))
    def test_starts_empty(sql, number):
        assert sql("select count(*) from entries") == 0

    def test_clears_up(sql):  # as a test with real transactions does, which would hide a mutant's leftovers
        sql("delete from entries")
        sql("commit")
"""
BARE_CONNECTION = """
    import os, bank, psycopg, pytest

    @pytest.fixture(scope="session")
    def connection():
        schema = "test_" + os.environ.get("PYTEST_XDIST_WORKER", "main")
        with psycopg.connect(host=os.environ["BANK_HOST"], user="tests", dbname="postgres", autocommit=True) as db:
            db.execute(f"create schema {schema}; set search_path = {schema}; create table entries (amount int)")
            yield db
            db.execute(f"drop schema {schema} cascade")
        assert not bank.LENT

    @pytest.fixture
    def sql(connection):
        connection.execute("begin")
        yield lambda text: (cursor := connection.execute(text)).description and cursor.fetchone()[0]
        connection.execute("rollback")
"""
SQLALCHEMY = """
    import os, bank, pytest, sqlalchemy

    @pytest.fixture(scope="session")
    def engine(worker_id):
        schema = f"test_{worker_id}"
        options = {"host": os.environ["BANK_HOST"], "options": f"-c search_path={schema}"}
        engine = sqlalchemy.create_engine("postgresql+psycopg://tests@/postgres", connect_args=options)
        with engine.begin() as db:
            db.exec_driver_sql(f"create schema {schema}; create table entries (amount int)")
        yield engine
        with engine.begin() as db:
            db.exec_driver_sql(f"drop schema {schema} cascade")
        engine.dispose()
        assert not bank.LENT

    @pytest.fixture
    def sql(engine):
        with engine.connect() as db:
            yield lambda text: result.scalar() if (result := db.exec_driver_sql(text)).returns_rows else None
"""
DJANGO = """
    import os, bank, pytest
    from django.conf import settings
    from django.db import connection

    def pytest_configure():
        database = {"NAME": "bank", "USER": "tests", "HOST": os.environ["BANK_HOST"]}
        settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", **database}})

    def run(text):
        with connection.cursor() as cursor:
            cursor.execute(text)
            return cursor.description and cursor.fetchone()[0]

    @pytest.fixture(scope="session")
    def django_db_setup(django_db_setup, django_db_blocker):
        with django_db_blocker.unblock():
            run("create table entries (amount int)")
        yield
        assert not bank.LENT

    @pytest.fixture
    def sql(db):
        return run
"""
CONFTESTS = {"bare connection": BARE_CONNECTION, "SQLAlchemy": SQLALCHEMY, "Django": DJANGO}
PLUGINS = {"bare connection": "", "SQLAlchemy": "xdist.plugin", "Django": "pytest_django.plugin"}


def files(client):
    return {
        "pyproject.toml": SETTINGS,
        "bank.py": BANK,
        "conftest.py": CONFTESTS[client],
        "test_bank.py": TESTS,
    }
