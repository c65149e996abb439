"""Rules that relate several fields of a profile.

Rules that compare schedulers are in the `checks` package and in `releases.collisions`.
"""

from collections.abc import Iterator

from volchart.catalog.crds import crd_names
from volchart.catalog.versions import (
    LATEST,
    MANIFEST_SHA256,
    NEWEST_SERIES,
    OLDEST_SERIES,
    SERIES_NAMES,
    is_newer,
    may_have_more,
    supported,
)
from volchart.catalog.webhooks import JOB_MUTATION, POD_MUTATION, webhooks
from volchart.checks.acknowledging import refusal_of
from volchart.checks.config_names import lacks
from volchart.checks.rules import Rule
from volchart.errors import Finding, error, suggest
from volchart.profile.agent_rules import check_agent
from volchart.profile.component_rules import check_component, check_defaults
from volchart.profile.defaults import CONFIG_KEYS
from volchart.profile.fields import shown
from volchart.profile.model import SECTIONS, Profile
from volchart.profile.monitoring_rules import check_monitoring
from volchart.profile.scheduler_rules import check_scheduler
from volchart.profile.schedulers import KubeScheduler
from volchart.profile.sharding_rules import check_sharding_controller
from volchart.profile.team_rules import check_teams


def check_profile(profile: Profile) -> tuple[list[Finding], bool]:
    """Return the findings, and whether the releases can still be built."""
    findings = [*_sections(profile), *_acknowledged(profile)]
    version_findings = list(_version(profile))
    if any(finding.severity == "error" for finding in version_findings):
        return findings + version_findings, False
    findings += [*version_findings, *check_defaults(profile), *_default_config(profile), *_primary(profile)]
    if profile.has("crds"):
        known = crd_names(profile.volcano_version)
        findings += [
            error(("crds", "skip", index), f"{shown(name)} is not one of Volcano's CRDs", suggest(name, known))
            for index, name in enumerate(profile.crds.skip)
            if name not in known and not (may_have_more(profile.volcano_version) and name.endswith(".volcano.sh"))
        ]
    if profile.has("controller"):
        findings += check_component(profile, profile.controller, "controller", ("controller",))
        findings += check_component(profile, profile.admission, "admission", ("admission",))
        findings += [*_controller(profile), *_admission(profile)]
        findings += [*check_sharding_controller(profile), *check_agent(profile)]
    for index, scheduler in enumerate(profile.all_schedulers):
        findings += check_scheduler(profile, scheduler, ("schedulers", index))
    return [*findings, *check_teams(profile), *check_monitoring(profile)], True


def _sections(profile: Profile) -> Iterator[Finding]:
    for section, types in SECTIONS.items():
        if profile.given(section) and profile.type not in types:
            hint = f"remove it, or use the type {' or '.join(types)}"
            yield error((section,), f"a {profile.type} profile has no `{section}`", hint)
    if profile.type == "scheduler-only" and not profile.all_schedulers:
        yield error(("schedulers",), f"a {profile.type} profile needs a scheduler", "add one, as in `- name: spark`")


def _acknowledged(profile: Profile) -> Iterator[Finding]:
    for index, name in enumerate(profile.acknowledge):
        if refused := refusal_of(name):
            yield error(("acknowledge", index), f"{shown(name)} {refused[0]}", refused[1])


def _default_config(profile: Profile) -> Iterator[Finding]:
    """Warn of default config that no scheduler inherits. Its content is checked with each scheduler that does."""
    taken = {key for index in range(len(profile.all_schedulers)) for key in profile.config_from_defaults(index)}
    for key in (key for key in CONFIG_KEYS if profile.defaults.given(key) and key not in taken):
        yield Rule.IDLE_SETTING.at(
            ("defaults", key), "does nothing, because no Volcano scheduler inherits it", "remove it"
        )


def _version(profile: Profile) -> Iterator[Finding]:
    at = ("volcano", "version")
    if profile.volcano is None:
        if profile.type != "scheduler-only" or not all(
            isinstance(each, KubeScheduler) for each in profile.all_schedulers
        ):
            yield error(at, "is required where Volcano is used", f"add `volcano: {{version: {LATEST}}}`")
        return
    version, like = profile.volcano_version, profile.volcano.like
    if like is not None and like not in SERIES_NAMES:
        message = f"{shown(like)} is not a minor version that this volchart knows"
        yield error(("volcano", "like"), message, f'write one from "{OLDEST_SERIES}" to "{NEWEST_SERIES}"')
    elif is_newer(version) and not like:
        hint = f'upgrade volchart, or add `like: "{NEWEST_SERIES}"` under `volcano` to treat it as that version'
        yield error(at, f'Volcano "{version}" is not supported, as it is newer than this volchart', hint)
    elif not supported(version) or version.build:
        hint = f"use {OLDEST_SERIES} to {NEWEST_SERIES}, such as {LATEST}"
        yield error(at, f'Volcano "{version}" is not supported', hint)
    elif like and not is_newer(version):
        message = f"does nothing, as this volchart knows Volcano {version.major}.{version.minor}"
        yield Rule.IDLE_SETTING.at(("volcano", "like"), message, "remove it")
    elif str(version) not in MANIFEST_SHA256 and not may_have_more(version):
        message = f'Volcano "{version}" is not a release that this volchart knows'
        yield Rule.UNKNOWN_VERSION.at(
            at, message, f"check that it exists; it is treated like others of {version.major}.{version.minor}"
        )


