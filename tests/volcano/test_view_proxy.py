"""The private view's sidecar, run from its chart with real Caddy. It needs none of Volcano's programs."""

import contextlib
import json

import pytest
import requests

from tests.bed import Helm, listening, run, tool, wait_for
from tests.bed.images import flag_value
from tests.bed.sandbox import Sandbox
from tests.volcano.stack import full_stack, pod_of, render, scheduler
from tests.volcano.workloads import queue

pytestmark = pytest.mark.filterwarnings("ignore::urllib3.exceptions.InsecureRequestWarning")

PORT, PROBE_PORT = 18443, 18080
QUEUES = "/apis/scheduling.volcano.sh/v1beta1/queues"


@pytest.fixture(scope="module")
def sandboxes(cluster, tmp_path_factory):
    """The pods of a primary and two secondaries, in which only the sidecar runs."""
    tree = scheduler("ray", "models", {"name": "tuning", "parent": "models"})
    schedulers = (scheduler("volcano", "batch"), scheduler("spark", "etl"), scheduler("flink", "streams"), tree)
    profile = full_stack("1.15.1", *schedulers, ownership={"view": "private"}, crds={"source": "builtin"})
    output = render(tmp_path_factory.mktemp("charts"), "main", **profile)
    Helm().on(cluster).install_output(
        output, only=["volcano-crds", *(f"{each['name']}-scheduler" for each in schedulers)]
    )
    for name in ("root", "default", "hand-made"):
        cluster.create(queue(name))
    found = {}
    with contextlib.ExitStack() as processes:
        for name in ("volcano", "spark", "ray"):
            sandbox = found[name] = Sandbox(cluster, pod_of(cluster, f"{name}-scheduler", f"{name}-system"))
            for init in sandbox.pod["spec"]["initContainers"]:
                sandbox.containers[init["name"]].sync_volumes()
                process = processes.enter_context(sandbox.containers[init["name"]].start())
                if "restartPolicy" not in init:
                    assert process.wait(60) == 0, process.output()
            wait_for(lambda sandbox=sandbox: answers(sandbox), "the sidecar", detail=process.output)
        yield found


def call(sandbox, path, method="GET", **options):
    """As the scheduler calls: over TLS, with the pod's token."""
    headers = {"Authorization": f"Bearer {sandbox.token}"}
    url = f"https://{sandbox.localhost}:{PORT}{path}"
    response = requests.request(method, url, headers=headers, verify=False, timeout=60, **options)
    response.raise_for_status()
    return response


def answers(sandbox):
    with contextlib.suppress(requests.ConnectionError):
        return call(sandbox, "/version")


@pytest.mark.parametrize(
    ("name", "visible"),
    [("volcano", {"batch", "root", "default", "hand-made"}), ("spark", {"etl"}), ("ray", {"models", "tuning", "root"})],
)
def test_a_list_has_only_the_schedulers_queues(sandboxes, name, visible):
    listed = call(sandboxes[name], QUEUES, params={"limit": 500, "resourceVersion": 0}).json()
    assert {item["metadata"]["name"] for item in listed["items"]} == visible


def test_a_list_that_gets_a_root_keeps_its_queues_as_they_are(cluster, sandboxes):
    notes = {"braces": '{{ env "HOME" }} {env.HOME}', "quotes": '""" env "HOME" %% <é>', "empty": ""}
    change = {"metadata": {"annotations": notes}, "spec": {"capability": {"memory": 2**40}}}
    stored = cluster.patch("Queue", "tuning", change)
    assert stored in call(sandboxes["ray"], QUEUES).json()["items"]


def test_a_secondarys_root_is_its_own(cluster, sandboxes):
    real = cluster.get("Queue", "root")
    for path in ("root", "root/status"):
        written = real | {"spec": {"weight": 9}, "status": {"state": "Closed"}}
        assert call(sandboxes["ray"], f"{QUEUES}/{path}", "PUT", json=written).json()["kind"] == "Queue"
    assert cluster.get("Queue", "root") == real
    with pytest.raises(requests.HTTPError) as refusal:
        call(sandboxes["ray"], QUEUES, params={"watch": "true", "sendInitialEvents": "true"})
    assert "does not stream" in refusal.value.response.text


