"""Each key of upstream's own values files changes the profile, or is named and is in the docs."""

import pytest
import yaml

from tests.bed import shared
from tests.from_values.helpers import converted, data_of, listed_under
from volchart.from_values.keys import ADDED_IN, KEYS

VERSIONS = ("1.12.4", "1.13.3", "1.14.1", "1.15.1")
CONFIG = "actions: allocate\ntiers: [{plugins: [{name: predicates}]}]\n"
SHARDS = "schedulerConfigs: [{name: volcano}, {name: agent-scheduler}, {name: other}]\n"
# Another value for each key that ends so. The first match counts.
OTHER = {
    "image_tag_version": "custom",
    "image_name": "team/image",
    "image_registry": "mirror.example.com",
    "image_pull_policy": "Never",
    "admission_config_file": "groups.conf",
    "config_file": "other.conf",
    "admission_config_override": "resourceGroups: [{resourceGroup: gpu}]",
    "controller_config_override": "networkTopologyDiscovery: [{source: label}]",
    "scheduler_config_override": CONFIG,
    "sharding_configmap_data": SHARDS + "shardSyncPeriod: 5s",
    "sharding_mode": "hard",
    "enabled_admissions": "/jobs/mutate",
    "enabled_controllers": "*,-gc-controller",
    "feature_gates": "Gate=true",
    "schedule_period": "5s",
    "nodes_to_find": 50,
    "supported_features": "CPUBurst",
    "cni_config_path": "/etc/cni/other.conflist",
    "affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "zone"}]}},
    "tolerations": [{"key": "other"}],
    "selector_expressions": [{"key": "other", "operator": "Exists"}],
    "sc": {"runAsUser": 7},
    ("_ns", "abels"): {"other": "label"},
    "resources": {"limits": {"cpu": 7}},
    "ipFamilyPolicy": "PreferDualStack",
    "ipFamilies": ["IPv6"],
}
# Every part is on, so that its keys count.
ALL_ON = {
    "colocation_enable": True,
    "leader_elect_enable": True,
    "agent_scheduler_enable": True,
    "agent_scheduler_sharding_mode": "soft",
    "scheduler_sharding_mode": "soft",
    "sharding_configmap_data": SHARDS,
}


def upstream_file(version):
    return shared("volcano-values", f"v{version}.yaml")


def flat(version):
    sections = yaml.safe_load(upstream_file(version).read_bytes())
    return {(section, name): value for section in sections for name, value in sections[section].items()}


def other_value(name, value):
    if isinstance(value, int):
        return not value if isinstance(value, bool) else value + 1
    return next((other for ending, other in OTHER.items() if name.endswith(ending)), "other")


@pytest.mark.parametrize("version", VERSIONS)
def test_the_table_has_upstreams_sections_and_defaults(version):
    theirs = {key: value or None for key, value in flat(version).items()}
    for by_version in (("basic", "image_tag_version"), ("custom", "enabled_admissions")):
        theirs[by_version] = None
    later = {name for series, names in ADDED_IN.items() if series > (1, int(version[2:4])) for name in names.split()}
    assert later == {name for _, name in flat(VERSIONS[-1]).keys() - theirs.keys()}
    assert {(KEYS[name].section, name): KEYS[name].default for _, name in theirs} == theirs


@pytest.mark.parametrize("version", VERSIONS)
def test_upstreams_own_file_gives_a_short_profile_with_no_remark(tmp_path, version):
    made = converted(tmp_path, upstream_file(version))
    assert (made.warnings, made.stack.warnings, made.notes) == ((), (), ())
    assert made.stack.profile.volcano.version == version
    assert len(made.text.splitlines()) < 50


def test_every_key_is_carried_or_listed(tmp_path):
    (tmp_path / "other.conf").write_text(CONFIG)
    (tmp_path / "groups.conf").write_text(OTHER["admission_config_override"])
    every = {key: value for version in VERSIONS for key, value in flat(version).items()}
    base = {"custom": ALL_ON}
    usual, left_out = data_of(converted(tmp_path, base)), []
    for (section, name), value in every.items():
        made = converted(tmp_path, base, {section: {name: other_value(name, ALL_ON.get(name, value))}})
        if data_of(made) == usual:
            left_out.append(f"{section}.{name}")
            assert [str(each.location) for each in made.warnings] == [f"{tmp_path}/values-1.yaml:3: {left_out[-1]}"]
    assert len(every) >= 115
    assert 0 < len(left_out) <= 5
    assert set(left_out) <= set(listed_under("Values that are not carried"))
