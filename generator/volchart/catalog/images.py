"""The images that the charts run unless a profile names others."""

VOLCANO_SCHEDULER = "docker.io/volcanosh/vc-scheduler"
VOLCANO_CONTROLLER = "docker.io/volcanosh/vc-controller-manager"
VOLCANO_ADMISSION = "docker.io/volcanosh/vc-webhook-manager"
VOLCANO_AGENT = "docker.io/volcanosh/vc-agent"
VOLCANO_AGENT_SCHEDULER = "docker.io/volcanosh/vc-agent-scheduler"
KUBE_SCHEDULER = "registry.k8s.io/kube-scheduler"
VIEW_PROXY = "docker.io/library/caddy"
VIEW_PROXY_TAG = "2.11.2-alpine"
PAUSE = "registry.k8s.io/pause"  # for the pods of `verify`
PAUSE_TAG = "3.10"