def test_a_watch_follows_a_queue_that_changes_hands(cluster, sandboxes):
    now = call(sandboxes["spark"], QUEUES).json()["metadata"]["resourceVersion"]
    with call(sandboxes["spark"], QUEUES, params={"watch": "true", "resourceVersion": now}, stream=True) as watch:
        events = map(json.loads, watch.iter_lines(chunk_size=None))
        cluster.patch("Queue", "batch", {"spec": {"weight": 2}})
        for owner, kind in (("spark", "ADDED"), ("flink", "DELETED")):
            cluster.patch("Queue", "streams", {"metadata": {"labels": {"volchart.io/scheduler": owner}}})
            event = next(events)
            assert (event["type"], event["object"]["metadata"]["name"]) == (kind, "streams")


def test_the_queues_that_a_scheduler_needs_at_start_can_be_read_by_name(sandboxes):
    for name in ("root", "default"):
        assert call(sandboxes["spark"], f"{QUEUES}/{name}").json()["metadata"]["name"] == name


@pytest.mark.parametrize("port", [PORT, PROBE_PORT])
def test_it_listens_on_loopback_only(sandboxes, port):
    assert listening(sandboxes["spark"].localhost, port)
    assert not listening(sandboxes["spark"].address, port)


def is_started(sandbox):
    view = sandbox.containers["view"]
    with view.start(view.spec["startupProbe"]["exec"]["command"]) as probe:
        return probe.wait(60) == 0


def test_its_start_up_probe_passes_also_where_it_may_not_read_the_version(cluster, sandboxes):
    assert is_started(sandboxes["spark"])
    public = "system:public-info-viewer"
    subjects = cluster.get("ClusterRoleBinding", public)["subjects"]
    cluster.patch("ClusterRoleBinding", public, {"subjects": []})
    url = f"https://{sandboxes['spark'].localhost}:{PORT}/version"
    wait_for(lambda: requests.get(url, verify=False, timeout=60).status_code == 403, "the refusal")
    assert is_started(sandboxes["spark"])
    cluster.patch("ClusterRoleBinding", public, {"subjects": subjects})


def test_its_start_up_probe_passes_in_a_pod_that_is_given_a_proxy(sandboxes, monkeypatch):
    view = sandboxes["spark"].containers["view"]
    monkeypatch.setitem(view.spec, "env", [*view.spec["env"], {"name": "http_proxy", "value": "http://127.0.0.1:1"}])
    assert is_started(sandboxes["spark"])


def test_its_start_up_probe_fails_while_it_cannot_reach_the_api_server(cluster, sandboxes):
    sandbox = Sandbox(cluster, sandboxes["spark"].pod)
    view = sandbox.containers["view"]
    view.spec = view.spec | {"env": [*view.spec["env"], {"name": "KUBERNETES_SERVICE_HOST", "value": sandbox.address}]}
    view.sync_volumes()
    with view.start():
        wait_for(lambda: listening(sandbox.localhost, PROBE_PORT), "the sidecar", detail=view.output)
        assert not is_started(sandbox)


def test_a_list_with_a_root_needs_the_callers_own_token(sandboxes):
    response = requests.get(f"https://{sandboxes['ray'].localhost}:{PORT}{QUEUES}", verify=False, timeout=60)
    assert not response.ok
    assert "tuning" not in response.text


def test_it_lends_nobody_the_schedulers_rights(sandboxes):
    response = requests.get(f"https://{sandboxes['spark'].localhost}:{PORT}{QUEUES}", verify=False, timeout=60)
    assert response.status_code == 403
    assert "system:anonymous" in response.json()["message"]


def test_a_client_with_the_schedulers_kubeconfig_sends_the_token_that_is_mounted_now(cluster, sandboxes):
    def identity():
        whoami = run(tool("kubectl"), "--kubeconfig", kubeconfig, "auth", "whoami", "--output=json")
        return json.loads(whoami.out)["status"]["userInfo"]

    sandbox = sandboxes["spark"]
    container = sandbox.containers["spark-scheduler"]
    container.sync_volumes()
    kubeconfig = container.local(flag_value(container.spec["args"], "kubeconfig"))
    assert run(tool("kubectl"), "--kubeconfig", kubeconfig, "get", "queues", "--output=name").out.split() == [
        "queue.scheduling.volcano.sh/etl"
    ]
    before, old_token = identity(), sandbox.token
    sandbox.replace_token(cluster.as_service_account("spark-scheduler", "spark-system").token)
    after = identity()
    assert before["username"] == after["username"] == "system:serviceaccount:spark-system:spark-scheduler"
    credential = "authentication.kubernetes.io/credential-id"
    assert before["extra"][credential] != after["extra"][credential]
    assert old_token not in sandbox.containers["view"].output()
