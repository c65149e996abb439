# One more scheduler beside any Volcano, upstream's chart included. No other release changes.
apiVersion: volchart/v1
name: scheduler-only
type: scheduler-only

volcano:
  version: 1.15.1  # the version that the cluster runs

schedulers:
  - name: volcano-spark  # the schedulerName that pods use; it runs in volcano-spark-system
    # The nodes that it schedules onto. This keeps no other scheduler off them: taints do that.
    nodePool: {label: pool, values: [spark]}
    ownership:
      view: private  # other schedulers' queues cannot shrink this one's quota
    # plugins: [proportion]  # queues share the pool by their `weight`; remove this to use `deserved` or `parent`
    queues:
      - name: spark
        capability: {cpu: 64, memory: 256Gi}
