import json

from harness.tasks.registry import get_method_class


def test_check_reports_timings(run_cli):
    result = run_cli("check", "language-identifier", "--format", "jsonl")
    check = json.loads(result.stdout)
    assert check["status"] == "ok"
    assert check["warm_seconds"] >= 0
    assert check["float32_difference"] == 0


def test_check_reports_failure_in_exit_status(run_cli, monkeypatch):
    monkeypatch.setattr(get_method_class("language-identifier"), "predict", lambda *_: 1 / 0)
    result = run_cli("check", "language-identifier")
    assert result.returncode == 1
    assert "ZeroDivisionError" in result.stdout
