# All of Volcano, as separate Helm releases: one for the CRDs, one for the control plane, and one for each scheduler.
apiVersion: volchart/v1
name: full-stack  # identifies this profile in a cluster and in a registry
type: full-stack

volcano:
  version: 1.15.1
  namespace: volcano-system

# `volchart crds pull` saves Volcano's exact CRDs beside this file and adds `crds.source`.
# Until you run it, `render` uses simplified builtin CRDs, and `apply` refuses to run.

ownership:
  enforce: deny  # refuse work that names another scheduler's queue; the other choices are warn and none
  # view: private  # each scheduler sees only its own queues, which guarantees need; the default is shared

# Settings for every component. Each component can override them.
defaults:
  placement: any  # or control-plane, to run Volcano's own pods on the control-plane nodes
  # plugins: [proportion]  # queues share the pool by `weight`; remove this line to use `deserved` or `parent`
  # imageRegistry: mirror.example.com
  # ignoredProvisioners: [example.com/nfs]  # list provisioners that have no CSI driver, or their volumes block a queue

schedulers:
  - name: volcano  # the primary scheduler, which also runs the queue `default` and any queue not listed here
    # Label your nodes to match the pools. To use one scheduler for all nodes, remove `spark` and the next line.
    nodePool: {label: pool, values: [general]}

  - name: spark  # runs in the namespace spark-system
    nodePool: {label: pool, values: [spark]}
    queues:
      - name: etl
        capability: {cpu: 64, memory: 256Gi}
        # namespaces: [data]  # only these namespaces may use the queue
