"""A scheduler's config is judged by what Volcano does with it, whether a profile declares it or a cluster has it."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest
import yaml
from semver import Version

from tests.manual import run_page
from tests.profiles import problems_of, write_profile
from volchart.checks.run import run_checks
from volchart.model.component_kinds import SCHEDULER
from volchart.model.nodes import Node
from volchart.model.queues import queues_by_name
from volchart.model.schedulers import Scheduler
from volchart.model.state import LiveState

PREEMPT = "actions: [enqueue, allocate, preempt]"
RECLAIM = "actions: [enqueue, allocate, reclaim], queues: [{name: a, deserved: {cpu: 1}}]"
SHUFFLE = "actions: [enqueue, allocate, shuffle]"
OPEN = "{name: capacity, enableJobEnqueued: false}"
CSI = "extraArgs: [--csi-storage=true, '--feature-gates=PodDisruptionBudgetsSupport=true,CSIStorage=true']"
MUST = "requiredDuringSchedulingIgnoredDuringExecution"
PINNED = f"affinity: {{nodeGroupAffinity: {{{MUST}: [fast]}}}}"
TREE = "{name: a, parent: p, deserved: {cpu: 1}}, {name: b, parent: p, deserved: {cpu: 1}}"


def tiers(*lists):
    return f"tiers: [{', '.join(f'{{plugins: [{each}]}}' for each in lists)}]"


def arguments(plugin, text):
    return f"plugins: [{{name: {plugin}, arguments: {{{text}}}}}]"


def problems(tmp_path, settings, version="1.15.1"):
    return problems_of(write_profile(tmp_path, version, schedulers=[yaml.safe_load(f"{{name: volcano, {settings}}}")]))


@pytest.mark.parametrize(
    "settings",
    [
        "configurations: [{name: init-params, arguments: {grace-over-time: '900'}}]",
        "image: 'example.com/npu:1', configurations: [{name: selector, arguments: {arch: arm}}]",
        "configurations: [{name: allocate, arguments: {predicateErrorCacheEnable: false}}]",
        arguments("deviceshare", "deviceshare.VGPUEnable: 'true'"),
        arguments("predicates", "volumebinding.weight: 2.0"),
        tiers("gang, {name: drf, enableHierarchy: true}", "predicates, proportion"),
        f"{PREEMPT}, plugins: [{OPEN}]",
        "actions: [allocate, preempt]",
        f"{PREEMPT}, nodePool: {{label: pool, values: [a], autoscaled: true}}",
        f"{PREEMPT}, " + tiers("priority, {name: sla, arguments: {sla-waiting-time: 1m}}", "predicates, capacity"),
        RECLAIM,
        "queues: [{name: a, deserved: {cpu: 1}}, {name: b}]",
        "queues: [{name: a, capability: {cpu: 1}}, {name: b, capability: {cpu: 1}}]",
        "queues: [{name: a, priority: 1}, {name: b}]",
        "plugins: [proportion], queues: [{name: a}, {name: b}]",
        f"plugins: [nodegroup], queues: [{{name: a, {PINNED}}}]",
        f"plugins: [{{name: nodegroup, enableHierarchy: true}}], "
        f"queues: [{{name: a, {PINNED}}}, {{name: b, parent: a}}]",
        arguments("nodegroup", "strict: false"),
        "extraArgs: [--csi-storage=true]",
        f"{SHUFFLE}, " + arguments("rescheduling", "strategies: [{name: lowNodeUtilization}]"),
    ],
)
def test_what_works_passes(tmp_path, settings):
    assert problems(tmp_path, settings) == []


WARNINGS = [
    ("ignored-config", arguments("predicates", "predicate.GPUSharingEnable: true"), "deviceshare.GPUSharingEnable"),
    ("ignored-config", arguments("predicates", "predicate.DynamicResourceAllocationEnable: true"), "1.15.0 no longer"),
    ("ignored-config", arguments("predicates", "predicate.SpeedEnable: true"), "remove it"),
    ("ignored-config", arguments("predicates", "predicate.NodePortEnable: true"), '"predicate.NodePortsEnable"?'),
    ("ignored-config", arguments("binpack", "binpack.weight: '5'"), "expected a whole number"),
    ("ignored-config", arguments("binpack", "binpack.resources.a/b: 5"), "add a/b to `binpack.resources`"),
    ("ignored-config", "plugins: [{name: gang, disableJobOrder: true}]", "`enableJobOrder: false`"),
    ("ignored-config", "plugins: [{name: gang, enabledPreemptable: false}]", 'did you mean "enablePreemptable"'),
    ("ignored-config", "plugins: [{name: overcommit, overcommit-factor: 2}]", "put it under `arguments`"),
    ("ignored-config", "configurations: [{name: enqueue, arguments: {overcommit-factor: 2}}]", "plugin `overcommit`"),
    ("ignored-config", "configurations: [{name: alocate}]", 'did you mean "allocate"'),
    ("ignored-config", tiers("gang, capacity", "predicates, resourcequota"), "`resourcequota` is never asked"),
    ("ignored-config", tiers("gang, capacity", "predicates, gang"), "listed twice"),
    (
        "ignored-config",
        f"{SHUFFLE}, " + arguments("rescheduling", "strategies: [{name: oldestFirst}]"),
        '"oldestFirst"',
    ),
    ("unknown-argument", "image: 'example.com/mine:1', plugins: [mine]", "`customPlugins`"),
    ("incomplete-config", "plugins: [capacity, proportion]", "would both limit"),
    ("idle-preempt", PREEMPT, "`enableJobEnqueued: false` on `capacity`"),
    ("idle-preempt", f"{PREEMPT}, plugins: [{OPEN}, overcommit]", "remove overcommit"),
    ("idle-preempt", f"{PREEMPT}, {tiers('priority, gang', 'predicates')}", "`enablePreemptable: false` on `gang`"),
    ("idle-preempt", f"{PREEMPT}, {tiers('drf, predicates')}", "which jobs lack pods"),
    (
        "idle-preempt",
        f"{PREEMPT}, {tiers('{name: priority, enablePreemptable: false}, predicates')}",
        "no plugin offers",
    ),
    ("idle-preempt", f"{PREEMPT}, plugins: [{OPEN}], extraArgs: [--priority-class=false]", "sees no job's priority"),
    ("idle-preempt", f"{PREEMPT}, {tiers('conformance, predicates')}", "which jobs lack pods"),
    ("idle-preempt", "actions: [enqueue, allocate, gangpreempt]", "`gangpreempt`"),
    ("blind-eviction", f"{PREEMPT}, plugins: [{OPEN}, pdb]", "one tier asks only `pdb`"),
    ("blind-eviction", f"{RECLAIM}, plugins: [{{name: gang, enableReclaimable: false}}]", "only `conformance`"),
    ("idle-reclaim", f"{RECLAIM}, {tiers('gang, predicates, capacity')}", "`enableReclaimable: false` on `gang`"),
    ("idle-reclaim", f"{RECLAIM}, plugins: [overcommit]", "remove overcommit"),
    (
        "idle-reclaim",
        f"actions: [enqueue, allocate, reclaim], "
        f"queues: [{{name: p, capability: &a {{cpu: 2}}, deserved: *a}}, {TREE}]",
        'children of "p"',
    ),
    ("starving-queue", "queues: [{name: a}, {name: b, capability: {cpu: 1}}]", "give each a `deserved`"),
    ("no-node-group", f"plugins: [nodegroup], queues: [{{name: a, {PINNED}}}, {{name: b}}]", '"b"'),
    (
        "no-node-group",
        f"plugins: [nodegroup], queues: [{{name: a, affinity: {{nodeGroupAntiAffinity: {{{MUST}: [slow]}}}}}}]",
        "allows none",
    ),
    ("doubtful-amount", "queues: [{name: a, capability: {cpu: 256Gi}}]", 'did you mean "256"'),
    ("doubtful-amount", "queues: [{name: a, capability: {cpu: 500M}}]", 'did you mean "500m"'),
    ("doubtful-amount", "queues: [{name: a, capability: {nvidia.com/gpu: 8Gi}}]", 'did you mean "8"'),
    ("doubtful-amount", "queues: [{name: a, capability: {memory: 0.5Mi}}]", 'did you mean "0.5Gi"'),
]


@pytest.mark.parametrize(("rule", "settings", "words"), WARNINGS)
def test_what_is_ignored_or_cannot_act_is_one_warning(tmp_path, rule, settings, words):
    (found,) = problems(tmp_path, settings)
    assert (found.severity, found.rule) == ("warning", rule)
    assert words in str(found)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (arguments("deviceshare", "deviceshare.VGPUEnable: 'true'"), "expected true or false"),
        ("queues: [{name: a, deserved: {cpu: 1}}, {name: b}]", "starve"),
    ],
)
def test_an_older_version_is_judged_by_its_own_code(tmp_path, settings, words):
    (found,) = problems(tmp_path, settings, "1.13.3")
    assert words in found.message


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        (CSI, "extraArgs"),
        (arguments("tdm", "tdm.evict.period: 60"), "plugins[0].arguments.tdm.evict.period"),
        (arguments("predicates", "volumebinding.weight: '2'"), "plugins[0].arguments.volumebinding.weight"),
        (tiers("predicates, proportion, {name: drf, enableHierarchy: true}"), "tiers"),
    ],
)
def test_what_stops_the_scheduler_is_refused(tmp_path, settings, key):
    (found,) = problems(tmp_path, settings)
    assert (found.severity, found.location.key) == ("error", f"schedulers[0].{key}")


def test_a_guarantee_lets_a_queue_reclaim_where_it_needs_no_deserved(tmp_path):
    settings = "actions: [enqueue, allocate, reclaim], queues: [{name: a, guarantee: {resource: {cpu: 1}}}]"
    assert problems(tmp_path, settings, "1.12.4") == []


def test_nested_metrics_settings_are_refused_with_the_flat_key(tmp_path):
    (found,) = problems(tmp_path, "metrics: {tls: {insecureSkipVerify: 'true'}}")
    assert (found.severity, '"tls.insecureSkipVerify"' in found.hint) == ("error", True)
    assert problems(tmp_path, "metrics: {tls.insecureSkipVerify: 'true'}") == []


def live(text, *queues, version="1.15.1", flags=(), kubernetes=34, **facts):
    """What `doctor` finds in the config of an install that volchart did not make."""
    container = {"image": f"volcanosh/vc-scheduler:v{version}", "volumeMounts": [{"name": "c", "mountPath": "/c"}]}
    spec = {
        "template": {"spec": {"containers": [container], "volumes": [{"name": "c", "configMap": {"name": "conf"}}]}}
    }
    workload = {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "s", "namespace": "n"},
        "spec": spec,
    }
    scheduler = Scheduler(SCHEDULER, workload, container, {"scheduler-conf": ["/c/s.conf"], **dict(flags)}).with_config(
        text
    )
    state = LiveState(now=datetime.now(UTC), version=Version(1, kubernetes), components=[scheduler], **facts)
    named = ({"metadata": {"name": name}, "spec": each} for name, each in zip("ab", queues, strict=False))
    state = replace(state, queues=queues_by_name(named))
    rules = {"unreadable-config", "removed-api", "idle-queue-setting", *(rule for rule, _, _ in WARNINGS)}
    return [each for each in run_checks(state) if each.rule in rules]


GOOD = f"actions: enqueue, allocate\n{tiers('{name: gang}, {name: predicates}, {name: capacity}')}"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("tiers:\n- plugins:\n  - name: drf\n     enableJobOrder: false", "the config:4"),
        ("", "nothing under the key s.conf"),
        ("tiers: [{plugins: [gang]}]", "each with a `name`"),
        (GOOD.replace("enqueue, allocate", "[enqueue, allocate]"), "one string"),
        (GOOD.replace("allocate", "allocat"), 'did you mean "allocate"'),
        (GOOD.replace("gang", "gang, enableJobOrder: 'false'"), "without quotes"),
        (GOOD.replace("gang", "tdm, arguments: {tdm.evict.period: 1}"), "would crash"),
    ],
)
def test_a_live_config_that_cannot_be_loaded_is_the_only_finding(text, words):
    (found,) = live(text)
    assert (found.rule, found.commands) == ("unreadable-config", ("kubectl edit configmap/conf -n n",))
    assert words in found.message


def test_a_live_config_that_loads_is_judged_as_a_profiles_is():
    assert live(GOOD, {"weight": 1}) == []
    assert [each.rule for each in live(GOOD, {"weight": 3})] == ["idle-queue-setting"]
    assert [each.hint for each in live(GOOD.replace("gang", "gangs"))] == ['did you mean "gang"?']
    assert [each.rule for each in live(GOOD.replace("enqueue", "enqeue"), version="1.12.4")] == ["ignored-config"]


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"capability": {"cpu": "64Gi"}}, 'in its capability.cpu, "64Gi" has a unit for bytes'),
        ({"deserved": {"memory": "500m"}}, "less than one mebibyte"),
        ({"capability": {"cpu": 0}}, "as no limit"),
    ],
)
def test_a_live_queues_amounts_are_judged_as_a_profiles_are(spec, words):
    (found,) = live(GOOD, spec)
    assert (found.rule, words in found.message) == ("doubtful-amount", True)


def test_a_live_parents_limit_needs_the_hierarchy():
    family = {"parent": "b"}, {"capability": {"cpu": 4}}
    (found,) = live(GOOD, *family)
    assert (found.rule, found.subject) == ("idle-queue-setting", "Queue a")
    flat = "{name: capacity}"
    assert live(GOOD.replace(flat, "{name: capacity, enableHierarchy: true}"), *family) == []


def test_the_storage_api_is_missed_only_where_kubernetes_has_removed_it():
    flags = {"csi-storage": ["true"], "feature-gates": ["AllAlpha=true"]}
    assert [each.rule for each in live(GOOD, flags=flags, kubernetes=27)] == ["removed-api"]
    assert live(GOOD, flags=flags, kubernetes=26) == []


def test_a_node_group_needs_a_node():
    def found(group, spec):
        node = Node.of(
            {"metadata": {"name": "n", "labels": {"volcano.sh/nodegroup-name": group}}, "spec": {}, "status": {}}
        )
        config = GOOD.replace("gang", "nodegroup, arguments: {strict: false}")
        return [each.message.partition("nothing: ")[2] for each in live(config, spec, nodes=[node])]

    assert found("fast", yaml.safe_load(PINNED)) == []
    assert found("slow", yaml.safe_load(PINNED)) == ["no node has volcano.sh/nodegroup-name set to fast"]
    assert found("fast", {}) == ["it has no affinity, and every node is in a group"]


def test_the_page_on_sharing(tmp_path):
    run_page("docs/sharing.md", tmp_path)
