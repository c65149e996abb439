"""The fields that lint accepts in Volcano's kinds, checked against Volcano's own CRDs."""

import pytest
from semver import Version

from tests import bed
from tests.workloads.samples import manifest
from volchart.workloads.unknown_fields import unknown_fields


def with_every_field(schema):
    if schema.get("type") == "array":
        return [with_every_field(schema["items"])]
    if "properties" in schema:
        return {name: with_every_field(inner) for name, inner in schema["properties"].items()}
    return "1"


@pytest.mark.parametrize("version", ["1.12.4", "1.15.1"])
def test_every_field_of_the_official_crds_is_accepted(version):
    checked = set()
    for crd in (each["spec"] for each in bed.official_objects(version, "CustomResourceDefinition")):
        kind, (served, *_) = crd["names"]["kind"], crd["versions"]
        spec = with_every_field(served["schema"]["openAPIV3Schema"]).get("spec", {})
        work = manifest(f"{crd['group']}/{served['name']}", kind, spec)
        assert list(unknown_fields(work, Version.parse(version))) == []
        if any(unknown_fields(work | {"spec": spec | {"extra": "1"}}, Version.parse(version))):
            checked.add(kind)
    assert checked == {"Queue", "PodGroup", "Job", "JobTemplate"}


def test_a_volcano_that_is_newer_than_the_catalog_may_have_more_fields():
    group = manifest("scheduling.volcano.sh/v1beta1", "PodGroup", {"extra": "1"})
    assert list(unknown_fields(group, Version(1, 99))) == []
