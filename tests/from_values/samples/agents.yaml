custom:
  colocation_enable: true
  agent_supported_features: OverSubscription,CPUBurst
  agent_extend_resource_cpu_name: example.com/cpu
  agent_kube_cgroup_root: /kube
  agent_cni_config_path: /etc/cni/net.d/10-calico.conflist
  agent_ns: {colocated: "true"}
  default_tolerations:
    - {key: infra, operator: Exists}
  agent_scheduler_enable: true
  agent_scheduler_name: fast
  agent_scheduler_worker_count: 4
  agent_scheduler_sharding_mode: hard
  agent_scheduler_ns: {size: large}
  scheduler_sharding_mode: hard
  scheduler_feature_gates: PodDisruptionBudgetsSupport=false
  scheduler_percentage_nodes_to_find: 0
  ignored_provisioners: example.com/nfs,rancher.io/local-path
  go_memlimit_enable: true
  controller_enabled_controllers: "*"
  sharding_configmap_data: |
    schedulerConfigs:
      - name: agent-scheduler
        type: agent
        policies: [{name: allocation-rate, arguments: {minCPUUtil: 0.7, maxCPUUtil: 1.0}}]
      - name: volcano
        type: volcano
        policies: [{name: allocation-rate, arguments: {minCPUUtil: 0.0, maxCPUUtil: 0.69}}]
