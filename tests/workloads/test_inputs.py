import json
import resource
import shlex
import subprocess

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.bed import ROOT
from tests.bed.cli import PROGRAM
from tests.workloads.samples import DEPLOYMENT, FIXED_DEPLOYMENT, QUEUE, flink, pytorch, ray_job, spark, template, vcjob
from volchart.files.reading import MIB
from volchart.workloads import limits


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def test_a_folder_is_searched_and_what_is_no_manifest_is_passed_over(lint, volchart, tmp_path):
    manifests = {"my apps/é.YML": DEPLOYMENT, "my apps/deep/b.json": json.dumps(yaml.safe_load(DEPLOYMENT))}
    others = {
        ".git/a.yaml": DEPLOYMENT,
        "notes.txt": DEPLOYMENT,
        "tsconfig.json": '{ // comment\n "a": [1,]] }',
        "stack.yaml": "a: !Ref b\n? [c]\n: d\n",
        "list.yaml": "- a\n- [b]\n---\ntext\n",
        "empty.yaml": "",
        "chart/Chart.yaml": "name: chart",
        "chart/templates/a.yaml": "{{- if .Values.a }}\na: b",
    }
    write(tmp_path, manifests | others)
    assert {each["file"] for each in lint(".")["findings"]} == manifests.keys()
    notes = volchart("lint", "volchart.yaml", ".", code=1).err
    assert "empty.yaml is empty" in notes
    assert "passed over the templates of chart" in notes


def test_a_second_profile_among_the_paths_is_pointed_to_its_flag(lint, volchart, tmp_path):
    write(tmp_path, {"other.yaml": (tmp_path / "volchart.yaml").read_text()})
    assert "pass `--with other.yaml`" in volchart("lint", "volchart.yaml", "other.yaml").err
    assert "--with" not in volchart("lint", "volchart.yaml", ".", "volchart.yaml").err


def test_helms_output_is_read_from_stdin(lint, helm, tmp_path):
    write(tmp_path, {"c/Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0", "c/templates/web.yaml": DEPLOYMENT})
    rendered = helm("template", "web", tmp_path / "c").out
    finding = lint("-", stdin=rendered)["findings"][0]
    assert finding["file"] == "<stdin>"
    assert QUEUE in rendered.splitlines()[finding["line"] - 1]


def test_a_merged_annotation_is_found_at_its_own_line(lint):
    merged = DEPLOYMENT.replace(f"{QUEUE}: q1", "<<: [*other, *queue]")
    text = f"x: &other {{a: b}}\ny: &queue\n  {QUEUE}: q1\n{merged}"
    assert [(each["rule"], each["line"]) for each in lint("-", stdin=text)["findings"]] == [
        ("misplaced-queue", 3),
        ("missing-scheduler", 18),
    ]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
UNREADABLE = {
    "a tab": (DEPLOYMENT.replace("  replicas", "\treplicas"), 9, "has a tab"),
    "a duplicate key": (DEPLOYMENT + "kind: Pod\n", 21, 'duplicate key "kind", first given on line 3'),
    "an open quote": ('a: "b\n', 2, "is not valid YAML"),
    "Latin-1": (DEPLOYMENT.encode("latin-1"), 1, "is not UTF-8 text"),
    "a control character": ("a: \x00", 0, "is not readable text"),
    "a lone alias": ("a: *b", 1, "has no anchor"),
    "an alias in its anchor": ("&a {kind: List, items: [*a]}", 1, "inside its own anchor"),
    "an alias bomb": (BOMB, 16, "aliases expand past the limit"),
    "deep nesting": ("- " * 1_000_000, 1, "nested deeper than the limit of 100"),
}


@pytest.mark.parametrize(("content", "line", "cause"), UNREADABLE.values(), ids=UNREADABLE)
def test_an_unreadable_file_names_the_cause_and_stops_no_other(lint, tmp_path, content, line, cause):
    write(tmp_path, {"bad.yaml": content, "web.yaml": DEPLOYMENT})
    before = (tmp_path / "bad.yaml").read_bytes()
    (finding,) = lint("bad.yaml", "web.yaml", "--fix")["findings"]
    assert (finding["rule"], finding["file"], finding["line"]) == ("unreadable-file", "bad.yaml", line)
    assert cause in finding["message"]
    assert (tmp_path / "bad.yaml").read_bytes() == before
    assert (tmp_path / "web.yaml").read_text() == FIXED_DEPLOYMENT


def test_size_and_count_have_limits(lint, tmp_path, monkeypatch):
    huge = b"#" * (limits.MAX_FILE_BYTES + 1)
    write(tmp_path, {"huge.yaml": huge})
    found = lint("huge.yaml", "-", stdin=huge)["findings"]
    assert [each["message"] for each in found] == ["is larger than the limit of 32 MiB"] * 2
    for limit, what in {"COLLECTIONS": "maps and lists", "VALUES": "keys and values", "LINES": "lines"}.items():
        monkeypatch.setattr(limits, f"MAX_{limit}", 5)
        assert f"limit of 5 {what}" in lint("-", stdin=DEPLOYMENT)["findings"][0]["message"]


def after_a_repairable_workload(text):
    return f"{DEPLOYMENT}---\n{text}\n"


