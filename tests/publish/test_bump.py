import pytest

from tests.publish.profiles import (
    BINPACK,
    PRIMARY,
    SPARK,
    STACK_CHARTS,
    edit,
    full_stack,
    lock_of,
    locked,
    scheduler_only,
)


@pytest.fixture
def profile(tmp_path, volchart):
    path = full_stack(tmp_path / "prod.yaml")
    volchart("bump", path)
    return path


def bumped(volchart, profile, *flags):
    charts = volchart("bump", profile, "-o", "json", *flags).json()["charts"]
    return {each["chart"]: each for each in charts if each["change"] != "unchanged"}


def test_the_first_bump_locks_the_initial_versions_and_the_second_changes_nothing(volchart, profile):
    assert {name: chart["version"] for name, chart in locked(profile).items()} == dict.fromkeys(STACK_CHARTS, "0.1.0")
    assert "lockVersion: 1\n" in (before := lock_of(profile).read_text())
    assert bumped(volchart, profile) == {}
    assert lock_of(profile).read_text() == before


@pytest.mark.parametrize(
    ("keys", "version", "reason"),
    [
        ({"logLevel": 5}, "0.1.1", "changes the values"),
        ({"queues": [{"name": "etl"}, {"name": "ml"}]}, "0.2.0", "adds Queue ml"),
        ({"queues": [{"name": "ml"}]}, "1.0.0", "removes Queue etl"),
        ({"namespace": "elsewhere"}, "1.0.0", "the namespace changes from spark-system to elsewhere"),
        ({"selectorLabels": {"app": "old"}}, "1.0.0", "the selector of spark-scheduler changes"),
    ],
)
def test_only_the_changed_chart_is_bumped_by_the_size_of_its_change(volchart, profile, keys, version, reason):
    edit(profile, "spark", **keys)
    ((name, bump),) = bumped(volchart, profile).items()
    assert (name, bump["previous"], bump["version"]) == ("spark-scheduler", "0.1.0", version)
    assert reason in bump["reasons"][0]
    assert locked(profile)[name]["version"] == version
    assert bumped(volchart, profile) == {}


@pytest.mark.parametrize(
    ("old", "new", "level"),
    [("1.14.1", "1.14.4", "patch"), ("1.14.4", "1.15.1", "minor"), ("1.15.1", "1.14.4", "major")],
)
def test_a_new_volcano_version_sets_the_level(volchart, tmp_path, old, new, level):
    profile = scheduler_only(tmp_path / "team.yaml", volcano={"version": old})
    volchart("bump", profile)
    edit(profile, volcano={"version": new})
    assert bumped(volchart, profile)["spark-scheduler"]["change"] == level


def test_reordering_and_comments_bump_nothing(volchart, profile):
    edit(profile, schedulers=[SPARK, PRIMARY])
    profile.write_text(f"# reviewed\n{profile.read_text()}")
    volchart("bump", profile, "--check")


def test_the_level_can_be_overridden_for_each_chart(volchart, profile):
    edit(profile, "spark", queues=[])
    bumps = bumped(volchart, profile, "--set", "spark-scheduler=patch", "--set", "volcano-crds=v3.0.0-rc.1")
    assert {name: bump["version"] for name, bump in bumps.items()} == {
        "spark-scheduler": "0.1.1",
        "volcano-crds": "3.0.0-rc.1",
    }
    assert bumps["spark-scheduler"]["reasons"][0] == "set by you, in place of major"
    assert bumped(volchart, profile, "--set", "volcano-crds=major")["volcano-crds"]["version"] == "3.0.0"


@pytest.mark.parametrize(
    ("setting", "code", "message"),
    [
        ("spark-schedular=minor", 1, 'did you mean "spark-scheduler"?'),
        ("spark-scheduler=1.2", 1, "neither a level nor a version"),
        ("spark-scheduler=0.1.0+again", 1, "not above its present version"),
        ("minor", 2, "is not CHART=LEVEL"),
    ],
)
def test_a_bad_override_changes_nothing(volchart, profile, setting, code, message):
    before = lock_of(profile).read_text()
    assert message in volchart("bump", profile, "--set", setting, code=code).err
    assert lock_of(profile).read_text() == before


def test_dry_run_and_check_write_nothing(volchart, profile):
    edit(profile, "spark", logLevel=5)
    before = lock_of(profile).read_text()
    assert "0.1.1" in volchart("bump", profile, "--dry-run").out
    assert "stale" in volchart("bump", profile, "--check", code=1).err
    assert lock_of(profile).read_text() == before


def test_a_chart_that_leaves_and_returns_never_uses_a_version_twice(volchart, tmp_path):
    profile = scheduler_only(tmp_path / "team.yaml", SPARK, BINPACK)
    volchart("bump", profile, "--set", "binpack-scheduler=2.0.0")
    edit(profile, schedulers=[SPARK])
    assert bumped(volchart, profile)["binpack-scheduler"]["change"] == "removed"
    volchart("bump", profile, "--check")
    edit(profile, schedulers=[SPARK, BINPACK | {"logLevel": 4}])
    assert bumped(volchart, profile)["binpack-scheduler"]["version"] == "2.0.1"


def test_rendered_charts_take_their_versions_from_the_lock(volchart, profile, tmp_path):
    volchart("bump", profile, "--set", "spark-scheduler=minor")
    volchart("render", profile, "--out", "out")
    assert "0.2.0" in (tmp_path / "out/charts/spark-scheduler/Chart.yaml").read_text()


@pytest.mark.parametrize(
    "command",
    [
        ["package"],
        ["publish", "oci://127.0.0.1:1/charts"],
        ["gitops", "--engine", "flux", "--out", "repo", "--registry", "oci://127.0.0.1:1/charts"],
    ],
    ids=lambda command: command[0],
)
def test_a_stale_lock_is_refused(volchart, profile, tmp_path, command):
    edit(profile, "spark", logLevel=5)
    refusal = volchart(command[0], profile, *command[1:], code=1).err
    assert "is stale: spark-scheduler has changed since 0.1.0; run `volchart bump" in refusal
    assert {file.name for file in tmp_path.iterdir()} == {"prod.yaml", "prod.lock.yaml"}


def test_a_lock_that_windows_saved_reads_the_same(volchart, profile):
    lock = lock_of(profile)
    lock.write_bytes(b"\xef\xbb\xbf" + lock.read_bytes().replace(b"\n", b"\r\n"))
    volchart("bump", profile, "--check")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text.replace("lockVersion: 1", "lockVersion: 2"), "upgrade volchart"),
        (lambda text: text.replace("charts:\n", "charts:\n<<<<<<< HEAD\n"), "lock.yaml:4: has an unresolved merge"),
        (lambda text: text.replace('"0.1.0"', "0.2", 1), "lock.yaml:5: charts.spark-scheduler.version"),
        (lambda text: "", "is not a volchart lock file"),
    ],
)
def test_a_spoilt_lock_is_named_and_left_alone(volchart, profile, spoil, message):
    lock = lock_of(profile)
    lock.write_text(spoilt := spoil(lock.read_text()))
    assert message in volchart("bump", profile, code=1).err
    assert lock.read_text() == spoilt


def test_a_bundled_profile_cannot_be_bumped(volchart):
    assert "volchart init" in volchart("bump", "full-stack", code=1).err
