"""Finds an upstream install and the objects that its adoption needs. This module only reads from the cluster."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache

from volchart.adopt.install import WORKLOADS, Install, main_programs
from volchart.adopt.journal import Journal, read_journal
from volchart.adopt.leftovers import companions, mounted_configs, volcano_program
from volchart.adopt.policies import upstream_policies
from volchart.crds.sources import live_crds
from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.kube.client import Kube, in_parallel
from volchart.live.helm_releases import release_records
from volchart.live.reader import Reader
from volchart.live.state import read_state
from volchart.model import kinds
from volchart.model.component_kinds import ADMISSION, CONTROL_PLANE_RELEASE, CONTROLLER, SCHEDULER
from volchart.model.components import Component
from volchart.model.fields import value_at
from volchart.model.helm_records import Record
from volchart.model.kinds import Kind
from volchart.model.labels import PROFILE_LABEL, RELEASE_NAME
from volchart.model.objects import ObjectRef, annotations_of, name_of, namespace_of
from volchart.model.owners import ReleaseKey, profile_of, release_of
from volchart.model.recognition import components_in
from volchart.model.webhooks import called_services

Address = tuple[Kind, str, str]  # kind, name, namespace

_CORE_PROGRAMS = [kind.program for kind in (SCHEDULER, CONTROLLER, ADMISSION)]
# CRDs are read separately. Namespaces and Queues belong to the user.
_NEVER_PART = (kinds.CRD.name, kinds.NAMESPACE.name, kinds.QUEUE.name)


@dataclass(frozen=True)
class Survey:
    install: Install
    crds: tuple[Manifest, ...]
    records: tuple[Record, ...]  # of the old release
    journal: Journal | None  # set if an earlier run was interrupted

    @property
    def content(self) -> object:
        """The survey without the fields that change on their own, for comparing two surveys."""
        objects = [
            {key: value for key, value in each.items() if key not in ("metadata", "status")}
            for each in (*self.install.objects, *self.crds)
        ]
        return objects, [record.labels for record in self.records], self.journal is None


@dataclass(frozen=True)
class Adopted:
    """The result of a survey when a profile already owns the install."""

    profile: str


def survey(kube: Kube, namespace: str, release: str | None, without: Collection[str] = ()) -> Survey | Adopted:
    journal = read_journal(kube, namespace)
    if journal and journal.install.release != release:
        flag = f"--release {journal.install.release}" if journal.install.release else "no --release"
        raise VolchartError(f"the adoption of {journal.install.title} is unfinished", f"run it again, with {flag}")
    if not journal and (profile := adopted_by(kube, namespace)):
        return Adopted(profile)
    records = release_records(kube, namespace, release) if release else []
    # A new release may have the old one's name.
    records = [record for record in records if PROFILE_LABEL not in record.labels]
    install = journal.install if journal else _find_install(kube, namespace, release, records)
    return Survey(install.leaving(without), tuple(live_crds(kube)), tuple(records), journal)


def adopted_by(kube: Kube, namespace: str) -> str | None:
    """The profile whose control plane is in this namespace."""
    ours = kube.list(kinds.DEPLOYMENT, namespace, labels=f"{PROFILE_LABEL},app.kubernetes.io/component=controller")
    if profile := next(map(profile_of, ours), None):
        return profile
    records = release_records(kube, namespace, CONTROL_PLANE_RELEASE)  # a control plane may have no controller
    return records[-1].labels.get(PROFILE_LABEL) if records else None


def _find_install(kube: Kube, namespace: str, release: str | None, records: list[Record]) -> Install:
    deployments = [each for each in kube.list(kinds.DEPLOYMENT, namespace) if not profile_of(each)]
    _check_release(kube, namespace, release, records, deployments)
    listed = _listed_by_helm(kube, namespace, records)
    if release:
        deployments = [each for each in deployments if (kinds.DEPLOYMENT, name_of(each), namespace) in listed]
    programs = main_programs(free_to_take(kube, deployments, namespace, release), release)
    if "controller" not in programs and not (release and programs) and "admission" not in programs:
        raise _not_found(kube, namespace, release)
    extras = free_to_take(kube, _extra_workloads(kube, namespace), namespace, release)
    addresses = listed | _belonging(kube, namespace, (main_programs(extras, release) | programs).values())
    addresses |= {(kube.served(each), name_of(each), namespace) for each in extras}
    addresses |= {(kind, name, "") for kind, name in upstream_policies() if not release}
    objects = in_parallel(lambda each: kube.get(*each), sorted(addresses))
    return Install(
        namespace,
        release,
        tuple(free_to_take(kube, filter(None, objects), namespace, release)),
        app_version=str(records[-1].chart_metadata.get("appVersion", "")) if records else "",
        openshift="openshift.io/sa.scc.uid-range" in annotations_of(kube.get(kinds.NAMESPACE, namespace)),
        certificate_renewed="admission" in programs and _from_cert_manager(kube, programs["admission"]),
    )


def free_to_take(kube: Kube, manifests: Iterable[Manifest], namespace: str, release: str | None) -> list[Manifest]:
    """Keep the objects that no profile or other Helm release owns. Uninstalling that owner would delete them."""

    @cache
    def is_another(holder: ReleaseKey | None) -> bool:
        return bool(holder and holder != (namespace, release) and release_records(kube, *holder))

    return [each for each in manifests if not profile_of(each) and not is_another(release_of(each))]


def _check_release(
    kube: Kube, namespace: str, release: str | None, records: list[Record], deployments: list[Manifest]
) -> None:
    if records:
        if records[-1].pending or records[-1].status.startswith("uninstall"):
            message = f'the Helm release "{release}" is {records[-1].status}'
            raise VolchartError(
                message, "wait for that Helm command to finish; if it was interrupted, run `helm rollback` first"
            )
        return
    controllers = [each.workload for each in components_in(deployments) if each.kind in (CONTROLLER, ADMISSION)]
    if not controllers:
        raise _not_found(kube, namespace, None)
    holder = annotations_of(controllers[0]).get(RELEASE_NAME)
    if holder and holder != release and release_records(kube, namespace, holder):
        raise VolchartError(f'Volcano in {namespace} is the Helm release "{holder}"', f"pass --release {holder}")
    if holder and any(kube.list(kinds.CONFIG_MAP, namespace, labels=f"owner=helm,name={holder}", metadata_only=True)):
        message = f'Helm keeps the release "{holder}" in ConfigMaps, and volchart supports only Secrets'
        raise VolchartError(message, "save and delete those ConfigMaps, then adopt without --release")
    if release:
        message = f'{namespace} has no Helm release "{release}"'
        raise VolchartError(message, "leave out --release for an install made by kubectl, Kustomize or Argo CD")


def _not_found(kube: Kube, namespace: str, release: str | None) -> VolchartError:
    place = f'the Helm release "{release}"' if release else f"the namespace {namespace}"
    found = read_state(Reader(kube)).of_kind(CONTROLLER)
    hint = "check the context; to install Volcano, use `volchart apply`"
    if other := next((each for each in found if not each.profile and each.ref.is_a(kinds.DEPLOYMENT)), None):
        holder = release_of(other.workload)
        hint = f"did you mean --namespace {other.namespace}{f' --release {holder.name}' if holder else ''}?"
    return VolchartError(f"{place} in {kube.target} has no Volcano controller to adopt", hint)


def _listed_by_helm(kube: Kube, namespace: str, records: list[Record]) -> set[Address]:
    """After a failed upgrade, objects of both revisions are live."""
    current = [record for record in records if record.status == "deployed" or record is records[-1]]
    return {
        (kind, name_of(manifest), (namespace_of(manifest) or namespace) if kind.namespaced else "")
        for record in current
        for manifest in record.manifests
        if manifest.get("kind") not in (None, *_NEVER_PART) and (kind := kube.kind_of(manifest))
    }


def _belonging(kube: Kube, namespace: str, programs: Collection[Component]) -> set[Address]:
    named = companions(programs) | {(kube.served(program.workload), program.name) for program in programs}
    named |= {(kinds.CONFIG_MAP, name) for name in mounted_configs(programs)}
    services = {ObjectRef("", "Service", namespace, name) for kind, name in named if kind == kinds.SERVICE}
    for kind in kinds.WEBHOOKS:
        named |= {(kind, name_of(each)) for each in kube.list(kind) if called_services(each) & services}
    return {(kind, name, namespace if kind.namespaced else "") for kind, name in named}


def _extra_workloads(kube: Kube, namespace: str) -> list[Manifest]:
    """Find Volcano's optional programs, including unknown ones. Upstream also ships them as separate manifests."""
    workloads = (each for kind in WORKLOADS for each in kube.list(kind, namespace))
    return [each for each in workloads if volcano_program(each) not in ("", *_CORE_PROGRAMS)]


def _from_cert_manager(kube: Kube, admission: Component) -> bool:
    volume = admission.mounted_volume(admission.flag("tls-cert-file"))
    name = volume and value_at(volume[0], "secret", "secretName")
    secrets = kube.list(kinds.SECRET, admission.namespace, fields=f"metadata.name={name}", metadata_only=True)
    return any("cert-manager.io/certificate-name" in annotations_of(secret) for secret in secrets)
