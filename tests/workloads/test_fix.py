import codecs
import json
import resource

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.workloads.samples import DEPLOYMENT, FIXED_DEPLOYMENT, QUEUE, deployment, template


def test_a_queue_annotation_on_the_deployment_is_reported_and_moved(lint, fixed, tmp_path):
    (tmp_path / "web.yaml").write_text(DEPLOYMENT)
    found = [(each["file"], each["line"], each["rule"]) for each in lint("web.yaml")["findings"]]
    assert found == [("web.yaml", 7, "misplaced-queue"), ("web.yaml", 15, "missing-scheduler")]
    assert (tmp_path / "web.yaml").read_text() == DEPLOYMENT
    assert fixed(DEPLOYMENT) == FIXED_DEPLOYMENT


SAVED_AS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "a BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no last line end": lambda text: text.rstrip().encode(),
    "an emoji": lambda text: text.replace("café", "🌋").encode(),
    "markers": lambda text: f"%YAML 1.1\n---\n{text}...\n---\n# nothing\n---\n".encode(),
    "two files joined with their BOMs": lambda text: f"\ufeff{text}\ufeff---\n{text}".encode(),
    "quotes": lambda text: text.replace(": q1", ": 'q1'").encode(),
    "a queue that looks like a boolean": lambda text: text.replace(": q1", ': "no"').encode(),
    "wide indentation": lambda text: text.replace("  ", "    ").replace("- name", "-   name").encode(),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_keeps_the_form_it_was_saved_in(fixed, save):
    assert fixed(save(DEPLOYMENT)) == save(FIXED_DEPLOYMENT)


POD = "apiVersion: v1\nkind: Pod\n"
ASKS = f"{POD}metadata:\n  annotations: {{{QUEUE}: q1}}\n"
SOLO = f"{POD}spec: {{schedulerName: solo}}\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{ASKS}spec:\n  schedulerName: 'spark' # why\n", f"{ASKS}spec:\n  schedulerName: 'volcano' # why\n"),
        (f"{ASKS}spec:\n  schedulerName:\n  a: b\n", f"{ASKS}spec:\n  schedulerName: volcano\n  a: b\n"),
        (f"{ASKS}spec:\n  schedulerName: >-\n    x\n  a: b\n", f"{ASKS}spec:\n  schedulerName: volcano\n  a: b\n"),
        (f"{ASKS}spec: {{a: b}}\n", f"{ASKS}spec: {{schedulerName: volcano, a: b}}\n"),
        (f"{ASKS}spec: {{}}\n", f"{ASKS}spec: {{schedulerName: volcano}}\n"),
        (f"{ASKS}spec: # later\n", f"{ASKS}spec: # later\n  schedulerName: volcano\n"),
        (f"{ASKS}spec: null", f"{ASKS}spec:\n  schedulerName: volcano"),
        (
            f"x: &x {{a: b}}\n{ASKS}spec:\n  <<: *x\n",
            f"x: &x {{a: b}}\n{ASKS}spec:\n  schedulerName: volcano\n  <<: *x\n",
        ),
        (
            f"{SOLO}metadata:\n  Annotations:\n    {QUEUE}: only\n",
            f"{SOLO}metadata:\n  annotations:\n    {QUEUE}: only\n",
        ),
        (
            f'{SOLO}metadata:\n  annotations:\n    "volcano.sh/queue": only\n',
            f'{SOLO}metadata:\n  annotations:\n    "{QUEUE}": only\n',
        ),
    ],
)
def test_only_the_text_of_the_field_changes(fixed, before, after):
    assert fixed(before) == after


def test_comments_outlive_the_lines_that_go(fixed):
    before = DEPLOYMENT.replace("  annotations:\n", "  annotations: # first\n    # second\n")
    assert fixed(before) == FIXED_DEPLOYMENT.replace("  name: web\nspec", "  name: web\n  # first\n    # second\nspec")
    in_flow = DEPLOYMENT.replace("metadata:\n      labels: {app: web}", "metadata: {labels: {app: web}}")
    assert "  # agreed with ops\n" in fixed(in_flow)


