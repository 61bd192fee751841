"""A trial that can never go on is a timeout at once, and one that only looks stuck is left to finish."""

from tests.harness.support import needs_linux, on_both_engines, project, results, run

pytestmark = needs_linux

SOURCE = """
    import os, signal, subprocess, sys, threading, time

    class Woken(Exception):
        pass

    def wake(*_):
        raise Woken

    def wait():
        threading.Event().wait()

    def wait_for_signal():
        try:
            wait()
        except (Woken, KeyboardInterrupt):
            pass

    def wait_for_thread(work):
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()

    def wait_for_alarm():
        signal.signal(signal.SIGALRM, wake)
        signal.alarm(1)
        wait_for_signal()

    def wait_for_child():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        script = f"import os, time; time.sleep(1); os.kill({os.getpid()}, 2)"
        with subprocess.Popen([sys.executable, "-c", script]):
            wait_for_signal()

    def work():
        pass
"""
STUCK = ["wait()", "wait_for_thread(wait)"]
ONLY_SLOW = [
    "threading.Event().wait(1)",
    "wait_for_thread(lambda: time.sleep(1))",
    "wait_for_alarm()",
    "wait_for_child()",
]


@on_both_engines
def test_only_a_wait_that_nothing_can_end_is_a_deadlock(tmp_path, engine):
    mutants = {code: ("def work():\n    pass", f"def work():\n    {code}") for code in STUCK + ONLY_SLOW}
    root = project(tmp_path, SOURCE, "def test_work():\n    assert work() is None\n", mutants)

    done = run(root, "--only", "catalog", "--engine", engine)

    assert done.verdicts == dict.fromkeys(STUCK, "timeout") | dict.fromkeys(ONLY_SLOW, "survived")
    cells = [cell for mutant in results(root)["mutants"] for cell in mutant["suites"].values()]
    assert all("deadlocked" in cell["detail"] for cell in cells if cell["result"] == "timeout")
