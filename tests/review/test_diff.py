"""`diff` of two profiles, with real Helm."""

import pytest
from markdown_it import MarkdownIt

from tests import bed
from tests.profiles import pool, scheduler, write_profile
from volchart.review.markdown import MAX_CHARACTERS

PRIMARY = scheduler("volcano")


def with_spark(*queues, **settings):
    return {"schedulers": [PRIMARY, scheduler("spark", *queues, **settings)]}


def etl(cpu):
    return {"name": "etl", "capability": {"cpu": cpu}}


def team(name, on, *namespaces, **settings):
    return {"name": name, "scheduler": on, "namespaces": namespaces or [name], "queues": [{"name": name}], **settings}


def only(result):
    (cluster,) = result.json()["clusters"]
    return cluster


def dangers(result):
    return {each["code"]: f"{each['message']}; {each['hint']}" for each in only(result)["dangers"]}


def test_a_quota_reads_in_under_15_lines_of_markdown(diff, helm, volchart, tmp_path):
    files = write_profile(tmp_path / "a", **with_spark(etl(64))), write_profile(tmp_path / "b", **with_spark(etl(80)))
    lines = volchart.using(helm)("diff", *files, "-o", "markdown", "--detailed-exitcode", code=3).out.splitlines()
    assert len(lines) < 15
    assert "- `etl`: `capability.cpu` goes from `64` to `80`" in lines
    assert "No pods restart." in lines


def test_json_has_the_change_in_both_terms(diff):
    result = diff(with_spark(etl(64)), with_spark(etl(80)), "-o", "json")
    field = {"field": "capability.cpu", "before": "64", "after": "80"}
    assert only(result)["changes"] == [{"kind": "queue", "name": "etl", "action": "change", "fields": [field]}]
    (release,) = only(result)["releases"]
    assert (release["name"], release["action"]) == ("spark-scheduler", "upgrade")
    assert [(each["name"], each["fields"][0]["field"]) for each in release["objects"]] == [
        ("etl", "spec.capability.cpu")
    ]


def test_equal_charts_need_no_helm_and_others_ask_for_it(tmp_path):
    volchart, env = bed.Volchart(cwd=tmp_path), {"PATH": str(tmp_path)}
    assert (
        volchart("diff", "full-stack", "full-stack", "--detailed-exitcode", env=env).out
        == "No changes to full-stack.\n"
    )
    assert "no `helm` on PATH" in volchart("diff", "full-stack", "teams", env=env, code=1).err


def test_only_pods_whose_template_changes_restart(diff):
    assert only(diff(with_spark(replicas=2), with_spark(replicas=3), "-o", "json"))["restarts"] == []
    out = diff(with_spark(), with_spark(actions=["enqueue", "allocate"])).out
    assert 'spark: actions is set to ["enqueue", "allocate"]' in out
    assert "Pods that restart:\n  Deployment spark-system/spark-scheduler\nReleases:" in out


def test_a_team_moves_with_its_queue_and_a_namespace_changes_teams(diff):
    old = with_spark("adhoc") | {"teams": [team("search", "volcano", "search", "lab"), team("ads", "volcano")]}
    new = with_spark("adhoc") | {"teams": [team("search", "spark"), team("ads", "volcano", "ads", "lab")]}
    out = diff(old, new).out
    queues, teams = out.partition("Queues:")[2].split("Teams:")
    assert "search moves from the scheduler volcano to spark" in queues
    assert "search moves from the scheduler volcano to spark" in teams
    assert 'ads: namespaces goes from ["ads"] to ["ads", "lab"]' in teams
    assert 'the queue "search" would move from "volcano" to "spark"' in out.partition("Queues:")[0]
    assert "lets go of Queue search" in out
    assert " [live-work]\n" in out


def test_aliases_dispatch_and_dedicated_pools_are_named(diff):
    private = {"ownership": {"view": "private"}}
    dedicated = with_spark("etl", aliases=["legacy"], nodePool=pool("spark", dedicated=True))
    out = diff(with_spark("etl") | private, dedicated | private).out
    assert 'spark: aliases is set to ["legacy"]' in out
    assert "spark: nodePool.dedicated is set to true" in out
    out = diff(with_spark("etl") | private, with_spark("etl") | {"ownership": {"dispatch": "queue"}}).out
    assert "spark: ownership.dispatch goes from name to queue" in out
    assert "Dangerous" not in out


