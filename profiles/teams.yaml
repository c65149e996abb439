# Teams with their own queues, on dedicated nodes. A job's queue decides which scheduler runs it.
# Taint the nodes of the pools batch and gpu with volchart.io/dedicated:NoSchedule.
apiVersion: volchart/v1
name: teams
type: full-stack

volcano:
  version: 1.15.1

ownership:
  dispatch: queue  # every scheduler sees only its own queues, and also answers to `volcano`

schedulers:
  - name: volcano
    nodePool: {label: pool, values: [general]}

  - name: batch
    nodePool: {label: pool, values: [batch], dedicated: true}
    actions: [enqueue, allocate, reclaim, backfill]
    queues:
      - name: adhoc
        deserved: {cpu: 10, memory: 40Gi}
        capability: {cpu: 30, memory: 120Gi}

  - name: training
    aliases: [gpu]  # manifests that say `schedulerName: gpu` keep working
    nodePool:
      label: pool
      values: [gpu]
      dedicated: true
      taints: [{key: nvidia.com/gpu, effect: NoSchedule}]

# To keep each team in a file of its own, write `teamsFrom: [teams/*.yaml]`.
teams:
  - name: search
    scheduler: batch
    namespaces: [search, search-dev]
    queues:
      - name: search  # the first queue is the team's default
        deserved: {cpu: 40, memory: 160Gi}
        capability: {cpu: 64, memory: 256Gi}
    sharedQueues: [adhoc]
    capture: all  # ordinary Deployments also count against the team's quota
    groups: [search-engineers]

  - name: vision
    scheduler: training
    namespaces: [vision]
    queues:
      - name: vision
        capability: {nvidia.com/gpu: 16}
    groups: [vision-researchers]
