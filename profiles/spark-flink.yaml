# Spark and Flink on their own node pools, where neither's reservation touches the other.
apiVersion: volchart/v1
name: spark-flink
type: full-stack

volcano:
  version: 1.15.1

ownership:
  view: private  # a guarantee needs every other scheduler's view to be private

schedulers:
  - name: volcano
    nodePool: {label: pool, values: [general]}

  - name: spark
    nodePool: {label: pool, values: [spark]}
    # The Spark operator names `volcano` on every pod. This sends those of one namespace here.
    route: {namespaces: [spark-jobs]}
    actions: [enqueue, allocate, reclaim, backfill]
    queues:
      - name: etl
        namespaces: [spark-jobs]
        deserved: {cpu: 70, memory: 280Gi}  # it may borrow above this, and gives that back on demand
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
          resource: {cpu: 80, memory: 320Gi}  # held for it even while idle
        reclaimable: false
