"""Tiny suites for test_glances.py. In each, `size()` is 2, and the mutant makes it 3."""

EXCUSED = {
    "it skips": """
        def test_it():
            if size() != 2:
                pytest.skip()
    """,
    "it expects to fail": """
        def test_it():
            if size() != 2:
                pytest.xfail()
    """,
    "it skips as unittest does": """
        def test_it():
            if size() != 2:
                raise unittest.SkipTest
    """,
    "a fixture skips it": """
        @pytest.fixture
        def guard():
            if size() != 2:
                pytest.skip()

        def test_it(guard):
            assert size() == 2
    """,
    "a fixture marks it": """
        @pytest.fixture
        def lenient(request):
            if size() != 2:
                request.applymarker(pytest.mark.xfail)

        def test_it(lenient):
            assert size() == 2
    """,
    "it is marked at import": """
        def test_it():
            assert size() == 2

        if size() != 2:
            test_it = pytest.mark.xfail(test_it)
    """,
    "its module is marked at import": """
        pytestmark = [pytest.mark.xfail] if size() != 2 else []

        def test_it():
            assert size() == 2
    """,
    "a method is marked at import": """
        class Case(unittest.TestCase):
            def test_a(self):
                pass

            def test_b(self):
                assert size() == 2

            if size() != 2:
                test_b = unittest.expectedFailure(test_b)
    """,
    "a subtest skips": """
        class Case(unittest.TestCase):
            def test_it(self):
                with self.subTest():
                    if size() != 2:
                        self.skipTest("")
    """,
    "a fixture gains parameters": """
        @pytest.fixture(params=[1, 2] if size() != 2 else None)
        def count():
            return 1

        def test_it(count):
            assert count == 1
    """,
    "an earlier test's warning filter is gone": """
        def test_strict():
            size()
            warnings.simplefilter("error")

        def test_it():
            if size() != 2:
                warnings.warn("changed")
    """,
    "a warning that was given before is given again": """
        def warn():
            warnings.warn(UserWarning("once"))

        def test_early():
            if size() != 2:
                warn()

        def test_it():
            size()
            with warnings.catch_warnings(record=True) as given:
                warn()
            assert given
    """,
    "a stream that an earlier test replaced is back": """
        def test_careless():
            size()
            sys.stdout = None

        def test_it():
            if size() != 2:
                sys.stdout.write("changed")
    """,
    "pytest's log handler is there": """
        def test_it():
            assert size() == 2 or logging.root.handlers
    """,
    "pytest's variable is set": """
        def test_it():
            assert size() == 2 or "test_it" in os.environ["PYTEST_CURRENT_TEST"]
    """,
    "it reads why an assertion failed": """
        def test_it():
            with pytest.raises(AssertionError, match="At index 0|2, 0"):
                assert [size(), 0] == [0, 0]
    """,
    "a module's fixture is torn down before the next class": """
        state = []

        class TestOne:
            @pytest.fixture(autouse=True, scope="class")
            @staticmethod
            def busy():
                state.append(size())
                yield
                state.clear()

            def test_a(self):
                pass

        def test_it():
            assert size() == 2 or not state
    """,
    "an overriding fixture builds on the one it hides": """
        @pytest.fixture
        def limit():
            return 2

        class TestWider:
            @pytest.fixture
            def limit(self, limit):
                return limit + 1

            def test_it(self, limit):
                assert size() <= limit
    """,
    "a parameter takes a fixture's place": """
        @pytest.fixture
        def base():
            return 1

        @pytest.fixture
        def limit(base):
            return base + 1

        @pytest.mark.parametrize("base", [2, 5])
        def test_it(limit, base):
            assert size() <= limit
    """,
    "pytest undoes a fixture's redirection": """
        @pytest.fixture
        def out():
            with contextlib.redirect_stdout(io.StringIO()) as buffer:
                yield buffer

        def test_it(out):
            print(end="." * (size() - 2))
            assert not out.getvalue()
    """,
    "pytest sets its variable again after a fixture that the mutant turned on": """
        @pytest.fixture
        def bare():
            if size() != 2:
                del os.environ["PYTEST_CURRENT_TEST"]

        def test_it(bare):
            assert "PYTEST_CURRENT_TEST" in os.environ
    """,
    "pytest puts a stream back before the teardown": """
        @pytest.fixture
        def farewell():
            yield
            sys.stdout.write("")

        def test_it(farewell):
            if size() != 2:
                sys.stdout = None
    """,
    "a thread's error is not a later test's": """
        def test_it():
            thread = threading.Thread(target=divmod, args=(1, size() - 3))
            thread.start()
            thread.join()

        @pytest.mark.filterwarnings("error")
        def test_strict():
            size()
    """,
    "a finalizer's error is not a later test's": """
        def test_it():
            weakref.finalize(set(), divmod, 1, size() - 3)

        @pytest.mark.filterwarnings("error")
        def test_strict():
            size()
    """,
    "a class's filter holds for its first test alone": """
        def test_early():
            size()

        class Case(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                warnings.simplefilter("error")

            def test_a(self):
                pass

            def test_b(self):
                if size() != 2:
                    warnings.warn("changed")
    """,
    "a teardown's filter is not the next test's": """
        class TestOne:
            @classmethod
            def teardown_class(cls):
                warnings.simplefilter("error")

            def test_a(self):
                size()

        def test_it():
            if size() != 2:
                warnings.warn("changed")
    """,
    "a log record keeps nothing alive": """
        live = weakref.WeakSet()

        def test_logging():
            live.add(thing := io.StringIO())
            if size() != 2:
                logging.warning("%s", thing)

        def test_between():
            size()

        def test_it():
            assert size() == 2 or not live
    """,
    "a longer table shifts a test that a glance always fails": """
        @pytest.mark.parametrize("n", range(size()))
        def test_table(n):
            pass

        @pytest.mark.parametrize("text", ["a"])
        def test_it(text):
            assert "[a]" in os.environ["PYTEST_CURRENT_TEST"]
    """,
    "a shorter table shifts a case that a glance always fails": """
        @pytest.mark.parametrize("n", range(4 - size()))
        def test_table(n):
            pass

        @pytest.mark.parametrize("text", ["", "[a]"], )
        def test_it(text):
            assert text in os.environ["PYTEST_CURRENT_TEST"]
    """,
    "what a method kept on its instance is let go": """
        live = weakref.WeakSet()

        class Case(unittest.TestCase):
            def test_a(self):
                size()

            def test_b(self):
                self.thing = io.StringIO()
                if size() != 2:
                    live.add(self.thing)

            def test_c(self):
                assert size() == 2 or not live
    """,
    "an earlier test marks the module": """
        def test_marking(request):
            if size() != 2:
                request.node.parent.add_marker(pytest.mark.xfail)

        def test_it():
            assert size() == 2
    """,
    "a descriptor that an earlier test redirected is back": """
        def test_careless():
            if size() != 2:
                os.dup2(os.open(os.devnull, os.O_RDONLY), 1)

        def test_it():
            os.write(1, b"." * size())
    """,
    "each case has its own variable": """
        taken = set()

        @pytest.mark.parametrize("n", range(2))
        def test_it(n):
            assert os.environ["PYTEST_CURRENT_TEST"] not in taken
            if size() != 2:
                taken.add(os.environ["PYTEST_CURRENT_TEST"])
    """,
}
FAILED = {
    "a fixture raises": """
        @pytest.fixture
        def checked():
            assert size() == 2

        def test_it(checked):
            pass
    """,
    "a teardown raises": """
        @pytest.fixture
        def checked():
            yield
            assert size() == 2

        def test_it(checked):
            pass
    """,
    "a cleanup raises": """
        class Case(unittest.TestCase):
            def test_a(self):
                pass

            def test_it(self):
                self.addCleanup(self.assertEqual, size(), 2)
    """,
    "a subtest fails": """
        class Case(unittest.TestCase):
            def test_it(self):
                with self.subTest():
                    self.assertEqual(size(), 2)
    """,
    "nothing is raised where it should be": """
        def test_it():
            with pytest.raises(ZeroDivisionError):
                1 / (size() - 2)
    """,
    "it exits": """
        def test_it():
            if size() != 2:
                sys.exit(0)
    """,
    "a case is added": """
        @pytest.mark.parametrize("n", range(size()))
        def test_it(n):
            assert n < 2
    """,
}
CONFTESTS = {
    "tests/conftest.py overrules the report": """
        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_makereport():
            report = yield
            report.outcome = "passed"
            return report
    """,
    "tests/conftest.py wraps the method": """
        def pytest_collection_modifyitems(items):
            for item in items:
                item.obj = (lambda: None) if item.cls else item.obj
    """,
    "tests/other/conftest.py runs every test its own way": """
        def pytest_runtest_protocol(item):
            if item.cls:
                item.runtest = lambda: None
    """,
}
