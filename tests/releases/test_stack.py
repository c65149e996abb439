import pytest
import yaml

from tests.bed import official_manifest, official_objects
from tests.profiles import kube_scheduler, problems_of, scheduler, stack_of, write_profile
from volchart.charts.output import output_files
from volchart.errors import InputError
from volchart.releases.components import image_reference
from volchart.releases.stack import load_stack, load_stacks

CRDS, CONTROL_PLANE = "volcano-crds", "volcano-control-plane"


def test_releases_come_in_install_order_whatever_the_order_written(tmp_path):
    schedulers = [scheduler("b", "y", "x"), kube_scheduler("a"), scheduler("main", primary=True)]
    stack = stack_of(tmp_path, schedulers=schedulers)
    assert [(each.name, each.namespace, each.needs) for each in stack.releases] == [
        (CRDS, "volcano-system", ()),
        (CONTROL_PLANE, "volcano-system", (CRDS,)),
        ("main-scheduler", "volcano-system", (CRDS, CONTROL_PLANE)),
        ("a-scheduler", "a-system", ()),
        ("b-scheduler", "b-system", (CRDS, CONTROL_PLANE)),
    ]
    schedulers[0]["queues"].reverse()
    assert output_files(stack_of(tmp_path / "elsewhere", schedulers=schedulers[::-1])) == output_files(stack)


@pytest.mark.parametrize(
    ("keys", "primary"),
    [
        ({}, "volcano"),
        ({"schedulers": [scheduler("only"), kube_scheduler("k")]}, "only"),
        ({"schedulers": [scheduler("a", "a"), scheduler("volcano")]}, "volcano"),
        ({"schedulers": [scheduler("a", primary=True), scheduler("volcano", "v")]}, "a"),
        ({"schedulers": [scheduler("a", "a"), scheduler("b", "b")]}, None),
        ({"type": "scheduler-only", "schedulers": [scheduler("only", "q")]}, None),
    ],
)
def test_which_scheduler_is_the_primary(tmp_path, keys, primary):
    assert stack_of(tmp_path, **keys).profile.primary_name == primary


@pytest.mark.parametrize(
    ("image", "registry", "expected"),
    [
        ("docker.io/volcanosh/vc-scheduler", "", "docker.io/volcanosh/vc-scheduler:v1"),
        ("docker.io/volcanosh/vc-scheduler", "mirror:5000/all", "mirror:5000/all/volcanosh/vc-scheduler:v1"),
        ("localhost:5000/mine", "mirror", "mirror/mine:v1"),
        ("mirror/proxy/mine:7", "mirror/proxy", "mirror/proxy/mine:7"),
        ("team/mine:7", "mirror", "mirror/team/mine:7"),
        ("example.com/mine@sha256:ab", "mirror", "mirror/mine@sha256:ab"),
    ],
)
def test_a_mirror_replaces_only_the_registry(image, registry, expected):
    assert image_reference(image, "v1", registry) == expected


@pytest.mark.parametrize(("source", "version"), [("1.14.1", "1.15.1"), ("1.15.1", "1.14.4"), ("1.15.1", "1.12.4")])
def test_crds_of_another_version_are_refused(tmp_path, source, version):
    (problem,) = problems_of(write_profile(tmp_path, version=version, crds={"source": str(official_manifest(source))}))
    assert problem.location.key == "crds.source"
    assert f"holds the CRDs of Volcano {source[:4]}, not those of {version}" in problem.message


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda crds: crds.pop(), "lacks "),
        (lambda crds: crds.clear(), "holds none of the CRDs"),
        (lambda crds: crds[0].pop("spec"), "has no `spec.versions`"),
        (lambda crds: crds.append(crds[0] | {"spec": crds[1]["spec"]}), "two different CRDs"),
    ],
)
def test_a_damaged_crd_source_is_refused(tmp_path, edit, words):
    crds = official_objects("1.12.4", "CustomResourceDefinition")
    edit(crds)
    (tmp_path / "crds.yaml").write_text(yaml.dump_all(crds, Dumper=yaml.CSafeDumper))
    (problem,) = problems_of(write_profile(tmp_path, version="1.12.4", crds={"source": "crds.yaml"}))
    assert words in problem.message
    assert problem.hint


def test_builtin_crds_leave_the_machine_only_when_asked_for(tmp_path):
    with pytest.raises(InputError, match="`volchart init full-stack` and then `volchart crds pull"):
        load_stack("full-stack").require_crd_source("apply")
    assert stack_of(tmp_path).lacks_crd_source
    assert not stack_of(tmp_path, crds={"source": "builtin"}).lacks_crd_source
    assert not load_stack("scheduler-only").lacks_crd_source


def test_secondaries_wait_for_a_primary_that_declares_the_default_queue(tmp_path):
    stack = stack_of(tmp_path, schedulers=[scheduler("a", "q"), scheduler("volcano", "default")])
    assert [each.needs[2:] for each in stack.releases[2:]] == [(), ("volcano-scheduler",)]


def test_a_restricted_default_gives_way_to_a_setting_that_contradicts_it(tmp_path):
    own = {"securityContext": {"runAsUser": 0}, "containerSecurityContext": {"privileged": True}}
    values = stack_of(tmp_path, type="control-plane", controller=own).releases[0].values
    assert [
        (each.security_context["runAsNonRoot"], each.container_security_context["allowPrivilegeEscalation"])
        for each in (values.controller, values.admission)
    ] == [(False, True), (True, False)]


def test_the_parts_of_one_volcano_must_fit_together(tmp_path):
    def cluster(crds_version):
        added = {"name": "added", "type": "scheduler-only", "schedulers": [scheduler("batch", primary=True)]}
        crds = write_profile(tmp_path, crds_version, name="crds", type="crds-only")
        return load_stacks([crds, "control-plane", write_profile(tmp_path, **added)])[-1].warnings

    with pytest.raises(InputError, match=r"waits for ever without .*nodeshards"):
        cluster("1.13.3")
    assert (
        sorted(each.hint for each in cluster("1.14.4"))
        == ["put batch first in this list"] + ["use one minor version"] * 2
    )
