"""Carries out a plan. Every step is safe to interrupt and to repeat."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import groupby

from volchart.checks.queue_order import written_queues
from volchart.deploy.apply.queue_closing import QueueCloser
from volchart.deploy.apply.queue_writing import release_queues, write_queues
from volchart.deploy.apply.waiting import Waiter
from volchart.deploy.apply.writing import delete_objects, forget, prepare_records, protect, restore
from volchart.deploy.lock import Lock
from volchart.deploy.plan.plan import Plan
from volchart.deploy.session import Progress, Session
from volchart.errors import VolchartError
from volchart.files.manifests import Manifest
from volchart.helm.adapter import chart_folder
from volchart.kube.client import in_parallel
from volchart.kube.errors import ConflictError, ForbiddenError
from volchart.model import kinds
from volchart.model.changes import ReleasePlan
from volchart.model.component_kinds import CONTROL_PLANE_RELEASE, SCHEDULER, SCHEDULER_STAGE, stage
from volchart.model.labels import PROFILE_LABEL, REVISION_LABEL, ROLLBACK_LABEL
from volchart.model.objects import ObjectRef, is_queue, is_webhook, name_of
from volchart.model.owners import ReleaseKey
from volchart.model.recognition import components_in, configured_components
from volchart.model.schedulers import Scheduler
from volchart.wording import quoted

_DOING = {"install": "installing", "upgrade": "upgrading", "repair": "repairing", "uninstall": "uninstalling"}


def apply_plan(
    session: Session,
    plan: Plan,
    lock: Lock | None,
    *,
    wait: bool,
    timeout: float,
    progress: Progress,
    before_release: Callable[[ReleasePlan], None] = lambda _: None,
) -> None:
    """`lock` may be None only for a plan without changes. This then just waits for the releases to be ready."""
    plan.raise_obstacles()
    assert lock or not plan.changed
    run = _Run(session, plan, lock, wait, Waiter(session.kube, timeout, progress), progress, before_release)
    run.create_namespaces()
    for are_new, releases in groupby(plan.releases, lambda release: _installs_with_others(release, wait)):
        if are_new:
            run.install_together(list(releases))
        else:
            for release in releases:
                run.change_alone(release)
    run.release_queues()
    run.open_and_close_queues()
    for release in plan.releases:
        if release.action == "none" and stage(release.name) == SCHEDULER_STAGE:
            with _naming_errors(release):
                run.wait_for(release)


def _installs_with_others(release: ReleasePlan, wait: bool) -> bool:
    """A new scheduler has no queue or name to hand over, so other schedulers need not wait for it.

    Schedulers need the control plane's pods, and not its objects. If no pod is waited for, it need not go first.
    """
    creates = all(each.action == "create" or is_queue(each.ref) for each in release.objects)
    independent = stage(release.name) == SCHEDULER_STAGE or (release.name == CONTROL_PLANE_RELEASE and not wait)
    return release.action == "install" and creates and independent


@contextmanager
def _naming_errors(release: ReleasePlan) -> Iterator[None]:
    try:
        yield
    except VolchartError as error:
        hint = error.hint or "fix the cause, and then run the command again to continue from here"
        raise VolchartError(f"{release.name}: {error.message}", hint) from error


def _of_kind(release: ReleasePlan, kind: kinds.Kind) -> list[Manifest]:
    return [each for each in release.manifests if (each["apiVersion"], each["kind"]) == (kind.api_version, kind.name)]


@dataclass
class _Run:
    session: Session
    plan: Plan
    lock: Lock | None
    wait: bool
    waiter: Waiter
    progress: Progress
    before_release: Callable[[ReleasePlan], None]
    _with_queues_written: set[ReleaseKey] = field(default_factory=set)

    @property
    def _admission_timeout(self) -> float:
        return self.waiter.timeout if self.wait else 0

    def check_lock(self) -> None:
        if self.lock:
            self.lock.check()

    def create_namespaces(self) -> None:
        for name in self.plan.namespaces:
            with suppress(ConflictError):
                self.session.kube.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
                self.progress(f"created the namespace {name}")

    def change_alone(self, release: ReleasePlan) -> None:
        with _naming_errors(release):
            if release.action != "none":
                self._begin(release)
                self._announce(release)
                if release.action == "uninstall":
                    self._uninstall(release)
                else:
                    self._prepare(release)
                    self._report(self._write(release))
            # An unchanged scheduler is waited for at the end, so that its failure cannot block other changes.
            if release.action != "none" or stage(release.name) < SCHEDULER_STAGE:
                self.wait_for(release)

    def install_together(self, releases: list[ReleasePlan]) -> None:
        """Install in parallel. All Queues are written first, because a starting scheduler would create `default`."""
        for release in releases:
            with _naming_errors(release):
                self._begin(release)
                self._prepare(release)
        with self.session.helm.side_by_side() as pool:
            installs = iter([(release, pool.submit(self._write, release)) for release in releases])
            try:
                for release, install in installs:
                    self._announce(release)
                    with _naming_errors(release):
                        self._report(install.result())
                        self.wait_for(release)
            except VolchartError:
                pool.shutdown(cancel_futures=True)
                self._report_others(installs)
                raise

    def _report_others(self, installs: Iterable[tuple[ReleasePlan, Future[int | None]]]) -> None:
        """After one install has failed, say what became of those that had already started."""
        for release, install in (each for each in installs if not each[1].cancelled()):
            self._announce(release)
            try:
                self._report(install.result())
            except VolchartError as error:
                self.progress(f"  failed: {error.message}")

    def _begin(self, release: ReleasePlan) -> None:
        self._wait_for_competitors(release)
        self.check_lock()
        self.before_release(release)

    def _announce(self, release: ReleasePlan) -> None:
        self.progress(f"{_DOING[release.action]} {release.name} in {release.namespace}")

    def _report(self, revision: int | None) -> None:
        if revision:
            self.progress(f"  revision {revision}")

    def _prepare(self, release: ReleasePlan) -> None:
        if self.wait and any(each.kind is SCHEDULER for each in components_in(release.manifests)):
            self.waiter.admission()
        created = [each.ref for each in release.objects if each.action == "create"]
        if not self.wait and any(is_webhook(ref) and "-queues-" in ref.name for ref in created):
            # Once the webhooks are registered, no Queue can be written until their pod runs.
            if self.plan.creates_queue_crd:  # no Queue exists yet, so none moves between releases
                in_parallel(self._write_queues, self.plan.releases)
            for each in self.plan.releases:
                self._write_queues(each)
        self._write_queues(release)

    def _write(self, release: ReleasePlan) -> int | None:
        """Return the number of the new revision. A repair creates none."""
        self.check_lock()
        revision = self._run_helm(release) if release.action != "repair" else None
        self._restore_objects(release)
        return revision

    def _wait_for_competitors(self, release: ReleasePlan) -> None:
        """This waits even under --no-wait, because two schedulers must never compete for one pod."""
        if release.target and release.name in self.plan.competitors:
            self.waiter.competitors(*self.plan.competitors[release.name])

    def wait_for(self, release: ReleasePlan) -> None:
        self.waiter.crds(_of_kind(release, kinds.CRD))
        if not self.wait:
            return
        components = configured_components(release.target.objects) if release.target else []
        schedulers = {each.ref: each for each in components if isinstance(each, Scheduler)}
        for deployment in (*_of_kind(release, kinds.DEPLOYMENT), *_of_kind(release, kinds.DAEMON_SET)):
            if scheduler := schedulers.get(ObjectRef.of(deployment)):
                self.waiter.scheduler(scheduler, repaired=release.action == "repair")
            else:
                self.waiter.deployment(deployment)
        if any(_of_kind(release, kind) for kind in kinds.WEBHOOKS):
            self.waiter.admission()
        if self.plan.has_controller:
            self.waiter.queues([name_of(queue) for queue in _of_kind(release, kinds.QUEUE)])

    def release_queues(self) -> None:
        if names := self.plan.released_queues:
            self.check_lock()
            self.progress(f"leaving {quoted(names)} to the primary scheduler")
            release_queues(self.session.kube, names, self.plan.profile, self.plan.restrictions, self._admission_timeout)

    def open_and_close_queues(self) -> None:
        if self.plan.commands_queues:
            self.check_lock()
            self._closer.open()
            self._closer.close()

    @property
    def _closer(self) -> QueueCloser:
        return QueueCloser(self.session.kube, self.plan.queue_steps, self.waiter if self.wait else None, self.progress)

    def _write_queues(self, release: ReleasePlan) -> None:
        if release.key not in self._with_queues_written and written_queues([release]):
            self._with_queues_written.add(release.key)
            self._closer.open()  # Volcano refuses any write to a Queue that is Closing
            write_queues(self.session.kube, self.plan, release, self._admission_timeout)

    def _run_helm(self, release: ReleasePlan) -> int:
        kube, target, live = self.session.kube, release.target, release.live
        assert target
        known_to_helm: set[ObjectRef] = set()
        if live and live.installed:
            if live.interrupted:
                self.progress(f"  revision {live.latest.revision} was left {live.latest.status}; marking it as failed")
            prepare_records(kube, live)
            for change in release.objects:
                if change.action == "keep":
                    protect(kube, change.manifest)
            known_to_helm = {ObjectRef.of(each) for each in live.base.manifests}
        # Helm deletes only what its previous revision lists. Webhooks are deleted here too, ahead of their pods.
        deleted = [each for each in release.objects if each.action == "delete"]
        early = (each.manifest for each in deleted if is_webhook(each.ref) or each.ref not in known_to_helm)
        delete_objects(kube, early)
        labels = {
            PROFILE_LABEL: self.plan.profile,
            REVISION_LABEL: str((release.revision or 0) + 1),
            ROLLBACK_LABEL: str(target.rollback_to),
        }
        description = f"Rollback to {target.rollback_to}" if target.rollback_to else f"Apply {self.plan.profile}"
        with chart_folder(target.files) as chart:
            return self.session.helm.upgrade(
                release.name,
                chart,
                release.namespace,
                labels=labels,
                description=description,
                values=target.values,
            )

    def _restore_objects(self, release: ReleasePlan) -> None:
        assert release.target
        desired, installed = release.target.objects, release.installed
        # What a first install has just created cannot differ from the chart.
        existing = (each for each in release.objects if release.action != "install" or each.action != "create")
        changed = {each.ref for each in existing if not is_queue(each.ref)}
        refs = [ref for ref in desired if ref in changed]
        in_parallel(lambda ref: restore(self.session.kube, desired[ref], installed.get(ref)), refs)

    def _uninstall(self, release: ReleasePlan) -> None:
        """`helm uninstall` is not used, because it deletes even the objects that another release now owns."""
        kube = self.session.kube
        gone = [each.manifest for each in release.objects if each.action == "delete"]
        delete_objects(kube, gone)
        components = configured_components({ObjectRef.of(each): each for each in gone})
        for lease in {each.lease for each in components if each.lease}:
            with suppress(ForbiddenError):  # the Lease expires by itself
                kube.delete(kinds.LEASE, lease.name, lease.namespace)
        forget(kube, release.live.records if release.live else ())