def _primary(profile: Profile) -> Iterator[Finding]:
    for index, scheduler in enumerate(profile.all_schedulers):
        if getattr(scheduler, "primary", None) and scheduler.name != profile.primary_name:
            message = f'"{scheduler.name}" and "{profile.primary_name}" are both primary, and a cluster has one at most'
            yield error(("schedulers", index, "primary"), message, "remove `primary` from one of them")
    if profile.type == "full-stack" and profile.volcano_schedulers and profile.primary_name is None:
        message = (
            "no scheduler is the primary, so none runs in `volcano.namespace` or takes work in the queue `default`"
        )
        yield Rule.NO_PRIMARY.at(("schedulers",), message, "set `primary: true` on one, unless another profile has it")


def _controller(profile: Profile) -> Iterator[Finding]:
    if not profile.controller.enabled and profile.volcano_schedulers:
        message = "unless the cluster has another Volcano controller, no queue will open and no job will start"
        hint = "to add a scheduler to a Volcano that is installed, use a scheduler-only profile"
        yield Rule.CONTROLLER_OFF.at(("controller", "enabled"), message, hint)


def _admission(profile: Profile) -> Iterator[Finding]:
    admission, certificate = profile.admission, profile.admission.certificate
    known = webhooks(profile.volcano_version)
    for index, path in enumerate(admission.webhooks or []):
        if path not in known:
            message = f"{lacks(profile.volcano_version)} webhook {shown(path)}"
            yield error(("admission", "webhooks", index), message, suggest(path, known))
    usual = [path for path, webhook in known.items() if webhook.default]
    if (
        admission.webhooks
        and admission.enabled
        and JOB_MUTATION not in admission.webhooks
        and not admission.policies.mutating
    ):
        message = f"replaces the default list, and without {JOB_MUTATION} jobs do not get their defaults"
        missing = [path for path in usual if path not in admission.webhooks]
        yield Rule.MISSING_WEBHOOK.at(("admission", "webhooks"), message, f"add {', '.join(missing)}")
    for key, groups in admission.config.items():
        at = ("admission", "config", key)
        if key != "resourceGroups":
            yield error(at, f"unknown key {shown(key)}", suggest(key, ["resourceGroups"]))
        elif groups is not None and not isinstance(groups, list):
            yield error(at, f"expected a list, not {shown(groups)}")
        elif groups and POD_MUTATION not in (admission.webhooks or []):
            wanted = ", ".join([*(admission.webhooks or usual), POD_MUTATION])
            yield Rule.IDLE_SETTING.at(
                at, "does nothing without the pod webhook", f"set `admission.webhooks: [{wanted}]`"
            )
    if certificate.mode == "existing-secret" and not certificate.secret_name:
        hint = "name a Secret that holds tls.crt, tls.key and ca.crt"
        yield error(("admission", "certificate", "secretName"), "is required with `mode: existing-secret`", hint)
    if certificate.issuer_ref and certificate.mode != "cert-manager":
        message = f"cannot be used with `mode: {certificate.mode}`"
        yield error(("admission", "certificate", "issuerRef"), message, "set `mode: cert-manager`")
    if admission.init_container_security_context and certificate.mode != "generated":
        message = "does nothing, because only a generated certificate has an init container"
        yield Rule.IDLE_SETTING.at(("admission", "initContainerSecurityContext"), message, "remove it")
    if admission.service_monitor and admission.service_monitor.enabled:
        yield Rule.IDLE_SETTING.at(
            ("admission", "serviceMonitor"), "does nothing: admission has no metrics", "remove it"
        )
    if admission.enabled and profile.setting("replicas", admission) == 0:
        message = "with no admission pod, every job and queue is refused"
        yield Rule.NO_ADMISSION_POD.at(
            ("admission", "replicas"), message, "set `admission.enabled: false` to do without webhooks"
        )
