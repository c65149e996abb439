"""Each mistake in a profile is reported with its line, key, value and way out."""

import textwrap

import pytest

from tests.profiles import problems_of

HEAD = "apiVersion: volchart/v1\nname: test\ntype: full-stack\nvolcano: {version: 1.15.1}\n"


def scheduler(settings):
    return f"schedulers:\n- {{name: volcano, {settings}}}"


def queue(settings):
    return scheduler(f"queues: [{{name: q, {settings}}}]")


# What follows the four lines of HEAD, or replaces the line with the same key; then the key, and words of the problem.
ERRORS = [
    ("apiVersion: volchart/v2", "apiVersion", 'did you mean "volchart/v1"'),
    ("name: My_Prod", "name", 'did you mean "my-prod"'),
    ("name: ../up", "name", '"../up" is not a profile name'),
    ("type: fullstack", "type", 'did you mean "full-stack"'),
    ("volcano: {version: 1.14}", "volcano.version", '"1.14" has no patch number'),
    ("volcano: {version: 1.10.0}", "volcano.version", "use 1.12 to 1.16"),
    ("volcano: {version: latest}", "volcano.version", "is not a version"),
    ("volcano: {Version: 1.15.1}", "volcano.Version", 'did you mean "version"'),
    ("volcano: 1.15.1", "volcano", 'expected a map, not "1.15.1"'),
    ("monitoring: true", "monitoring", 'put keys under it, such as "alerts"'),
    ("shedulers: []", "shedulers", 'did you mean "schedulers"'),
    ("replicas: 2", "replicas", "put it under `defaults`"),
    ("defaults: {image: mine}", "defaults.image", "set it per component"),
    ("defaults: {placement: controlplane}", "defaults.placement", 'did you mean "control-plane"'),
    ("defaults: {replicas: two}", "defaults.replicas", 'expected a whole number, not "two"'),
    ("defaults: {replicas: 2, leaderElection: false}", "defaults.leaderElection", "would all act at once"),
    ("defaults: {imageRegistry: 'https://mirror'}", "defaults.imageRegistry", "without https://"),
    ("defaults: {ignoredProvisioners: a/b}", "defaults.ignoredProvisioners", 'write it as ["a/b"]'),
    ("defaults: {resources: {limits: {memory: 64GB}}}", "defaults.resources.limits.memory", 'did you mean "64Gi"'),
    ("defaults: {resources: {limit: {}}}", "defaults.resources.limit", 'did you mean "limits"'),
    ("defaults: {tolerations: [{operator: exists}]}", "defaults.tolerations[0].operator", 'did you mean "Exists"'),
    ("defaults: {env: [{value: x}]}", "defaults.env[0].name", "is required"),
    ("defaults: {podLabels: {app: x}}", "defaults.podLabels.app", "the chart sets the label"),
    ("defaults: {extraVolumes: [{name: tmp}]}", "defaults.extraVolumes[0].name", 'the chart uses "tmp"'),
    ("controller: {extraArgs: [--leader-elect=false]}", "controller.extraArgs[0]", "set `leaderElection` instead"),
    ("controller: {extraArgs: [--worker-thread=3]}", "controller.extraArgs[0]", 'did you mean "--worker-threads"'),
    ("controller: {extraArgs: ['--worker-threads 3']}", "controller.extraArgs[0]", "write each as --name=value"),
    ("admission: {webhooks: [/job/validate]}", "admission.webhooks[0]", 'did you mean "/jobs/validate"'),
    ("admission: {certificate: existing-secret}", "admission.certificate.secretName", "is required"),
    ("crds: {source: missing.yaml}", "crds.source", "missing.yaml cannot be read"),
    ("crds: {skip: [job.batch.volcano.sh]}", "crds.skip[0]", 'did you mean "jobs.batch.volcano.sh"'),
    ("schedulers:\n- name: default-scheduler", "schedulers[0].name", "take over Kubernetes' own"),
    ("schedulers:\n- name: kube", "schedulers[0].name", "take over Kubernetes' own"),
    ("schedulers:\n- name: " + "a" * 41, "schedulers[0].name", "has 41 characters"),
    ("schedulers:\n- {name: a, engine: kubescheduler}", "schedulers[0].engine", 'did you mean "kube-scheduler"'),
    ("schedulers:\n- {name: a, engine: kube-scheduler}", "schedulers[0].version", "is required"),
    (scheduler("fullnameOverride: kube-scheduler"), "schedulers[0].fullnameOverride", "take over"),
    (scheduler("pluginConfig: []"), "schedulers[0].pluginConfig", "`engine: kube-scheduler`"),
    (scheduler("nodePool: {pool: gpu}"), "schedulers[0].nodePool", '`nodePool: {label: "pool", values: ["gpu"]}`'),
    (scheduler("nodePool: {label: pool, values: []}"), "schedulers[0].nodePool.values", "is empty"),
    (scheduler("actions: [enqueue, allocat]"), "schedulers[0].actions[1]", 'did you mean "allocate"'),
    (scheduler("plugins: [binpak]"), "schedulers[0].plugins[0].name", 'did you mean "binpack"'),
    (scheduler("plugins: [my-own]"), "schedulers[0].plugins[0].name", "list it in `customPlugins`"),
    (scheduler("queues: [{name: root}]"), "schedulers[0].queues[0].name", "declare a parent queue with a `capability`"),
    (queue("capability: {memory: 64GB}"), "schedulers[0].queues[0].capability.memory", 'did you mean "64Gi"'),
    (queue("capability: {cpu: -1}"), "schedulers[0].queues[0].capability.cpu", "of zero or more"),
    (queue("guarantee: {cpu: 1}"), "schedulers[0].queues[0].guarantee.cpu", "resource"),
    (queue("guarantee: {resource: {cpu: 1}}"), "schedulers[0].queues[0].guarantee.resource.cpu", "without `deserved`"),
    (queue("deserved: {cpu: 9}, capability: {cpu: 8}"), "schedulers[0].queues[0].deserved.cpu", "above the queue's"),
    (queue("capability: {cpus: 64}"), "schedulers[0].queues[0].capability.cpus", 'did you mean "cpu"'),
    (queue("capability: {GPU: 1}"), "schedulers[0].queues[0].capability.GPU", 'did you mean "nvidia.com/gpu"'),
    (queue("deserved: {limits.memory: 1Gi}"), "schedulers[0].queues[0].deserved.limits.memory", 'mean "memory"'),
    ("defaults: {resources: {limits: {mem: 1Gi}}}", "defaults.resources.limits.mem", 'did you mean "memory"'),
    ("defaults: {resources: {limits: {cpu: 1}, requests: {cpu: 2}}}", "defaults.resources.requests.cpu", "above"),
    ("defaults: {tolerations: [{operator: Exists, value: x}]}", "defaults.tolerations[0].value", "`Exists`"),
    ("extends: [a, b]", "extends", "expected one profile, not a list"),
    (queue("priority: -5"), "schedulers[0].queues[0].priority", "use 0 or more"),
    (queue("parent: nobody"), "schedulers[0].queues[0].parent", '"nobody" does not exist'),
    (queue("parent: q"), "schedulers[0].queues[0].parent", "q -> q"),
    (
        scheduler("queues: [{name: p, capability: {cpu: 8}}, {name: q, parent: p, capability: {cpu: 9}}]"),
        "schedulers[0].queues[1].capability.cpu",
        "8",
    ),
    (
        scheduler(
            "queues: [{name: p, deserved: {cpu: 8}}, {name: a, parent: p, deserved: {cpu: 5}},"
            " {name: b, parent: p, deserved: {cpu: 5}}]"
        ),
        "schedulers[0].queues[0].deserved.cpu",
        "(5 + 5) is above its own 8",
    ),
    ("schedulers:\n- {name: a, primary: false, queues: [{name: default}]}", "schedulers[0].queues[0].name", "primary"),
]

