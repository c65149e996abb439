"""The charts beside Volcano's official manifests. The catalog's tests state each right that is withheld."""

import base64
import gzip

import pytest

from tests.bed import Helm, documents, official_manifest, official_objects, shared
from tests.catalog.test_official_manifests import UPSTREAM_NAMES, WITHHELD, rights
from tests.profiles import OFFICIAL_VERSIONS, named, of_kind, rendered, stack_of, templated

KIB = 1024
WEBHOOK_KINDS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")


def exact(folder, version, **keys):
    return stack_of(folder, version=version, crds={"source": str(official_manifest(version))}, **keys)


@pytest.fixture(scope="module", params=OFFICIAL_VERSIONS)
def pair(request, tmp_path_factory):
    """Our objects and upstream's, for one version."""
    folder = tmp_path_factory.mktemp("upstream")
    return templated(Helm(), exact(folder, request.param), folder), official_objects(request.param)


def collection(cluster, item):
    return cluster.resource(f"{item['kind']}.{item['apiVersion'].partition('/')[0]}").path("default")


def by_name(objects, *kinds):
    return {item["metadata"]["name"]: item for kind in kinds for item in of_kind(objects, kind)}


def test_the_crd_chart_holds_upstreams_specs_and_nothing_else(pair):
    ours, theirs = pair
    assert {crd["metadata"]["name"]: crd["spec"] for crd in ours["volcano-crds"]} == {
        name: crd["spec"] for name, crd in by_name(theirs, "CustomResourceDefinition").items()
    }
    assert of_kind(ours, "CustomResourceDefinition") == ours["volcano-crds"]


def test_webhooks_are_upstreams(pair):
    def essence(objects):
        return {
            name: [
                [hook[key] for key in ("name", "clientConfig", "failurePolicy")],
                [{**rule, "operations": set(rule["operations"]), "scope": "*"} for rule in hook["rules"]],
            ]
            for name, item in by_name(objects, *WEBHOOK_KINDS).items()
            for hook in item["webhooks"]
        }

    assert essence(pair[0]) == essence(pair[1])


@pytest.mark.parametrize("program", UPSTREAM_NAMES)
def test_a_component_has_upstreams_rights_but_for_those_withheld(pair, program):
    ours, theirs = (rights(named(objects, "ClusterRole", UPSTREAM_NAMES[program])["rules"]) for objects in pair)
    withheld = {(resource, verb) for resource, verbs in WITHHELD[program].items() for verb in verbs.split()}
    assert theirs - ours <= withheld


def test_deployments_have_upstreams_names_selectors_and_containers(pair):
    def identities(objects):
        return {
            name: (item["spec"]["selector"], [(each["name"], each["image"]) for each in pod["containers"]])
            for name, item in by_name(objects, "Deployment").items()
            for pod in [item["spec"]["template"]["spec"]]
        }

    assert identities(pair[0]) == identities(pair[1])


@pytest.mark.parametrize("schemas", ["builtin", "exact"])
def test_volcanos_examples_are_accepted(cluster, tmp_path, schemas):
    stack = exact(tmp_path, "1.15.1") if schemas == "exact" else stack_of(tmp_path)
    Helm().on(cluster).install_output(rendered(stack, tmp_path), only=["volcano-crds"])
    cluster.wait_for_crds()
    examples = [each for file in sorted(shared("workloads").iterdir()) for each in documents(file.read_text())]
    volcanos = [each for each in examples if ".volcano.sh/" in each["apiVersion"]]
    assert {"Job", "Queue", "CronJob", "JobFlow", "JobTemplate"} <= {each["kind"] for each in volcanos}
    # Not strictly: one example has a field that Volcano's own CRD does not know.
    stored = [cluster.request("POST", collection(cluster, each), each, dryRun="All").json() for each in volcanos]
    assert {each["spec"].get("queue", "default") for each in stored} > {"default"}


@pytest.mark.parametrize("version", ["1.12.4", "1.13.3", "1.14.4", "1.15.1"])
def test_the_crd_charts_release_record_is_well_under_the_size_of_a_secret(cluster, tmp_path, version):
    chart = rendered(exact(tmp_path, version, type="crds-only"), tmp_path) / "charts/volcano-crds"
    flags = ("--dry-run=client", "--take-ownership", "--disable-openapi-validation", "--output=json")
    record = Helm(3).on(cluster)("install", "measured", chart, *flags).out
    stored_size = len(base64.b64encode(gzip.compress(record.encode())))
    assert 50 * KIB < stored_size < 900 * KIB


def test_each_version_upgrades_to_the_next(cluster, tmp_path):
    for version in ("1.12.4", "1.13.3", "1.14.4", "1.15.1"):
        Helm().on(cluster).install_output(rendered(stack_of(tmp_path, version=version), tmp_path))
        pod = cluster.get("Deployment", "volcano-scheduler", "volcano-system")["spec"]["template"]["spec"]
        assert pod["containers"][0]["image"].endswith(version)
