"""A Volcano that is newer than the catalog, made from the preview's manifest."""

import json

from tests import bed

VERSION = "1.17.0"
LIKE = {"version": VERSION, "like": "1.16"}
NEW_CRD = "namespacequeues.scheduling.volcano.sh"
NEW_FLAG = "--namespace-queues=true"
NEW_RULE = {"apiGroups": ["scheduling.volcano.sh"], "resources": ["namespacequeues"], "verbs": ["list", "watch"]}


def crd(name, kind):
    plural, _, group = name.partition(".")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "names": {"kind": kind, "plural": plural},
        "scope": "Namespaced",
        "versions": [{"name": "v1beta1", "served": True, "storage": True, "schema": schema}],
    }
    about = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    return about | {"metadata": {"name": name}, "spec": spec}


def make_newer(objects):
    """Gives the preview's objects other tags, and one more CRD, flag and right."""
    objects[:] = json.loads(json.dumps(objects).replace(':latest"', f':v{VERSION}"'))
    objects.append(crd(NEW_CRD, "NamespaceQueue"))
    scheduler = {each["kind"]: each for each in objects if each["metadata"]["name"] == "volcano-scheduler"}
    scheduler["ClusterRole"]["rules"].append(NEW_RULE)
    scheduler["Deployment"]["spec"]["template"]["spec"]["containers"][0]["args"].insert(0, NEW_FLAG)


def write_crds(path, *more):
    crds = [*bed.official_objects(bed.PREVIEW_VERSION, "CustomResourceDefinition"), crd(NEW_CRD, "NamespaceQueue")]
    path.write_text("\n---\n".join(map(json.dumps, [*crds, *more])))
    return path
