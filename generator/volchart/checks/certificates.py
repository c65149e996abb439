"""Expiry of admission's certificate, and of the CA that the API server trusts for it."""

import base64
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from volchart.checks.registry import check
from volchart.checks.remedies import in_profile, kubectl, kubectl_on
from volchart.checks.rules import Remedy, Rule
from volchart.errors import Finding
from volchart.model.fields import text_at
from volchart.model.owners import release_of
from volchart.model.state import LiveState
from volchart.model.webhooks import ServingCertificate
from volchart.wording import counted

if TYPE_CHECKING:
    from cryptography import x509

NEAR_END = timedelta(days=30)


def _decode(encoded: str) -> "list[x509.Certificate]":
    from cryptography import x509  # slow to import, and `render` loads every check

    try:
        return x509.load_pem_x509_certificates(base64.b64decode(encoded))
    except ValueError:
        return []


@check(LiveState)
def ending_certificates(state: LiveState) -> Iterator[Finding]:
    reported = set()
    for serving in state.certificates:
        chain = _decode(serving.encoded)
        if chain and (ending := _ending(chain[0], state.now, renewed=bool(serving.issued_by))):
            reported.add(str(serving.admission))
            subject = f"Secret {serving.admission.namespace}/{serving.secret}"
            yield Rule.CERTIFICATE_EXPIRING.about(subject, f"the certificate {ending}", _renew(serving))
    for service in state.webhook_services:
        admission = service.admission
        if not admission or str(admission) in reported:
            continue
        renewed = any(each.issued_by for each in state.certificates if each.admission is admission)
        bundles = {text_at(each.hook, "clientConfig", "caBundle") for each in service.registrations}
        # While one CA replaces another, a bundle holds both.
        latest = [max(chain, key=lambda each: each.not_valid_after_utc) for chain in map(_decode, bundles) if chain]
        first = min(latest, key=lambda each: each.not_valid_after_utc, default=None)
        if first and (ending := _ending(first, state.now, renewed=renewed)):
            hint = "renew the CA in its Secret if necessary, and restart admission, which writes caBundle at startup"
            message = f"the CA in its webhooks' caBundle {ending}"
            remedy = Remedy(hint, (kubectl_on(admission, "rollout", "restart"),))
            yield Rule.CERTIFICATE_EXPIRING.about(admission, message, remedy)


def _ending(certificate: "x509.Certificate", now: datetime, *, renewed: bool) -> str:
    end = certificate.not_valid_after_utc
    # cert-manager renews a certificate when a third of its life is left, so warn only well after that.
    margin = min(NEAR_END, (end - certificate.not_valid_before_utc) / 4) if renewed else NEAR_END
    if end <= now:
        return f"ended on {end:%Y-%m-%d}, so every call to the webhooks fails"
    soon = f"ends on {end:%Y-%m-%d}, in {counted((end - now).days, 'day')}; every call to the webhooks then fails"
    return soon if end - now < margin else ""


def _renew(serving: ServingCertificate) -> Remedy:
    admission = serving.admission
    restart = kubectl_on(admission, "rollout", "restart")
    if serving.issued_by:
        describe = kubectl("describe", "certificate", serving.issued_by, namespace=admission.namespace)
        return Remedy("cert-manager should have renewed it by now; see why it has not", (describe,))
    if serving.generated:
        return Remedy("restart admission, which makes a new one when less than a year is left", (restart,))
    if admission.profile:
        change = "set `admission.certificate.mode: generated`, unless you put a new certificate in that Secret"
        return in_profile(admission, change, "certificate")
    release = release_of(admission.workload)
    job = (
        f"upgrade Helm release {release}, whose hook makes a new one" if release else "run its admission-init Job again"
    )
    return Remedy(f"put a new certificate in that Secret, or {job}; then restart admission", (restart,))
