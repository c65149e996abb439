"""Profiles for the publishing and GitOps tests."""

import yaml

from tests import bed

SPARK = {"name": "spark", "nodePool": {"label": "pool", "values": ["spark"]}, "queues": [{"name": "etl"}]}
PRIMARY = {"name": "volcano", "nodePool": {"label": "pool", "values": ["general"]}}
BINPACK = {"name": "binpack", "engine": "kube-scheduler", "version": "1.34.3"}
STACK_CHARTS = ["volcano-crds", "volcano-control-plane", "volcano-scheduler", "spark-scheduler"]


def write_profile(path, **keys):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump({"apiVersion": "volchart/v1", "name": path.stem, **keys}))
    return path


def full_stack(path, version="1.15.1", *, exact_crds=False, **keys):
    crds = {"source": str(bed.official_manifest(version)) if exact_crds else "builtin"}
    usual = {"type": "full-stack", "volcano": {"version": version}, "crds": crds, "schedulers": [PRIMARY, SPARK]}
    return write_profile(path, **usual | keys)


def installable(path, **keys):
    """With upstream's CRDs, and webhooks that let Queues through although no admission program answers."""
    return full_stack(path, **{"exact_crds": True, "admission": {"failurePolicy": "Ignore"}} | keys)


def scheduler_only(path, *schedulers, **keys):
    """One chart, unless more schedulers are given."""
    usual = {"type": "scheduler-only", "volcano": {"version": "1.15.1"}, "schedulers": list(schedulers or [SPARK])}
    return write_profile(path, **usual | keys)


def edit(path, scheduler=None, **keys):
    """Sets keys of the profile, or of one of its schedulers."""
    data = yaml.safe_load(path.read_text())
    target = next(each for each in data["schedulers"] if each["name"] == scheduler) if scheduler else data
    target.update(keys)
    path.write_text(yaml.safe_dump(data))


def lock_of(path):
    return path.with_name(f"{path.stem}.lock.yaml")


def locked(path):
    return yaml.safe_load(lock_of(path).read_text())["charts"]


def snapshot(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def differing(before, after):
    return {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
