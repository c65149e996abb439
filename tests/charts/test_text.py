"""Users' text stays text on its way through a profile, values.yaml and Helm."""

import json

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.any_crds import install_any_crds
from tests.bed import Helm, run, tool, wait_for
from tests.profiles import kube_scheduler, named, of_kind, rendered, scheduler, stack_of
from tests.volcano.workloads import QUEUE, pod

PIECES = [
    *("no", "y", "on", "~", "null", "1e3", "0o17", "0x1F", "1_000", "1:30", "2026-01-01", "=", "<<", ".inf"),
    *(
        "{{",
        "}}",
        "{{ fail 1 }}",
        "<no value>",
        "$(id)",
        "`",
        "'",
        '"',
        "\\",
        "#",
        " #",
        ": ",
        "- ",
        "&a",
        "*a",
        "!x",
        "|",
    ),
    *(
        "\n",
        "\n\n",
        "\r",
        "\t",
        " ",
        "\n---\n",
        "...",
        "é",
        "名",
        "\u2028",
        "\u00a0",
        "🌋",
        "%s",
        "x" * 90,
        "a b " * 30,
    ),
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)
NAMES = ["no", "y", "on", "null", "true", "1e3", "007", "0x1f", "0o17", "12"]


def as_kubernetes_reads(text):
    """Through Kubernetes' own YAML parser, which reads more words as numbers and booleans than Python's."""
    flags = ("--local", "--filename=-", "--output=json", "--overwrite", "read=yes")
    out, decoder, objects = run(tool("kubectl"), "label", *flags, stdin=text).out.strip(), json.JSONDecoder(), []
    while out:
        item, end = decoder.raw_decode(out)
        objects, out = [*objects, item], out[end:].lstrip()
    return objects


def through_helm(helm, stack, folder):
    charts = rendered(stack, folder) / "charts"
    releases = [each for each in stack.releases if each.kind != "crds"]
    texts = [helm("template", each.name, charts / each.name, "--namespace", each.namespace).out for each in releases]
    return as_kubernetes_reads("".join(texts))


@pytest.mark.parametrize("major", [3, 4])
@settings(max_examples=4)
@given(st.lists(TEXTS, min_size=25, max_size=25))
@example(PIECES)
def test_free_text_reads_back_the_same(tmp_path_factory, major, texts):
    folder = tmp_path_factory.mktemp("text")
    notes = {f"note{number}": text for number, text in enumerate(texts)}
    common = {
        "podAnnotations": notes,
        "env": [{"name": key, "value": text} for key, text in notes.items()],
        "tolerations": [{"key": "k", "value": text} for text in texts],
        "extraVolumes": [{"name": key, "hostPath": {"path": text}} for key, text in notes.items()],
        "securityContext": {"sysctls": [{"name": "n", "value": text} for text in texts]},
    }
    own = {
        "extraArgs": [f"--log-file={text}" for text in texts],
        "extraRules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"], "resourceNames": texts}],
    }
    plugins = [{"name": "mine", "arguments": {**notes, "keys": dict.fromkeys(texts, 1)}}]
    volcano = scheduler("volcano", {"name": "q", "annotations": notes, "type": texts[0][:253]}, metrics=notes, **own)
    stack = stack_of(
        folder,
        defaults=common,
        controller={"config": notes, **own},
        admission={"config": {"resourceGroups": [{"resourceGroup": text} for text in texts]}, **own},
        schedulers=[
            volcano | {"plugins": plugins, "customPlugins": ["mine"]},
            kube_scheduler("kube1", pluginConfig=[{"name": text, "args": {"a": text}} for text in set(texts)], **own),
        ],
    )
    objects = through_helm(Helm(major), stack, folder)

    assert len(of_kind(objects, "Deployment")) == 4
    for deployment in of_kind(objects, "Deployment"):
        template = deployment["spec"]["template"]
        spec, count = template["spec"], len(texts)
        assert notes.items() < template["metadata"]["annotations"].items()
        assert spec["containers"][0]["env"][-count:] == common["env"]
        assert spec["containers"][0]["args"][-count:] == own["extraArgs"]
        assert spec["volumes"][-count:] == common["extraVolumes"]
        assert spec["tolerations"] == common["tolerations"]
        assert spec["securityContext"]["sysctls"] == common["securityContext"]["sysctls"]
        assert named(objects, "ClusterRole", deployment["metadata"]["name"])["rules"][-1:] == own["extraRules"]

    def config(name):
        (text,) = named(objects, "ConfigMap", f"{name}-configmap")["data"].values()
        return yaml.load(text, yaml.CBaseLoader)

    queue = named(objects, "Queue", "q")
    assert notes.items() < queue["metadata"]["annotations"].items()
    assert queue["spec"]["type"] == texts[0][:253]
    assert config("volcano-controller") == config("volcano-scheduler")["metrics"] == notes
    assert config("volcano-scheduler")["tiers"][1]["plugins"][-1]["arguments"] == {
        **notes,
        "keys": dict.fromkeys(texts, "1"),
    }
    assert [group["resourceGroup"] for group in config("volcano-admission")["resourceGroups"]] == texts
    assert {(each["name"], each["args"]["a"]) for each in config("kube1-scheduler")["profiles"][0]["pluginConfig"]} == {
        (text, text) for text in texts
    }


def test_names_that_yaml_would_take_for_numbers_or_booleans_stay_names(helm, cluster, tmp_path):
    install_any_crds(cluster, "1.15.1")
    names = ", ".join(name for name in NAMES if name != "null") + ', "null"'
    queues = ", ".join(f"{{name: {name}, namespaces: [{names}]}}" for name in names.split(", "))
    (tmp_path / "base.yaml").write_text(
        "defaults: {commonLabels: {y: no, n: 1e3}, nodeSelector: {on: 1.10}, priorityClassName: off}\n"
        "schedulers:\n"
        "- {name: no, namespace: 1e3, fullnameOverride: y,\n"
        f"   nodePool: {{label: y, values: [{names}]}}, queues: [{queues}]}}\n"
    )
    stack = stack_of(tmp_path, name="007", type="scheduler-only", extends="base.yaml")
    helm.on(cluster).install_output(rendered(stack, tmp_path))

    deployment = cluster.get("Deployment", "y", "1e3")
    assert {"y": "no", "n": "1e3", "volchart.io/profile": "007"}.items() < deployment["metadata"]["labels"].items()
    assert deployment["spec"]["template"]["spec"]["nodeSelector"] == {"on": "1.10"}
    assert {queue["metadata"]["name"] for queue in cluster.list("Queue")} == set(NAMES)
    cluster.add_namespace("true")
    for name in NAMES:
        work = pod("x", annotations={QUEUE: name}, schedulerName="no")
        assert "takes no work from the namespace default" in wait_for(lambda w=work: cluster.refusal(w), "the policy")
        assert cluster.refusal(work, "true") is None
