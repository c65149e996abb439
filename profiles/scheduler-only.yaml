# Adds a scheduler to any Volcano install, even one from upstream's chart. No other release changes.
apiVersion: volchart/v1
name: scheduler-only
type: scheduler-only

volcano:
  version: 1.15.1  # the version that the cluster runs

schedulers:
  - name: volcano-spark  # the schedulerName that pods use; it runs in volcano-spark-system
    # The nodes on which it places pods. Other schedulers can still use them, unless you taint them.
    nodePool: {label: pool, values: [spark]}
    ownership:
      view: private  # other schedulers' queues cannot shrink this one's quota
    # plugins: [proportion]  # queues share the pool by `weight`; remove this line to use `deserved` or `parent`
    queues:
      - name: spark
        capability: {cpu: 64, memory: 256Gi}
