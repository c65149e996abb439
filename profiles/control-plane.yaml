# Volcano's controller and admission webhooks: one per cluster.
# The CRDs come from a crds-only profile, and schedulers from scheduler-only ones.
apiVersion: volchart/v1
name: control-plane
type: control-plane

volcano:
  version: 1.15.1
  namespace: volcano-system

controller:
  replicas: 2  # one leads; more than one brings spreading and a PodDisruptionBudget

admission:
  replicas: 2  # jobs and queues are refused while none answers
  certificate: generated  # or cert-manager, or {mode: existing-secret, secretName: NAME}
