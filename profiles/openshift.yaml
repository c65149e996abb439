# Volcano on OpenShift, which assigns user and group IDs itself.
apiVersion: volchart/v1
name: openshift
type: full-stack
platform: openshift

volcano:
  version: 1.15.1

defaults:
  replicas: 2
  # serviceMonitor: true  # for user workload monitoring

schedulers:
  - name: volcano
    # plugins: [proportion]  # queues share the pool by `weight`; remove this line to use `deserved` or `parent`
