# Spark and Flink on separate node pools. What one of them reserves does not reduce the other's quota.
apiVersion: volchart/v1
name: spark-flink
type: full-stack

volcano:
  version: 1.15.1

ownership:
  view: private  # a guarantee works only if all other schedulers have the private view

schedulers:
  - name: volcano
    nodePool: {label: pool, values: [general]}

  - name: spark
    nodePool: {label: pool, values: [spark]}
    # The Spark operator sets `schedulerName: volcano` on every pod. This sends the pods of one namespace here.
    route: {namespaces: [spark-jobs]}
    actions: [enqueue, allocate, reclaim, backfill]
    queues:
      - name: etl
        namespaces: [spark-jobs]
        deserved: {cpu: 70, memory: 280Gi}  # the queue may borrow more, and returns it when another queue needs it
      - name: adhoc
        namespaces: [spark-jobs]
        deserved: {cpu: 30, memory: 120Gi}
        capability: {cpu: 50, memory: 200Gi}

  - name: flink
    nodePool: {label: pool, values: [flink]}
    queues:
      - name: streaming
        namespaces: [flink-jobs]
        deserved: {cpu: 80, memory: 320Gi}
        guarantee:
          resource: {cpu: 80, memory: 320Gi}  # reserved even while the queue is idle
        reclaimable: false
