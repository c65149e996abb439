"""Schemas of the builtin CRDs: types for the main fields, Volcano's defaults, and every other field preserved."""

from typing import Any

from semver import Version

from volchart.catalog.versions import SINCE_1_13, SINCE_1_14

Schema = dict[str, Any]


def _object(**properties: Schema) -> Schema:
    described = {"properties": properties} if properties else {}
    return {"type": "object", "x-kubernetes-preserve-unknown-fields": True, **described}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _map(values: Schema) -> Schema:
    return {"type": "object", "additionalProperties": values}


def _default(schema: Schema, value: object) -> Schema:
    return {**schema, "default": value}


_TEXT = {"type": "string"}
_FLAG = {"type": "boolean"}
_COUNT = {"type": "integer", "format": "int32"}
_RESOURCES = _map({"x-kubernetes-int-or-string": True})


def _topology(version: Version) -> Schema:
    tier = _COUNT if SINCE_1_14.has(version) else _default(_COUNT, 1)
    return _object(mode=_default(_TEXT, "hard"), highestTierAllowed=tier)


def _job(version: Version) -> Schema:
    task = {"name": _TEXT, "replicas": _COUNT, "minAvailable": _COUNT, "template": _object()}
    if SINCE_1_14.has(version):
        task["partitionPolicy"] = _object(minPartitions=_default(_COUNT, 0), networkTopology=_topology(version))
    return _object(
        schedulerName=_TEXT,
        queue=_default(_TEXT, "default") if SINCE_1_14.has(version) else _TEXT,
        minAvailable=_COUNT,
        minSuccess=_COUNT,
        maxRetry=_default(_COUNT, 3),
        priorityClassName=_TEXT,
        ttlSecondsAfterFinished=_COUNT,
        plugins=_map(_list(_TEXT)),
        policies=_list(_object()),
        volumes=_list(_object()),
        networkTopology=_topology(version),
        tasks=_list(_object(**task)),
    )


def _cron_job(version: Version) -> Schema:
    return _object(
        schedule=_TEXT,
        timeZone=_TEXT,
        concurrencyPolicy=_default(_TEXT, "Allow"),
        suspend=_default(_FLAG, False),
        successfulJobsHistoryLimit=_default(_COUNT, 3),
        failedJobsHistoryLimit=_default(_COUNT, 1),
        jobTemplate=_object(spec=_job(version)),
    )


def _pod_group(version: Version) -> Schema:
    topology = _topology(version)
    sub_group = _object(minSubGroups=_default(_COUNT, 0), subGroupSize=_default(_COUNT, 1), networkTopology=topology)
    return _object(
        queue=_default(_TEXT, "default"),
        minMember=_COUNT,
        minTaskMember=_map(_COUNT),
        minResources=_RESOURCES,
        priorityClassName=_TEXT,
        networkTopology=topology,
        **({"subGroupPolicy": _list(sub_group)} if SINCE_1_14.has(version) else {}),
    )


def _queue(version: Version) -> Schema:
    return _object(
        parent=_TEXT,
        weight=_default(_COUNT, 1),
        priority=_COUNT,
        reclaimable=_FLAG,
        capability=_RESOURCES,
        deserved=_RESOURCES,
        guarantee=_object(resource=_RESOURCES),
        **({"dequeueStrategy": _default(_TEXT, "traverse")} if SINCE_1_14.has(version) else {}),
    )


def _job_flow(version: Version) -> Schema:
    patch = {"patch": _object(jobSpec=_job(version))} if SINCE_1_13.has(version) else {}
    return _object(jobRetainPolicy=_TEXT, flows=_list(_object(name=_TEXT, dependsOn=_object(), **patch)))


def schema(kind: str, version: Version) -> Schema:
    ratios = {"highRatio": _default(_COUNT, 100), "lowRatio": _default(_COUNT, 0), "minRatio": _default(_COUNT, 0)}
    specs = {
        "Job": _job(version),
        "JobTemplate": _job(version),
        "CronJob": _cron_job(version),
        "JobFlow": _job_flow(version),
        "PodGroup": _pod_group(version),
        "Queue": _queue(version),
        "HyperNode": _object(tier=_COUNT, members=_list(_object())),
        "NodeShard": _object(nodesDesired=_list(_TEXT)),
        "ColocationConfiguration": _object(selector=_object(), memoryQos=_object(**ratios)),
    }
    if kind == "Command":
        return _object(action=_TEXT, target=_object())
    if kind == "Numatopology":
        return _object(spec=_object())
    return _object(spec=specs[kind], status=_object())
