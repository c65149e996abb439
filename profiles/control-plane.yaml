# Volcano's controller and admission webhooks. A cluster has only one such control plane.
# Install the CRDs with a crds-only profile, and schedulers with scheduler-only profiles.
apiVersion: volchart/v1
name: control-plane
type: control-plane

volcano:
  version: 1.15.1
  namespace: volcano-system

controller:
  replicas: 2  # one is active; with several, the chart spreads them and adds a PodDisruptionBudget

admission:
  replicas: 2  # the API server refuses jobs and queues while no replica answers
  certificate: generated  # or cert-manager, or {mode: existing-secret, secretName: NAME}
