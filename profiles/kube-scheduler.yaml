# A second kube-scheduler that packs nodes tightly. It runs on the control-plane nodes, and does not need Volcano.
apiVersion: volchart/v1
name: kube-scheduler
type: scheduler-only

schedulers:
  - name: binpack
    engine: kube-scheduler
    version: 1.34.3  # use the cluster's version, or set an `image` such as scheduler-plugins
    placement: control-plane  # remove this on a managed cluster, which has no such nodes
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
