basic:
  image_registry: mirror.example.com:5000/hub
  image_pull_secret: login
  image_pull_policy: IfNotPresent
  admission_secret_name: webhook-tls
  admission_port: 9443
  scheduler_image_name: team/patched-scheduler
custom:
  leader_elect_enable: yes
  admission_replicas: 3
  controller_replicas: 2
  scheduler_replicas: 2
  default_ns: {role: infra}
  scheduler_ns: {size: large}
  default_tolerations: &infra
    - {key: infra, operator: Exists, effect: NoSchedule}
  admission_tolerations: []
  controller_affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: kubernetes.io/hostname
          labelSelector: {matchLabels: {app: volcano-controller}}
  default_sc: {fsGroup: 2000, seLinuxOptions: null}
  common_labels: {team: batch}
  scheduler_podLabels: {tier: "1"}
  scheduler_resources: {requests: {cpu: 2, memory: 4Gi}, limits: {memory: 4Gi}}
service:
  ipFamilyPolicy: PreferDualStack
  ipFamilies: [IPv6, IPv4]
