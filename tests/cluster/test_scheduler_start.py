"""`apply` waits until a scheduler's new pod leads, and fails if Volcano cannot load its config."""

from datetime import UTC, datetime, timedelta

import pytest

from tests import bed
from tests.bed.logs import serving_logs
from tests.cluster.site import NO_ADMISSION, Site, full_stack, scheduler, scheduler_only
from tests.volcano.stack import running_stack
from volchart.model.scheduler_logs import Start, last_words, start_in

HOME = "volcano-system"
LOADED = "I0101 scheduler.go:1] Successfully loaded Scheduler conf, actions: [allocate], plugins: [gang]\n"
STARTED = "I0101 scheduler.go:1] Scheduler completes Initialization and start to run\n"
INVALID = "Scheduler config actions: a\ntiers: 1 is invalid: yaml: unmarshal errors:\n  line 2: no list\n"


@pytest.mark.parametrize(
    ("log", "start"),
    [
        ("", Start()),
        (LOADED, Start(filling_caches=True)),
        (LOADED + STARTED, Start()),
        (INVALID + LOADED + STARTED, Start("yaml: unmarshal errors: line 2: no list")),
        (INVALID + LOADED + STARTED + LOADED, Start()),
        (LOADED + STARTED + "Failed to get plugin gang.\n", Start('its image has no plugin "gang"')),
        (LOADED + STARTED + LOADED + "Failed to get plugin dropped.\n", Start()),
    ],
    ids=["quiet", "caches", "started", "invalid", "mended", "no plugin", "plugin dropped"],
)
def test_a_log_tells_of_the_config_that_was_loaded_last(log, start):
    assert start_in(log, young=True) == start


def test_a_crash_is_told_by_its_fatal_line():
    assert last_words("I0101 a.go:1] fine\npanic: no such thing\n\ngoroutine 1:\nmain.go:1\n") == "panic: no such thing"
    assert not start_in(LOADED).filling_caches


def test_the_lease_must_be_renewed_by_a_present_pod(fresh_cluster, tmp_path):
    site = Site.of(fresh_cluster, 4, tmp_path)
    profile = scheduler_only({"name": "binpack", "engine": "kube-scheduler", "version": "1.34.3"})

    def wait(holder=None, code=1):
        if holder:
            now = datetime.now(UTC) + timedelta(minutes=-5 if code else 5)  # long before or after the pod's start
            times = {"acquireTime": now - timedelta(hours=1), "renewTime": now}
            spec = {key: time.strftime("%Y-%m-%dT%H:%M:%S.%fZ") for key, time in times.items()}
            lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "binpack-scheduler"}}
            fresh_cluster.apply(
                lease | {"spec": spec | {"holderIdentity": f"{holder}_1", "leaseDurationSeconds": 15}},
                "binpack-system",
            )
        return site.run("apply", profile, "--timeout", "1", code=code).err

    with bed.Kubelet(fresh_cluster, pretend=True):
        site.apply(profile)
        bed.wait_for(lambda: site.run("status", profile, "-o", "json").json()["releases"][0]["health"] == "healthy")
        [pod] = (each["metadata"]["name"] for each in fresh_cluster.list("Pod", "binpack-system"))
        assert "no pod has taken the lease binpack-system/binpack-scheduler" in wait()
        assert "still that of the old pod binpack-scheduler-1-a" in wait("binpack-scheduler-1-a")
        assert "is not being renewed" in wait(pod)
        assert "waiting" not in wait(pod, code=0)


@pytest.mark.parametrize("version", [pytest.param(v, marks=pytest.mark.xdist_group(v)) for v in ("1.12.4", "1.15.1")])
def test_a_config_that_volcano_cannot_load_fails_the_apply(tmp_path, version):
    bed.need_volcano(version)

    def profile(**settings):
        quick = ["--leader-elect-lease-duration=9s", "--leader-elect-renew-deadline=8s"]
        return full_stack(scheduler("volcano", extraArgs=quick, **settings), version=version, admission=NO_ADMISSION)

    def apply(wanted, code):
        result = site.run("apply", wanted, "--yes", "--timeout", "120", code=None)
        assert result.code == code, result.err + stack.kubelet.report()
        return result.err

    with running_stack(tmp_path) as stack, serving_logs(stack.kubelet):
        site = Site.of(stack.cluster, 4, tmp_path)
        assert "could not be read" not in apply(profile(), 0)
        custom = profile(customPlugins=["magic"], plugins=[{"name": "magic"}])
        for _ in range(2):  # the second run has nothing to change
            assert 'its image has no plugin "magic"' in apply(custom, 1)
        site.apply(custom)

        # No profile gives a file that cannot be parsed, so this one mounts another.
        broken = {"volcano-scheduler.conf": "tiers: 1"}
        stack.cluster.create(
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "own"}, "data": broken}, HOME
        )
        key = "volcano-scheduler.conf"
        mounted = profile(
            extraVolumes=[{"name": "own", "configMap": {"name": "own"}}],
            extraVolumeMounts=[{"name": "own", "mountPath": f"/volcano.scheduler/{key}", "subPath": key}],
        )
        failure = apply(mounted, 1)
        assert "volcano-scheduler: Volcano cannot load the config of pod volcano-scheduler-" in failure
        assert ("cannot unmarshal" if version == "1.12.4" else "Invalid scheduler configuration") in failure

        apply(profile(), 0)
        assert "completes Initialization" in stack.only_replica("volcano").log()