WARNINGS = [
    (scheduler("plugins: [capacity, proportion]"), "schedulers[0].plugins", "would both limit"),
    (
        scheduler("plugins: [{name: gang, enabledPreemptable: false}]"),
        "schedulers[0].plugins[0].enabledPreemptable",
        'did you mean "enablePreemptable"',
    ),
    (
        scheduler("plugins: [{name: predicates, arguments: {predicate.VGPUEnable: true}}]"),
        "schedulers[0].plugins[0].arguments.predicate.VGPUEnable",
        "has no argument",
    ),
    (
        scheduler("plugins: [{name: binpack, arguments: {binpack.weight: '5'}}]"),
        "schedulers[0].plugins[0].arguments.binpack.weight",
        "expected a whole number",
    ),
    (queue("weight: 3"), "schedulers[0].queues[0].weight", "add the `proportion` plugin"),
    (queue("reclaimable: true"), "schedulers[0].queues[0].reclaimable", "add reclaim to `actions`"),
    (scheduler("actions: [enqueue, allocate, reclaim]"), "schedulers[0].actions", "give the queues `deserved`"),
    (scheduler("plugins: [rescheduling]"), "schedulers[0].plugins", "add shuffle to `actions`"),
    (scheduler("image: 'mine:latest'"), "schedulers[0].image", "pin a version"),
    (
        "admission: {config: {resourceGroups: [{}]}}",
        "admission.config.resourceGroups",
        "/hypernodes/validate, /pods/mutate]",
    ),
    ("admission: {webhooks: [/pods/mutate]}", "admission.webhooks", "add /jobs/mutate, /jobs/validate"),
    (queue("capability: {cpu: 0}"), "schedulers[0].queues[0].capability.cpu", "no limit"),
    (queue("capability: {memory: 256}"), "schedulers[0].queues[0].capability.memory", 'did you mean "256Mi"'),
    ("defaults: {resources: {limits: {memory: 512m}}}", "defaults.resources.limits.memory", 'did you mean "512Mi"'),
    ("volcano: {version: 1.15.99}", "volcano.version", "not a release that this volchart knows"),
]