KEYS = ", ".join(f"k{n}: v" for n in range(25_000))
PAST_A_LIMIT = {
    "size": (lambda: "#" * limits.MAX_FILE_BYTES, "larger than the limit"),
    "lines that end in CR": (lambda: "\r" * 30_000_000, "1,000,000 lines"),
    "brackets": (lambda: "[" * 1_000_000, "nested deeper"),
    "nesting through aliases": (
        lambda: "- &a x\n" + "".join(f"- &{'ba'[n % 2]} {'[' * 90}*{'ab'[n % 2]}{']' * 90}\n" for n in range(40)),
        "nested deeper",
    ),
    "aliases": (lambda: BOMB, "aliases expand"),
    "merge keys": (lambda: f"a: &a {{{KEYS}}}\nb: {{<<: [{'*a, ' * 20_000}]}}", "aliases expand"),
    "merges within merges": (lambda: f"{'{<<: ' * 90}{{{KEYS}}}{'}' * 90}", "2,000,000 keys and values"),
    "maps and lists": (lambda: f"[{'{},' * 10_000_000}]", "400,000 maps and lists"),
}


def test_files_past_a_limit_are_refused_within_a_cap_on_memory_and_processor_time(lint, tmp_path):
    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (300 * MIB, 300 * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    for name, (make, _) in PAST_A_LIMIT.items():
        write(tmp_path, {name: after_a_repairable_workload(make())})
    command = [PROGRAM, "lint", "volchart.yaml", *PAST_A_LIMIT, "--fix", "-o", "json"]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=capped, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")
    report = json.loads(done.stdout)
    assert report["fixed"] == []
    for finding, (name, (_, words)) in zip(report["findings"], PAST_A_LIMIT.items(), strict=True):
        assert (finding["file"], words in finding["message"]) == (name, True), finding


def test_a_missing_path_or_rule_stops_before_any_repair(lint, volchart, tmp_path):
    write(tmp_path, {"web.yaml": DEPLOYMENT})
    command = ("lint", "volchart.yaml", "web.yaml", "--fix")
    assert "gone.yaml does not exist" in volchart(*command, "gone.yaml", code=1).err
    assert 'did you mean "no-queue"' in volchart(*command, "--ignore", "noqueue", code=1).err
    assert (tmp_path / "web.yaml").read_text() == DEPLOYMENT
    assert lint("web.yaml", "--ignore", "misplaced-queue,missing-scheduler")["findings"] == []


def places(data, path=()):
    items = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    for key, value in items:
        yield (*path, key)
        yield from places(value, (*path, key))


ASKING = {"annotations": {QUEUE: "adhoc"}}
WHOLE = [yaml.safe_load(DEPLOYMENT), vcjob(**ASKING), spark(**ASKING), pytorch(**ASKING), flink(template(), **ASKING)]
WHOLE.append(ray_job(template(), **ASKING))


@settings(suppress_health_check=list(HealthCheck), max_examples=15)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(list(places(WHOLE))),
            st.sampled_from([None, "", "NaN", "1e999999", "64GB", -1, 10**30, True, [], [None], {}, {"a": []}]),
        ),
        min_size=8,
        max_size=8,
    )
)
def test_fields_of_the_wrong_shape_never_crash(lint, tmp_path, damage):
    workloads = json.loads(json.dumps(WHOLE))
    for path, value in sorted(damage, key=lambda each: -len(each[0])):
        holder = workloads
        for part in path[:-1]:
            holder = holder[part]
        holder[path[-1]] = value
    write(tmp_path, {"odd.yaml": yaml.safe_dump_all(json.loads(json.dumps(workloads)))})
    lint("odd.yaml", "--fix")
    assert len(list(yaml.safe_load_all((tmp_path / "odd.yaml").read_text()))) == len(WHOLE)


def test_text_output_gives_place_rule_and_way_out(lint, volchart):
    result = volchart("lint", "volchart.yaml", "-", stdin=DEPLOYMENT, code=1)
    assert result.out.splitlines()[2:] == [
        '<stdin>:15: error: Deployment web: the pods go to default-scheduler, which ignores queue "q1" '
        "[missing-scheduler]",
        "    set spec.template.spec.schedulerName to volcano",
    ]
    assert result.err == "1 workload in 1 file: 2 findings, 2 that --fix repairs\n"


def test_sarif_points_at_the_line(lint, volchart, tmp_path):
    write(tmp_path, {"my apps/web.yaml": DEPLOYMENT})
    log = json.loads(volchart("lint", "volchart.yaml", tmp_path / "my apps", "-o", "sarif", code=1).out)
    (run,) = log["runs"]
    first = run["results"][0]
    assert log["version"] == "2.1.0"
    assert run["tool"]["driver"]["rules"][first["ruleIndex"]]["id"] == first["ruleId"] == "misplaced-queue"
    assert first["locations"] == [
        {"physicalLocation": {"artifactLocation": {"uri": "my%20apps/web.yaml"}, "region": {"startLine": 7}}}
    ]


def test_the_pre_commit_hook_is_a_working_command(lint, volchart, tmp_path):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    write(tmp_path, {"web.yaml": DEPLOYMENT})
    _, *command = shlex.split(hook["entry"])
    assert "misplaced-queue" in volchart.spawn(*command, *hook["args"], "volchart.yaml", "web.yaml", code=1).out
