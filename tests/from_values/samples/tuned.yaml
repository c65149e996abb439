custom:
  scheduler_name: batch
  scheduler_log_level: 0
  scheduler_kube_api_qps: 500
  scheduler_schedule_period: 1.5s
  scheduler_pprof_enable: true
  scheduler_node_worker_threads: 0
  controller_metrics_enable: false
  controller_worker_threads: 16
  controller_worker_threads_for_gc: null
  enabled_admissions: /jobs/mutate,/jobs/validate,/pods/mutate,/pods/validate,/queues/validate
  webhooks_namespace_selector_expressions:
    - {key: batch, operator: Exists}
  admission_config_override: |
    resourceGroups:
      - resourceGroup: gpu
        schedulerName: batch
        labels: {pool: gpu}
  controller_config_override:
    networkTopologyDiscovery:
      - {source: label, enabled: true}
  scheduler_config_override: |
    actions: "enqueue, allocate, preempt, backfill"
    tiers:
      - plugins:
          - name: priority
          - name: gang
          - name: conformance
      - plugins:
          - name: predicates
          - name: proportion
          - name: binpack
            arguments:
              binpack.weight: 10
              binpack.resources: nvidia.com/gpu
    configurations:
      - name: allocate
        arguments: {predicateErrorCacheEnable: false}