def profile_with(tmp_path, text):
    """The profile, and the line on which `text` ends."""
    kept = [line for line in HEAD.splitlines() if line.partition(":")[0] != text.partition(":")[0]]
    path = tmp_path / "profile.yaml"
    path.write_text("\n".join([*kept, text]) + "\n")
    return path, len(kept) + len(text.splitlines())


@pytest.mark.parametrize(("text", "key", "words"), ERRORS)
def test_a_mistake_is_one_error_at_its_line(tmp_path, text, key, words):
    path, line = profile_with(tmp_path, text)
    (error,) = [problem for problem in problems_of(path) if problem.severity == "error"]
    assert str(error).startswith(f"{path}:{line}: {key}: ")
    assert words in str(error)


@pytest.mark.parametrize(("text", "key", "words"), WARNINGS)
def test_a_doubtful_setting_is_one_warning(tmp_path, text, key, words):
    path, line = profile_with(tmp_path, text)
    (warning,) = problems_of(path)
    assert (warning.severity, warning.location.line, warning.location.key) == ("warning", line, key)
    assert words in str(warning)


@pytest.mark.parametrize(
    ("version", "accepted"), [("1.12.3", False), ("1.12.4", True), ("1.14.1", False), ("v1.14.2", True)]
)
def test_flags_are_gated_by_patch_version(tmp_path, version, accepted):
    path, _ = profile_with(tmp_path, scheduler("extraArgs: [--resource-sync-timeout=1m]"))
    path.write_text(path.read_text().replace("1.15.1", version))
    assert ["it needs Volcano" in problem.hint for problem in problems_of(path)] == ([] if accepted else [True])


@pytest.mark.parametrize(
    ("kind", "section"),
    [
        ("crds-only", "defaults"),
        ("control-plane", "schedulers"),
        ("scheduler-only", "admission"),
        ("scheduler-only", "crds"),
    ],
)
def test_each_type_takes_only_its_own_keys(tmp_path, kind, section):
    path, _ = profile_with(tmp_path, f"type: {kind}\n{section}: " + ("[]" if section == "schedulers" else "{}"))
    assert f"a {kind} profile has no `{section}`" in [problem.message for problem in problems_of(path)]


def test_problems_of_every_stage_come_at_once_and_leave_the_output_alone(volchart, tmp_path):
    path, _ = profile_with(tmp_path, scheduler("replicas: 1"))
    volchart("render", path.name, "--out", "out")
    before = {file: file.read_bytes() for file in (tmp_path / "out").rglob("*") if file.is_file()}
    faults = """\
        crds: {source: nowhere}
        schedulers:
          - name: volcano
            replica: 2
            actions: [allocat]
            queues: [{name: q}]
          - name: spark
            queues: [{name: q}]
    """
    path.write_text(HEAD + textwrap.dedent(faults))

    result = volchart("render", path.name, "--out", "out", code=1)

    assert result.out == ""
    assert [line.split(": ")[1:3] for line in result.err.splitlines()] == [
        ["profile.yaml:5", "crds.source"],
        ["profile.yaml:8", "schedulers[0].replica"],
        ["profile.yaml:9", "schedulers[0].actions[0]"],
        ["profile.yaml:12", "schedulers[1].queues[0].name"],
    ]
    assert {file: file.read_bytes() for file in (tmp_path / "out").rglob("*") if file.is_file()} == before
