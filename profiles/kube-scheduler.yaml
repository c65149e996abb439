# A secondary kube-scheduler that packs nodes tightly, running on the control-plane nodes. It needs no Volcano.
apiVersion: volchart/v1
name: kube-scheduler
type: scheduler-only

schedulers:
  - name: binpack
    engine: kube-scheduler
    version: 1.34.3  # match the cluster's; or give an `image`, such as scheduler-plugins
    placement: control-plane  # managed clusters have no such nodes: remove this there
    replicas: 2
    # Kubernetes still spreads the replicas of one Deployment. To pack those too:
    # plugins: {score: {disabled: [{name: PodTopologySpread}, {name: NodeResourcesBalancedAllocation}]}}
    pluginConfig:
      - name: NodeResourcesFit
        args:
          scoringStrategy:
            type: MostAllocated
            resources:
              - {name: cpu, weight: 1}
              - {name: memory, weight: 1}