@pytest.mark.parametrize("indent", [None, 2, 4, "\t"])
def test_json_stays_json_in_its_own_layout(fixed, indent):
    before = deployment(template(), annotations={"note": "🌋 a/b", QUEUE: "q1"})
    pods = before["spec"]["template"]
    after = json.loads(json.dumps(before))
    del after["metadata"]["annotations"][QUEUE]
    after["spec"]["template"] = {
        "metadata": {"annotations": {QUEUE: "q1"}, **pods["metadata"]},
        "spec": {"schedulerName": "volcano", **pods["spec"]},
    }
    assert fixed(json.dumps(before, indent=indent)) == json.dumps(after, indent=indent)


def test_an_anchor_is_repaired_only_if_all_who_share_it_agree(lint, fixed):
    def pods(*queues):
        specs = ["&spec {restartPolicy: Never}", "*spec"]
        item = "- {{apiVersion: v1, kind: Pod, metadata: {{annotations: {{{}: {}}}}}, spec: {}}}\n"
        return "kind: List\nitems:\n" + "".join(item.format(QUEUE, *pair) for pair in zip(queues, specs, strict=True))

    assert fixed(pods("q1", "q1")) == pods("q1", "q1").replace("{restart", "{schedulerName: volcano, restart")
    for other in ("adhoc", "''"):
        left = ["missing-scheduler"] * (2 if other == "adhoc" else 1)
        assert fixed(pods("q1", other), left=left) == pods("q1", other)
    assert "anchor" in lint("work.yaml", "--fix")["findings"][0]["hint"]


@settings(suppress_health_check=list(HealthCheck), max_examples=15)
@given(
    style=st.fixed_dictionaries(
        {
            "indent": st.integers(2, 6),
            "width": st.sampled_from([20, 80, 1000]),
            "default_flow_style": st.sampled_from([None, True, False]),
            "default_style": st.sampled_from([None, '"', "'"]),
            "line_break": st.sampled_from(["\n", "\r\n"]),
            "sort_keys": st.booleans(),
            "allow_unicode": st.booleans(),
        }
    ),
    others=st.dictionaries(st.sampled_from(["a", "z"]), st.text("#:{}'\" \n,é-", max_size=12)),
    listed=st.booleans(),
)
def test_any_style_of_yaml_gets_the_same_repair(fixed, style, others, listed):
    def whole(workload):
        return {"kind": "List", "items": [workload]} if listed else workload

    before = whole(deployment(template(annotations=dict(others)), annotations={**others, QUEUE: "adhoc"}))
    after = whole(deployment(template("spark", "adhoc", annotations=others), annotations=others))
    assert yaml.safe_load(fixed(yaml.dump(before, Dumper=yaml.CSafeDumper, **style))) == after


def test_fixed_stdin_goes_to_stdout(lint, volchart):
    assert volchart("lint", "volchart.yaml", "-", "--fix", stdin=DEPLOYMENT).out == FIXED_DEPLOYMENT
    assert volchart("lint", "volchart.yaml", "-", "--fix", stdin=FIXED_DEPLOYMENT).out == FIXED_DEPLOYMENT
    volchart("lint", "volchart.yaml", "-", "--fix", "-o", "json", stdin=DEPLOYMENT, code=2)


def test_a_link_and_permissions_survive(lint, tmp_path):
    real = tmp_path / "real.yaml"
    real.write_text(DEPLOYMENT)
    real.chmod(0o640)
    (tmp_path / "link.yaml").symlink_to(real)
    assert len(lint("link.yaml", "real.yaml", "--fix")["fixed"]) == 2
    assert (tmp_path / "link.yaml").is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == (FIXED_DEPLOYMENT, 0o640)


def test_a_full_disk_leaves_the_file_whole(lint, volchart, tmp_path):
    (tmp_path / "web.yaml").write_text(DEPLOYMENT)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        result = volchart("lint", "volchart.yaml", "web.yaml", "--fix", code=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "cannot write web.yaml" in result.err
    assert (tmp_path / "web.yaml").read_text() == DEPLOYMENT
    assert sorted(file.name for file in tmp_path.iterdir()) == ["volchart.yaml", "web.yaml"]
