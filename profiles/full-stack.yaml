# All of Volcano, as releases that cannot collide: the CRDs, the control plane, and one per scheduler.
apiVersion: volchart/v1
name: full-stack  # its identity in a cluster and a registry
type: full-stack

volcano:
  version: 1.15.1
  namespace: volcano-system

# `volchart crds pull` saves Volcano's exact CRDs beside this file and adds `crds.source`.
# Until then, `render` uses compact builtin ones, and `apply` refuses.

ownership:
  enforce: deny  # or warn, or none: what the API server does with work in another scheduler's queue
  # view: private  # hides other schedulers' queues, and so allows guarantees; the default is shared

# For every component; each can override them.
defaults:
  placement: any  # or control-plane
  # plugins: [proportion]  # queues share the pool by their `weight`; remove this to use `deserved` or `parent`
  # imageRegistry: mirror.example.com
  # ignoredProvisioners: [example.com/nfs]  # those with no CSI driver, or their volumes stall a queue

schedulers:
  - name: volcano  # the primary: it also serves `default` and undeclared queues
    # Label your nodes to match, or remove the second scheduler and both pools.
    nodePool: {label: pool, values: [general]}

  - name: spark  # runs in spark-system
    nodePool: {label: pool, values: [spark]}
    queues:
      - name: etl
        capability: {cpu: 64, memory: 256Gi}
        # namespaces: [data]  # who may submit to it
