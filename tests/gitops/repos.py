"""Reading a generated repository as its engine would."""

import json

from tests import bed

REPO_URL = "https://git.example.com/ops/deploy.git"
REGISTRY = "oci://registry.example.com/charts"


def build(folder):
    return bed.documents(bed.run(bed.tool("kustomize"), "build", folder).out)


def build_all(out):
    return [item for file in sorted(out.rglob("kustomization.yaml")) for item in build(file.parent)]


def read(folder):
    """The same objects as `build`, without kustomize."""
    names = bed.documents((folder / "kustomization.yaml").read_text())[0]["resources"]
    return [item for name in names for item in bed.documents((folder / name).read_text())]


def of_kind(objects, kind):
    return {item["metadata"]["name"]: item for item in objects if item["kind"] == kind}


def generated_applications(application_set):
    """What Argo CD's list generator makes of the template."""

    def fill(value, element):
        if isinstance(value, dict):
            return {key: fill(inner, element) for key, inner in value.items()}
        if isinstance(value, str) and "{{" in value:
            before, _, rest = value.partition("{{ .")
            return before + element[rest.removesuffix(" }}")]
        return value

    spec = application_set["spec"]
    made = [fill(spec["template"], element) for element in spec["generators"][0]["list"]["elements"]]
    return [{"apiVersion": application_set["apiVersion"], "kind": "Application", **each} for each in made]


def install_engine_crds(cluster, pattern):
    for file in bed.shared("crds").glob(pattern):
        for crd in bed.documents(file.read_text()):
            cluster.apply(json.loads(json.dumps(crd, default=str)))
    cluster.wait_for_crds()
