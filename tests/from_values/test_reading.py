"""Merging, bad input and the command line."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.from_values.helpers import SAMPLES, converted, data_of
from tests.manual import run_page
from volchart.errors import InputError
from volchart.from_values.keys import KEYS


def test_maps_merge_lists_replace_and_null_deletes(tmp_path):
    first = "custom: {default_ns: {a: x, b: x}, default_tolerations: [{key: a}], default_sc: ~, scheduler_name: old}"
    second = """custom:
      default_ns: {b: ~, c: x}
      default_tolerations: [{key: b}]
      default_sc: {fsGroup: 7, seLinuxOptions: ~}
      scheduler_name: ~
      controller_worker_threads_for_gc: ~
    """
    made = converted(tmp_path, first, "", second)
    profile = data_of(made)
    assert f"{tmp_path}/values-1.yaml holds no values" in made.notes
    assert profile["defaults"]["nodeSelector"] == {"a": "x", "c": "x"}
    assert profile["defaults"]["tolerations"] == [{"key": "b"}]
    # A later map undoes an earlier null, so the chart's default is back under it.
    assert profile["defaults"]["securityContext"] == {"seccompProfile": {"type": "RuntimeDefault"}, "fsGroup": 7}
    assert (profile["schedulers"][0]["name"], profile.get("controller")) == ("volcano", None)


def test_upstreams_defaults_are_kept_where_ours_differ(tmp_path):
    values = {each.kind: each.values for each in converted(tmp_path, "").stack.releases}
    scheduler, controller = values["volcano-scheduler"], values["control-plane"].controller
    assert {"overcommit", "proportion"} < {each["name"] for each in scheduler.config["tiers"][1]["plugins"]}
    assert (scheduler.leader_election, scheduler.log_level, scheduler.image_pull_policy) == (False, 3, "Always")
    assert (controller.extra_args, controller.log_level, controller.resources) == (["--worker-threads-for-gc=5"], 4, {})


def test_a_quoted_number_is_a_number(tmp_path):
    plain, quoted = ({"custom": {"admission_replicas": count}} for count in (2, "2"))
    assert data_of(converted(tmp_path, quoted)) == data_of(converted(tmp_path, plain))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_or_from_helm_get_values_gives_the_same(tmp_path, encoding):
    sample, saved = SAMPLES / "tuned.yaml", tmp_path / "saved.yaml"
    saved.write_text(f"USER-SUPPLIED VALUES:\n{sample.read_text()}", encoding, newline="\r\n")
    made = converted(tmp_path, saved)
    assert (data_of(made), made.warnings) == (data_of(converted(tmp_path, sample)), ())


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("custom:\n  scheduler_replica: 2", "2: custom.scheduler_replica", 'did you mean "custom.scheduler_replicas"'),
        ("custom:\n  image_registry: a", "2: custom.image_registry", 'did you mean "basic.image_registry"'),
        (
            "custom.scheduler_replicas: 2",
            "1: custom.scheduler_replicas",
            "`scheduler_replicas:` indented under `custom:`",
        ),
        ("image_registry: a", "1: image_registry", "`image_registry:` indented under `basic:`"),
        ("volcano:\n  custom: {}", "1: volcano", "a subchart's values"),
        ('"a\\nname: b": 1', "1: a\nname: b", "no such value"),
        ("custom:\n  agent_ns: {a: b}", "2: custom.agent_ns", "is off"),
        ("custom:\n  common_labels:\n    a: b\n    app: c", "4: custom.common_labels.app", "reserved"),
        ("custom:\n  scheduler_replicas: 2", "2: custom.scheduler_replicas", "turns `leaderElection` on"),
        ("custom:\n  metrics_enable: true", "2: custom.metrics_enable", "installs no Prometheus"),
        ("basic: {image_tag_version: v1.13.3}\ncustom:\n  vap_enable: true", "3: custom.vap_enable", "chart 1.14"),
        ("custom:\n  map_enable: true", "2: custom.map_enable", "policy for pods is left out"),
    ],
)
def test_what_is_not_carried_is_named_with_its_line_and_in_the_profile(tmp_path, text, place, words):
    made = converted(tmp_path, text, "basic: {}")
    (warning,) = made.warnings
    assert str(warning.location) == f"{tmp_path}/values-0.yaml:{place}"
    assert words in str(warning)
    assert words in made.text


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("custom:\n  # all gone", "1: custom", "Helm fails"),
        ("- custom", "1", "must hold keys and values"),
        ('custom:\n  vap_enable: "false"', "2: custom.vap_enable", "any text as true"),
        ("custom:\n  default_ns: infra", "2: custom.default_ns", "expected a map"),
        (
            "custom:\n  default_tolerations:\n  - key: a\n    efect: b",
            "4: custom.default_tolerations[0].efect",
            "effect",
        ),
        ("custom:\n  scheduler_kube_api_qps: many", "2: custom.scheduler_kube_api_qps", "whole number"),
        ("custom:\n  scheduler_feature_gates: A", "2: custom.scheduler_feature_gates", "First=true"),
        ("custom:\n  scheduler_config_override: 'tiers: ['", "2: custom.scheduler_config_override", "not valid YAML"),
        ("custom:\n  scheduler_config_override: 'actions: a'", "2: custom.scheduler_config_override", "`tiers`"),
        ("basic:\n  scheduler_config_file: absent.conf", "2: basic.scheduler_config_file", "cannot be read"),
        ("basic:\n  image_registry: ~", "2: basic.image_registry", "is empty"),
        ("basic:\n  image_tag_version: v1.9.0", "2: basic.image_tag_version", "not supported"),
        (
            "basic: {image_tag_version: v1.12.4}\ncustom:\n  agent_scheduler_enable: true",
            "3: custom.agent_scheduler_enable",
            "has no agent scheduler",
        ),
    ],
)
def test_a_faulty_value_is_refused_at_its_own_line(tmp_path, text, place, words):
    with pytest.raises(InputError) as caught:
        converted(tmp_path, text)
    (problem,) = [each for each in caught.value.problems if each.severity == "error"]
    assert str(problem.location) == f"{tmp_path}/values-0.yaml:{place}"
    assert words in str(problem)


_WORDS = st.sampled_from(
    ["", "a", "name", "actions", "tiers", "plugins", "runAsUser", "a: [", "tiers: 1", "{{ x }}\n#"]
)
_ANY = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | _WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_WORDS, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from(sorted(KEYS)), _ANY, min_size=1, max_size=2))
def test_any_value_gives_a_profile_or_an_error_with_a_line(tmp_path_factory, written):
    values = {"basic": {}, "custom": {"colocation_enable": True, "agent_scheduler_enable": True}, "service": {}}
    for name, value in written.items():
        values[KEYS[name].section][name] = value
    try:
        places = [each.location for each in converted(tmp_path_factory.mktemp("any"), values).warnings]
    except InputError as failure:
        places = [each.location for each in failure.problems]
    assert all(place.file.endswith("values-0.yaml") and place.line for place in places)


def test_the_command_takes_files_in_order_and_replaces_nothing(volchart, tmp_path):
    for name in "abc":
        (tmp_path / name).write_text(f"custom: {{scheduler_name: {name}}}")
    volchart("init", "--from-values", "a", "b", "c", "--out", "one.yaml")
    volchart("init", "--from-values", "c", "--from-values", "b", "--out", "two.yaml")
    assert ["- name: c" in (tmp_path / name).read_text() for name in ("one.yaml", "two.yaml")] == [True, False]
    assert "exists already" in volchart("init", "--from-values", "a", "--out", "one.yaml", code=1).err
    assert "cannot be read" in volchart("init", "--from-values", "absent", code=1).err
    assert "volcano.like" in volchart("init", "--from-values", "a", "--chart-version", "1.99.0", code=1).err
    assert "unclear" in volchart("init", "--from-values", "a", "b", "--from-values", "c", code=2).err
    assert "needs --from-values" in volchart("init", "--release", "a", code=2).err
    assert not (tmp_path / "volchart.yaml").exists()


def test_the_page(tmp_path):
    run_page("docs/upstream-values.md", tmp_path)
    assert (tmp_path / "volchart.yaml").exists()
