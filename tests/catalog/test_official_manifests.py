"""The catalog, held to the manifests that Volcano publishes."""

import hashlib

import pytest
import yaml
from semver import Version

from tests.bed import PREVIEW_VERSION, official_manifest, official_objects
from volchart.catalog import plugins, rbac
from volchart.catalog.crds import builtin_crds, crd_names
from volchart.catalog.flags import flag_name, flags
from volchart.catalog.versions import MANIFEST_SHA256
from volchart.catalog.webhooks import webhooks

EVERY_VERB = "get list watch create update patch delete"

# What upstream grants and the catalog does not, as verbs by resource.
WITHHELD = {
    "scheduler": {
        "configmaps.": "create update delete",  # granted with the deviceshare plugin
        "leases.coordination.k8s.io": EVERY_VERB,  # granted in the release's namespace
        # The program makes none of these calls.
        "customresourcedefinitions.apiextensions.k8s.io": EVERY_VERB,
        "jobs.batch.volcano.sh": "update delete",
        "jobs/status.batch.volcano.sh": "update patch",
        "queues.scheduling.volcano.sh": "delete",
        "deviceclasses.resource.k8s.io": "create",
        "resourceslices.resource.k8s.io": "create",
    },
    "controller": {
        "leases.coordination.k8s.io": EVERY_VERB,
        "customresourcedefinitions.apiextensions.k8s.io": EVERY_VERB,
        "priorityclasses.scheduling.k8s.io": "create delete",
        "jobs/finalizers.flow.volcano.sh": "update patch",  # no such resource; the catalog has jobflows/finalizers
    },
    "admission": {
        # Granted by name.
        "mutatingwebhookconfigurations.admissionregistration.k8s.io": EVERY_VERB,
        "validatingwebhookconfigurations.admissionregistration.k8s.io": EVERY_VERB,
        # The certificate has its own authority.
        "certificatesigningrequests.certificates.k8s.io": EVERY_VERB,
        "certificatesigningrequests/approval.certificates.k8s.io": EVERY_VERB,
    },
}
RETIRED_GROUP = "scheduling.incubator.k8s.io"
UPSTREAM_NAMES = {
    "scheduler": "volcano-scheduler",
    "controller": "volcano-controllers",
    "admission": "volcano-admission",
}


@pytest.fixture(params=["1.12.4", "1.13.3", "1.14.1", "1.14.4", "1.15.1", PREVIEW_VERSION])
def version(request):
    return Version.parse(request.param)


def official(version, *kinds):
    return {item["metadata"]["name"]: item for item in official_objects(str(version), *kinds)}


def test_the_checksum_is_that_of_the_manifest(version):
    assert hashlib.sha256(official_manifest(str(version)).read_bytes()).hexdigest() == MANIFEST_SHA256[str(version)]


def outline(crd):
    (served,) = crd["spec"]["versions"]
    columns = [
        (column["name"], column["type"], column["jsonPath"], column.get("priority", 0))
        for column in served.get("additionalPrinterColumns", [])
    ]
    identity = {key: crd["spec"][key] for key in ("group", "names", "scope")}
    return identity | {"version": served["name"], "subresources": served.get("subresources") or {}, "columns": columns}


def test_builtin_crds_are_served_like_the_official_ones(version):
    theirs = official(version, "CustomResourceDefinition")
    assert crd_names(version) == sorted(theirs)
    ours = {crd["metadata"]["name"]: outline(crd) for crd in builtin_crds(version)}
    assert ours == {name: outline(crd) for name, crd in theirs.items()}


def fields(schema, path):
    yield path, schema
    for name, inner in schema.get("properties", {}).items():
        yield from fields(inner, f"{path}.{name}")
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            yield from fields(schema[key], f"{path}[]")


def all_fields(crds):
    roots = {crd["metadata"]["name"]: crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] for crd in crds}
    return {path: schema for name, root in roots.items() for path, schema in fields(root, name)}


def test_builtin_crds_have_the_official_types_and_defaults(version):
    ours = all_fields(builtin_crds(version))
    theirs = all_fields(official(version, "CustomResourceDefinition").values())

    def defaults(described):
        # Kubernetes itself fills in a pod's or a claim's, when the controller creates it.
        embedded = (".template.", ".volumeClaim.", ".httpGetList", ".tcpSocketList")
        own = {path: schema for path, schema in described.items() if not any(part in path for part in embedded)}
        return {path: schema["default"] for path, schema in own.items() if "default" in schema}

    assert defaults(ours) == defaults(theirs)
    assert {path: schema.get("type") for path, schema in ours.items()} == {
        path: theirs[path].get("type") for path in ours if path in theirs
    }


def test_the_default_webhooks_are_the_official_ones(version):
    theirs = {
        (item["kind"], name, hook["name"], hook["clientConfig"]["service"]["path"]): (
            rule["apiGroups"],
            rule["apiVersions"],
            rule["resources"],
            set(rule["operations"]),
        )
        for name, item in official(version, "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration").items()
        for hook in item["webhooks"]
        for rule in hook["rules"]
    }
    assert theirs == {
        (hook.kind, hook.configuration, hook.name, hook.path): (
            [hook.group],
            [hook.version],
            [hook.resource],
            set(hook.operations),
        )
        for hook in webhooks(version).values()
        if hook.default
    }


def rights(rules):
    return {
        (f"{resource}.{group}", verb)
        for rule in rules
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
        if group != RETIRED_GROUP
    }


@pytest.mark.parametrize("program", UPSTREAM_NAMES)
def test_rights_are_the_official_ones_but_for_those_withheld(version, program):
    ours = rights(rbac.rules(program, version))
    theirs = rights(official(version, "ClusterRole")[UPSTREAM_NAMES[program]]["rules"])
    withheld = {(resource, verb) for resource, verbs in WITHHELD[program].items() for verb in verbs.split()}
    assert theirs - ours == theirs & withheld
    added = {resource for resource, verb in ours - theirs if verb not in ("get", "list", "watch")}
    assert {resource for resource in added if "/finalizers." not in resource} <= {"events."}


def test_only_the_scheduler_of_1_12_0_may_patch_a_queues_status():
    patch = ("queues/status.scheduling.volcano.sh", "patch")
    assert [each for each in MANIFEST_SHA256 if patch in rights(rbac.rules("scheduler", Version.parse(each)))] == [
        "1.12.0"
    ]


def test_a_podgroup_controller_has_no_right_that_the_whole_controller_lacks(version):
    assert rights(rbac.rules("podgroup-controller", version)) < rights(rbac.rules("controller", version))


@pytest.mark.parametrize("program", UPSTREAM_NAMES)
def test_the_official_flags_are_known(version, program):
    (container,) = official(version, "Deployment")[UPSTREAM_NAMES[program]]["spec"]["template"]["spec"]["containers"]
    used = {flag_name(argument) for argument in container["args"] if argument.startswith("-")}
    assert "v" in used
    assert used <= flags(program, version)


def test_the_official_scheduler_config_is_known(version):
    text = official(version, "ConfigMap")["volcano-scheduler-configmap"]["data"]["volcano-scheduler.conf"]
    config = yaml.safe_load(text)
    used = [plugin for tier in config["tiers"] for plugin in tier["plugins"]]
    assert set(config["actions"].split(", ")) <= plugins.available(plugins.ACTIONS, version)
    assert {plugin["name"] for plugin in used} <= plugins.available(plugins.PLUGINS, version)
    assert {key for plugin in used for key in plugin} - {"name"} <= plugins.available(plugins.SWITCHES, version)
