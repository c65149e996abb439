"""Profiles for tests, written as Python data."""

import json
from pathlib import Path

from volchart.charts.output import render
from volchart.errors import InputError
from volchart.releases.stack import load_stack

OFFICIAL_VERSIONS = ("1.12.4", "1.13.3", "1.14.1", "1.14.4", "1.15.1")


def write_profile(folder, version="1.15.1", **keys):
    """A full-stack named `test`, unless `keys` say otherwise. A key that is None is left out."""
    data = {"apiVersion": "volchart/v1", "name": "test", "type": "full-stack", "volcano": {"version": version}} | keys
    path = Path(folder, f"{data['name']}.yaml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({key: value for key, value in data.items() if value is not None}, indent=1))
    return path


def stack_of(folder, **keys):
    return load_stack(write_profile(folder, **keys))


def problems_of(path):
    """Every error and warning, whether or not the profile loads."""
    try:
        return list(load_stack(path).warnings)
    except InputError as failure:
        return list(failure.problems)


def rendered(stack, folder):
    """The folder of the stack's charts."""
    render(stack, Path(folder, stack.profile.name))
    return Path(folder, stack.profile.name)


def templated(helm, stack, folder, *flags):
    """What Helm makes of each release's chart, by release name."""
    charts = rendered(stack, folder) / "charts"
    return {each.name: helm.template(each.name, charts / each.name, each.namespace, *flags) for each in stack.releases}


def of_kind(objects, kind):
    """From a list of objects, or from the result of `templated`."""
    objects = [item for items in objects.values() for item in items] if isinstance(objects, dict) else objects
    return [item for item in objects if item["kind"] == kind]


def named(objects, kind, name):
    (found,) = [item for item in of_kind(objects, kind) if item["metadata"]["name"] == name]
    return found


def pool(name, **settings):
    return {"label": "pool", "values": [name], **settings}


def scheduler(name, *queues, **settings):
    """A Volcano scheduler on its own pool. Each queue is a name or a map."""
    declared = [queue if isinstance(queue, dict) else {"name": queue} for queue in queues]
    return {"name": name, "nodePool": pool(name), "queues": declared, **settings}


def kube_scheduler(name, **settings):
    return {"name": name, "engine": "kube-scheduler", "version": "1.34.3", **settings}


def agent_scheduler(name, **settings):
    return {"name": name, "engine": "agent-scheduler", **settings}
