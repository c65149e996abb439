- id: volchart-lint
  name: volchart lint
  description: Checks that Kubernetes workloads reach the Volcano scheduler and queue that they mean.
  entry: volchart lint
  language: python
  args: [volchart.yaml]
  types: [yaml]
  # One run sees all files, so a PodGroup or Queue in one counts for the others.
  require_serial: true
