"""Profiles that, between them, turn every switch of the charts on and off."""

from tests.profiles import agent_scheduler, kube_scheduler, pool, scheduler

# Helm's flags for a cluster that serves the kinds which the charts can do without.
EVERY_KIND = ("--api-versions", "admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy")

EVERY_POD_SETTING = {
    "placement": "control-plane",
    "imageRegistry": "mirror.example.com:5000/team",
    "imagePullPolicy": "Always",
    "imagePullSecrets": ["login"],
    "replicas": 3,
    "logLevel": 4,
    "resources": {"limits": {"memory": "1Gi"}, "requests": {"cpu": "250m"}},
    "nodeSelector": {"zone": "a"},
    "tolerations": [{"key": "dedicated", "operator": "Exists"}],
    "affinity": {
        "nodeAffinity": {
            "preferredDuringSchedulingIgnoredDuringExecution": [
                {"weight": 1, "preference": {"matchExpressions": [{"key": "fast", "operator": "Exists"}]}}
            ]
        }
    },
    "topologySpreadConstraints": [{"maxSkew": 2, "topologyKey": "rack", "whenUnsatisfiable": "DoNotSchedule"}],
    "priorityClassName": "",
    "securityContext": {"fsGroup": 1000000},
    "containerSecurityContext": {"runAsUser": 1000620000},
    "podLabels": {"team": "batch"},
    "podAnnotations": {"example.com/note": "hello"},
    "commonLabels": {"cost-center": "42"},
    "env": [{"name": "GOMAXPROCS", "value": "2"}],
    "extraVolumes": [{"name": "scratch", "emptyDir": {}}],
    "extraVolumeMounts": [{"name": "scratch", "mountPath": "/scratch"}],
    "serviceMonitor": {"labels": {"release": "prometheus"}},
}
RULE = {"apiGroups": ["scheduling.x-k8s.io"], "resources": ["podgroups"], "verbs": ["list"]}
TREE = [{"name": "team", "capability": {"cpu": 8}, "namespaces": ["data"]}, {"name": "team-a", "parent": "team"}]

SWITCHES = {
    "every-pod-setting": {
        "defaults": EVERY_POD_SETTING,
        "schedulers": [
            scheduler("volcano", "default", ownership={"view": "private"}),
            scheduler("spark", *TREE, route={"namespaces": ["data"]}),
            kube_scheduler("binpack", nodePool=pool("binpack"), extraRules=[RULE]),
        ],
    },
    "renamed-and-unelected": {
        "volcano": {"version": "1.12.4", "namespace": "batch"},
        "defaults": {"leaderElection": False},
        "ownership": {"enforce": "none"},
        "controller": {"fullnameOverride": "batch-controllers", "config": {"networkTopologyDiscovery": []}},
        "admission": {
            "fullnameOverride": "batch-admission",
            "hostNetwork": True,
            "extraArgs": ["--enable-healthz=false"],
            "certificate": {"mode": "existing-secret", "secretName": "mine"},
        },
        "schedulers": [
            scheduler("main", fullnameOverride="batch-scheduler", selectorLabels={"app": "volcano-scheduler"}),
            kube_scheduler("binpack", fullnameOverride="packer", authenticationLookup=False),
        ],
    },
    "teams-on-dedicated-pools": {
        "schedulers": [
            scheduler("volcano", ownership={"dispatch": "queue"}, viewProxy={"runCopy": True}),
            scheduler("spark", *TREE, nodePool=pool("spark", dedicated=True), route={"namespaces": ["data"]}),
            scheduler("gpu", aliases=["old.gpu"], nodePool=pool("gpu", autoscaled=True, taints=[{"key": "gpu"}])),
            kube_scheduler("binpack", nodePool=pool("binpack", dedicated=True, autoscaled=True)),
        ],
        "teams": [
            {"name": "1e3", "namespaces": ["search", "123"], "queues": [{"name": "true"}], "groups": ["a: <no value>"]},
            {"name": "vision", "scheduler": "gpu", "namespaces": ["vision"], "queues": [{"name": "vision"}]},
        ],
    },
    "added-dedicated-pools": {
        "type": "scheduler-only",
        "schedulers": [
            scheduler("wide", "wide", nodePool=pool("a", values=["a", "b"], dedicated=True, autoscaled=True)),
            scheduler("lax", nodePool=pool("lax", dedicated=True), ownership={"enforce": "none"}),
            kube_scheduler("binpack", nodePool=pool("binpack", dedicated=True)),
        ],
        "teams": [{"name": "lax", "scheduler": "lax", "namespaces": ["lax"], "queues": [{"name": "lax"}]}],
    },
    "agents-and-shards": {
        "defaults": EVERY_POD_SETTING,
        "agent": {"enabled": True, "features": "*", "cgroupRoot": "/a b", "nodeSelector": {"pool": "mixed"}},
        "controller": {"sharding": {"enabled": True, "config": {"schedulerConfigs": [{"name": "fast"}]}}},
        "schedulers": [
            scheduler("volcano", sharding="soft"),
            agent_scheduler("fast", sharding="hard", workers=4),
            agent_scheduler("own", nodePool=pool("own", dedicated=True), fullnameOverride="mine"),
        ],
    },
    "cert-manager": {
        "type": "control-plane",
        "admission": {
            "certificate": "cert-manager",
            "webhooks": ["/pods/mutate", "/pods/validate", "/podgroups/mutate", "/jobflows/validate"],
            "namespaceSelector": {
                "matchLabels": {"batch": "on"},
                "matchExpressions": [{"key": "a", "operator": "Exists"}],
            },
        },
    },
    "own-issuer": {
        "type": "control-plane",
        "admission": {"certificate": {"mode": "cert-manager", "issuerRef": {"name": "ca", "kind": "ClusterIssuer"}}},
    },
    "monitored": {
        "monitoring": {"alerts": True, "dashboards": {"namespace": "kube-public", "annotations": {"folder": "a"}}},
        "schedulers": [scheduler("volcano"), scheduler("spark", *TREE), kube_scheduler("binpack")],
    },
    "added-dashboards": {
        "type": "scheduler-only",
        "monitoring": {"dashboards": True, "operator": False},
        "schedulers": [scheduler("spark", "etl")],
    },
    "small-values": {
        "defaults": {"service": {"ipFamilyPolicy": "PreferDualStack"}, "metricsEnabled": False, "serviceMonitor": True},
        "admission": {
            "policies": {"validating": True, "mutating": True},
            "initContainerSecurityContext": {"runAsUser": 2000},
        },
        "controller": {"enabled": False},
        "monitoring": {"alerts": True},
        "schedulers": [scheduler("volcano", tuning={"schedulePeriod": "2s"}), kube_scheduler("binpack")],
    },
    "no-admission": {"type": "control-plane", "admission": {"enabled": False}},
    "some-crds": {"type": "crds-only", "crds": {"skip": ["numatopologies.nodeinfo.volcano.sh"]}},
    "added-schedulers": {
        "type": "scheduler-only",
        "ownership": {"enforce": "warn"},
        "defaults": {"serviceMonitor": True},
        "schedulers": [
            scheduler("a" * 40, "long", replicas=2, route={"namespaces": ["data"]}),
            scheduler("served", podGroupController={"enabled": False}),
            scheduler("ending", {"name": "1e3", "state": "closed"}, *(f"q{n}" for n in range(100))),
            scheduler("renamed", "q", podGroupController={"fullnameOverride": "groups"}),
        ],
    },
}
