"""What the commands say when the service is not set up."""

import pytest

from tests.support.commands import invoke

NOWHERE = "http://127.0.0.1:9"


@pytest.mark.parametrize(
    ("command", "variables", "fix"),
    [
        ("serve", {}, "Set LABEL_STUDIO_URL"),
        ("serve", {"LABEL_STUDIO_URL": "localhost:8080"}, "must begin with http://"),
        ("status", {}, "Start `fairpanel serve`"),
        ("status", {"REDIS_URL": "nonsense"}, "REDIS_URL must look like"),
        ("doctor", {"LABEL_STUDIO_URL": NOWHERE}, "Set LABEL_STUDIO_API_KEY"),
    ],
)
def test_a_missing_or_wrong_variable_is_named(tmp_path, command, variables, fix):
    result = invoke({"FAIRPANEL_DATA_DIR": str(tmp_path)} | variables, command)
    assert (result.exit_code, fix in result.output) == (1, True), result.output


def test_doctor_says_when_no_worker_runs(redis_url, tmp_path):
    result = invoke({"FAIRPANEL_DATA_DIR": str(tmp_path), "REDIS_URL": redis_url}, "doctor")
    assert "Start `fairpanel serve` or `fairpanel worker`" in result.output