def test_turning_dispatch_on_or_off_in_one_change_is_dangerous(diff):
    shared, dispatched = with_spark("etl"), with_spark("etl") | {"ownership": {"dispatch": "queue"}}
    on, off = (
        dangers(diff(*pair, "-o", "json"))["name-handover"] for pair in ((shared, dispatched), (dispatched, shared))
    )
    assert 'first set `ownership.view: private` on "volcano" alone' in on
    assert 'first take that name from "spark" alone' in off
    between = shared | {"ownership": {"view": "private"}}
    assert dangers(diff(shared, between, "-o", "json")) == {}
    assert dangers(diff(dispatched, between, "-o", "json")).keys() == {"live-work"}  # work may name `volcano`


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        ((), "stale-release", "with `volchart apply`, the release spark-system/spark-scheduler is no longer"),
        (("--engine=flux",), "uninstall", "Flux will uninstall it"),
        (("--engine=argocd",), "uninstall", "Argo CD will uninstall it"),
        (("--engine=helmfile",), "left-behind", "helm uninstall spark-scheduler"),
    ],
)
def test_a_removal_is_judged_as_its_engine_would_carry_it_out(diff, flags, code, words):
    result = diff(with_spark(), {"schedulers": [PRIMARY]}, "-o", "json", *flags)
    assert words in dangers(result)[code]
    assert {"kind": "scheduler", "name": "spark", "action": "remove", "fields": []} in only(result)["changes"]


def test_under_an_engine_only_its_own_plan_is_advised(diff):
    moved = {"schedulers": [scheduler("volcano", "etl"), scheduler("spark")]}
    found = dangers(diff(with_spark("etl"), moved, "--engine=flux", "--output=json"))
    assert "`volchart plan --gitops`" in found["live-work"]


def test_the_checks_of_plan_and_validate_name_the_dangers(diff):
    old = with_spark("etl")
    new = with_spark(selectorLabels={"app": "other"}, nodePool=pool("volcano")) | {"version": "1.14.1"}
    found = dangers(diff(old, new, "-o", "json"))
    assert found.keys() == {"immutable", "downgrade", "queue-released", "pools-overlap", "no-own-queue"}
    assert dangers(diff(new, new | {"defaults": {"logLevel": 5}}, "-o", "json")) == {}  # the overlap is not new
    assert "downgrade" not in dangers(diff(old, new | {"acknowledge": ["downgrade"]}, "-o", "json"))


def test_a_new_warning_names_its_file_and_key(diff):
    text = dangers(diff(with_spark(etl(64)), with_spark(etl(64) | {"weight": 4}), "-o", "json"))["idle-setting"]
    place, key, _ = text.split(": ", 2)
    assert "/new/" in place
    assert key == "schedulers[1].queues[0].weight"


def test_a_change_that_no_key_explains_is_told_by_its_objects(volchart, tmp_path):
    manifest = bed.official_manifest("1.15.1").read_text()
    for side, text in (("old", manifest), ("new", manifest.replace("    - vcjob\n", "    - vjob\n"))):
        write_profile(tmp_path / side, type="crds-only", crds={"source": "crds.yaml"})
        (tmp_path / side / "crds.yaml").write_text(text)
    out = volchart("diff", "old/test.yaml", "new/test.yaml", "--objects").out
    assert "volcano-crds changes CustomResourceDefinition jobs.batch.volcano.sh\n" in out
    assert "spec.names.shortNames\n        - vcjob\n        + vjob\n" in out
    assert "+         vjob" in volchart("diff", "old/test.yaml", "new/test.yaml", "-o", "markdown").out


@pytest.mark.parametrize("output", ["text", "markdown", "json"])
def test_credentials_are_hidden(diff, output):
    old, new = (with_spark(env=[{"name": "API_TOKEN", "value": value}]) for value in ("hunter1", "hunter2"))
    for before in (old, with_spark(), {"schedulers": [PRIMARY]}):
        out = diff(before, new, "--objects", "-o", output).out
        assert "API_TOKEN" in out
        assert "hunter" not in out


