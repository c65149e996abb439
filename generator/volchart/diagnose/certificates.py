"""When the admission certificate, or the authority that the API server trusts for it, ends."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from cryptography import x509

from volchart.cluster.marks import profile_of, release_of
from volchart.cluster.programs import Program
from volchart.cluster.wording import counted
from volchart.diagnose.access import Reader
from volchart.diagnose.advice import Advisor, restart_command
from volchart.diagnose.findings import Finding, Remedy, kubectl
from volchart.diagnose.webhooks import Backend
from volchart.kube import kinds
from volchart.kube.objects import annotations_of
from volchart.workloads.fields import list_at, text_at
from volchart.workloads.rules import Rule

NEAR_END = timedelta(days=30)


@dataclass(frozen=True)
class Serving:
    """The public half of an admission program's Secret."""

    program: Program
    secret: str
    certificate: x509.Certificate
    issued_by: str  # the cert-manager Certificate that renews it, if there is one


def observe_certificates(reader: Reader, admissions: list[Program]) -> list[Serving]:
    found = []
    for program in admissions:
        volumes = list_at(program.pod, "volumes")
        for name in filter(None, [_generated_secret(program), *(text_at(v, "secret", "secretName") for v in volumes)]):
            secret = reader.get(kinds.SECRET, name, program.namespace)
            if chain := _decode(text_at(secret, "data", "tls.crt")):
                issuer = annotations_of(secret).get("cert-manager.io/certificate-name", "")
                found.append(Serving(program, name, chain[0], issuer))
    return found


def _generated_secret(program: Program) -> str:
    """Where the init container of volchart's chart keeps the certificate that it makes."""
    containers = list_at(program.pod, "initContainers")
    variables = [each for init in containers if init["name"] == "certificate" for each in list_at(init, "env")]
    return next((text_at(each, "value") for each in variables if each["name"] == "SECRET"), "")


def _decode(encoded: str) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(base64.b64decode(encoded))
    except ValueError:
        return []


def ending_certificates(
    servings: list[Serving], backends: list[Backend], now: datetime, advisor: Advisor
) -> Iterator[Finding]:
    reported = set()
    for serving in servings:
        if ending := _ending(serving.certificate, now, renewed=bool(serving.issued_by)):
            reported.add(str(serving.program))
            subject = f"Secret {serving.program.namespace}/{serving.secret}"
            yield Finding(Rule.CERTIFICATE_EXPIRING, subject, f"the certificate {ending}", _renew(serving, advisor))
    for backend in backends:
        program = backend.program
        if not program or str(program) in reported:
            continue
        renewed = any(each.issued_by for each in servings if each.program is program)
        bundles = {text_at(each.hook, "clientConfig", "caBundle") for each in backend.registrations}
        # While one authority replaces another, a bundle holds both.
        latest = [max(chain, key=lambda each: each.not_valid_after_utc) for chain in map(_decode, bundles) if chain]
        first = min(latest, key=lambda each: each.not_valid_after_utc, default=None)
        if first and (ending := _ending(first, now, renewed=renewed)):
            hint = "renew the authority in its Secret if need be, then restart it: it writes caBundle only as it starts"
            message = f"the authority in its webhooks' caBundle {ending}"
            yield Finding(Rule.CERTIFICATE_EXPIRING, str(program), message, Remedy(hint, (restart_command(program),)))


def _ending(certificate: x509.Certificate, now: datetime, *, renewed: bool) -> str:
    end = certificate.not_valid_after_utc
    # cert-manager renews with a third of the life left, so only less than that is a sign of trouble.
    margin = min(NEAR_END, (end - certificate.not_valid_before_utc) / 4) if renewed else NEAR_END
    if end <= now:
        return f"ended on {end:%Y-%m-%d}, so every call to the webhooks fails"
    soon = f"ends on {end:%Y-%m-%d}, in {counted((end - now).days, 'day')}; every call to the webhooks then fails"
    return soon if end - now < margin else ""


def _renew(serving: Serving, advisor: Advisor) -> Remedy:
    program = serving.program
    restart = restart_command(program)
    if serving.issued_by:
        describe = kubectl("describe", "certificate", serving.issued_by, namespace=program.namespace)
        return Remedy("cert-manager should have renewed it by now; see why it has not", (describe,))
    if serving.secret == _generated_secret(program):
        return Remedy("restart admission, which makes a new one when less than a year is left", (restart,))
    if profile_of(program.workload):
        change = "set `admission.certificate.mode: generated`, unless you put a new certificate in that Secret"
        return advisor.in_profile(program, change, "certificate")
    release = release_of(program.workload)
    job = (
        f"upgrade Helm release {release}, whose hook makes a new one" if release else "run its admission-init Job again"
    )
    return Remedy(f"put a new certificate in that Secret, or {job}; then restart admission", (restart,))