def test_users_text_stays_text(diff):
    texts = ["@ops #1 <img src=x> [a](b) **c** | :+1:", "`a`` b```", "x\n```\n</details>\n# title\u202e", " `"]
    notes = {f"note-{number}": text for number, text in enumerate(texts)}
    old, new = with_spark("etl"), with_spark({"name": "etl", "annotations": notes}, podAnnotations=notes)
    tokens = MarkdownIt("commonmark").parse(diff(old, new, "-o", "markdown").out)
    inline = [child for token in tokens for child in token.children or ()]
    assert {each.type for each in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    assert not any(mark in each.content for each in inline if each.type == "text" for mark in "@#<[`|")
    assert {texts[0], texts[1], '" `"'} <= {each.content for each in inline if each.type == "code_inline"}
    blocks = [each.type for each in tokens if each.type in ("heading_open", "html_block", "fence")]
    assert blocks == ["heading_open", "html_block", "fence", "html_block"]
    assert "\u202e" not in diff(old, new, "--objects").out


def test_a_large_change_fits_a_comment(diff):
    notes = {f"note-{number}": "x" * 150 for number in range(5)}
    many = [f"queue-{number}" for number in range(200)]
    out = diff(
        with_spark(*many), with_spark(*({"name": name, "annotations": notes} for name in many)), "-o", "markdown"
    ).out
    assert MAX_CHARACTERS / 2 < len(out) <= MAX_CHARACTERS
    assert "There are 970 more." in out
    assert out.endswith("shows the rest.\n```\n\n</details>\n")


def test_a_queue_moves_between_the_profiles_of_a_cluster(volchart, tmp_path):
    for side, first, second in (("old", ["etl"], []), ("new", [], ["etl"])):
        write_profile(tmp_path / side, schedulers=[scheduler("volcano", *first)])
        write_profile(tmp_path / side, name="ml", type="scheduler-only", schedulers=[scheduler("ml", *second)])
    out = volchart("diff", "old/test.yaml,old/ml.yaml", "new/test.yaml,new/ml.yaml").out
    assert out.startswith("Changes to test, ml\n")
    assert "etl moves from the scheduler volcano to ml" in out


@pytest.mark.parametrize(("accepts", "left"), [("test", {"idle-setting", "left-behind"}), ("test ml", set())])
def test_a_profile_cannot_acknowledge_for_its_neighbour(volchart, tmp_path, accepts, left):
    own, other = ({"acknowledge": ["idle-setting", "left-behind"] * (name in accepts)} for name in ("test", "ml"))
    for side, queues in (("old", ["etl", "gone"]), ("new", [{"name": "etl", "weight": 2}])):
        write_profile(tmp_path / side, schedulers=[PRIMARY], **own)
        write_profile(tmp_path / side, name="ml", type="scheduler-only", schedulers=[scheduler("ml", *queues)], **other)
    result = volchart(
        "diff", "old/test.yaml,old/ml.yaml", "new/test.yaml,new/ml.yaml", "--engine=flux", "--output=json"
    )
    assert dangers(result).keys() - {"live-work"} == left


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (("full-stack",), 2, "give OLD and NEW, or --against REV"),
        (("full-stack", "teams,"), 2, "PROFILE[,PROFILE]"),
        (("--against=HEAD",), 2, "give either"),
        (("full-stack", "nowhere.yaml"), 1, "nowhere.yaml: is neither a file nor a bundled profile"),
        (("full-stack", "teams", "--cluster=eu=eu.yaml"), 1, "full-stack is not a folder"),
        ((".", ".", "--cluster=eu=eu.yaml"), 1, "eu.yaml: is neither in . nor in ."),
        ((".", ".", "--cluster=<b>=teams"), 1, "is not a valid name"),
    ],
)
def test_bad_arguments(tmp_path, arguments, code, words):
    assert words in bed.Volchart(cwd=tmp_path)("diff", *arguments, code=code).err
