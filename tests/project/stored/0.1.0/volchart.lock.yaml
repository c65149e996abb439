# Written by `volchart bump` and `volchart publish`. Commit it beside the profile.
lockVersion: 1
charts:
  volcano-control-plane:
    version: "0.1.0"
    digest: sha256:c64d21bae17a2a3c20586b495c6541cb5b7e0f40a083f53dd3c10965f0122e3f
    outline:
      appVersion: "1.15.1"
      immutable:
        namespace: volcano-system
        kind: control-plane
        selector of volcano-controllers: app=volcano-controller
        selector of volcano-admission: app=volcano-admission
      provides:
      - ClusterRole vcjob-editor-role
      - ClusterRole vcjob-viewer-role
      - ClusterRole volcano-admission
      - ClusterRole volcano-admission-webhooks
      - ClusterRole volcano-controllers
      - ClusterRoleBinding volcano-admission-role
      - ClusterRoleBinding volcano-admission-webhooks
      - ClusterRoleBinding volcano-controllers-role
      - ConfigMap volcano-admission-certificate
      - ConfigMap volcano-admission-configmap
      - ConfigMap volcano-controller-configmap
      - Deployment volcano-admission
      - Deployment volcano-controllers
      - MutatingWebhookConfiguration volcano-admission-service-jobs-mutate
      - MutatingWebhookConfiguration volcano-admission-service-queues-mutate
      - ResourceQuota volcano-admission
      - ResourceQuota volcano-controllers
      - Role volcano-admission-certificate
      - Role volcano-controllers-lease
      - RoleBinding volcano-admission-certificate
      - RoleBinding volcano-controllers-lease
      - Service volcano-admission-service
      - Service volcano-controllers-service
      - ServiceAccount volcano-admission
      - ServiceAccount volcano-controllers
      - ValidatingWebhookConfiguration volcano-admission-service-cronjobs-validate
      - ValidatingWebhookConfiguration volcano-admission-service-hypernodes-validate
      - ValidatingWebhookConfiguration volcano-admission-service-jobs-validate
      - ValidatingWebhookConfiguration volcano-admission-service-podgroups-validate
      - ValidatingWebhookConfiguration volcano-admission-service-queues-validate
      values:
        profile: "7c202463"
        schedulerNames: "9a7873cf"
        controller.fullnameOverride: "12ae32cb"
        controller.selectorLabels: "44136fa3"
        controller.image: "16f949ee"
        controller.imagePullPolicy: "922156c8"
        controller.imagePullSecrets: "4f53cda1"
        controller.replicas: "6b86b273"
        controller.logLevel: d4735e3a
        controller.extraArgs: "4f53cda1"
        controller.env: "4f53cda1"
        controller.resources: "86e1936d"
        controller.nodeSelector: "44136fa3"
        controller.tolerations: "4f53cda1"
        controller.affinity: "44136fa3"
        controller.topologySpreadConstraints: "4f53cda1"
        controller.priorityClassName: dca9e31c
        controller.securityContext: "2c11e3bd"
        controller.containerSecurityContext: "6ea5ca18"
        controller.podLabels: "44136fa3"
        controller.podAnnotations: "44136fa3"
        controller.commonLabels: "44136fa3"
        controller.extraVolumes: "4f53cda1"
        controller.extraVolumeMounts: "4f53cda1"
        controller.rules: "02e7ddee"
        controller.leaderElection: b5bea41b
        controller.serviceMonitor: e6e3fb2c
        controller.config: "44136fa3"
        controller.userRoleLabels: "44136fa3"
        admission.fullnameOverride: "12ae32cb"
        admission.selectorLabels: "44136fa3"
        admission.image: "2994d4fa"
        admission.imagePullPolicy: "922156c8"
        admission.imagePullSecrets: "4f53cda1"
        admission.replicas: "6b86b273"
        admission.logLevel: d4735e3a
        admission.extraArgs: "4f53cda1"
        admission.env: "4f53cda1"
        admission.resources: "86e1936d"
        admission.nodeSelector: "44136fa3"
        admission.tolerations: "4f53cda1"
        admission.affinity: "44136fa3"
        admission.topologySpreadConstraints: "4f53cda1"
        admission.priorityClassName: dca9e31c
        admission.securityContext: "2c11e3bd"
        admission.containerSecurityContext: "6ea5ca18"
        admission.podLabels: "44136fa3"
        admission.podAnnotations: "44136fa3"
        admission.commonLabels: "44136fa3"
        admission.extraVolumes: "4f53cda1"
        admission.extraVolumeMounts: "4f53cda1"
        admission.rules: b71685d7
        admission.enabled: b5bea41b
        admission.port: e998d857
        admission.servicePort: "6d05621a"
        admission.hostNetwork: fcbcf165
        admission.certificate: "7572aaaa"
        admission.config: d53342f2
        admission.namespaceSelector: "44136fa3"
        admission.webhooks: c9de3040
  volcano-crds:
    version: "0.1.0"
    digest: sha256:b65066f919f3326ec17288da0732f06c40a5d86a96cf3170a40e32f2ca082be8
    outline:
      appVersion: "1.15.1"
      immutable:
        namespace: volcano-system
        kind: crds
      provides:
      - CustomResourceDefinition colocationconfigurations.config.volcano.sh
      - CustomResourceDefinition commands.bus.volcano.sh
      - CustomResourceDefinition cronjobs.batch.volcano.sh
      - CustomResourceDefinition hypernodes.topology.volcano.sh
      - CustomResourceDefinition jobflows.flow.volcano.sh
      - CustomResourceDefinition jobs.batch.volcano.sh
      - CustomResourceDefinition jobtemplates.flow.volcano.sh
      - CustomResourceDefinition nodeshards.shard.volcano.sh
      - CustomResourceDefinition numatopologies.nodeinfo.volcano.sh
      - CustomResourceDefinition podgroups.scheduling.volcano.sh
      - CustomResourceDefinition queues.scheduling.volcano.sh
      - colocationconfigurations.config.volcano.sh/v1alpha1
      - commands.bus.volcano.sh/v1alpha1
      - cronjobs.batch.volcano.sh/v1alpha1
      - hypernodes.topology.volcano.sh/v1alpha1
      - jobflows.flow.volcano.sh/v1alpha1
      - jobs.batch.volcano.sh/v1alpha1
      - jobtemplates.flow.volcano.sh/v1alpha1
      - nodeshards.shard.volcano.sh/v1alpha1
      - numatopologies.nodeinfo.volcano.sh/v1alpha1
      - podgroups.scheduling.volcano.sh/v1beta1
      - queues.scheduling.volcano.sh/v1beta1
      values:
        profile: "7c202463"
        crds: "97d84db4"
        schemas: "6c715d08"
        commonLabels: "44136fa3"
  volcano-scheduler:
    version: "1.4.2"
    digest: sha256:34574f0a8d6e7ccd37feeecee26ebd00d40a28d0f51da9842b97163bcd6e3e4f
    outline:
      appVersion: "1.15.1"
      immutable:
        namespace: volcano-system
        kind: volcano-scheduler
        selector of volcano-scheduler: app=volcano-scheduler
      provides:
      - ClusterRole volcano-scheduler
      - ClusterRoleBinding volcano-scheduler-role
      - ConfigMap volcano-scheduler-configmap
      - ConfigMap volcano-scheduler-view
      - Deployment volcano-scheduler
      - Queue batch
      - ResourceQuota volcano-scheduler
      - Role volcano-scheduler-lease
      - RoleBinding volcano-scheduler-lease
      - Service volcano-scheduler-service
      - ServiceAccount volcano-scheduler
      - ValidatingAdmissionPolicy volcano-scheduler-advice
      - ValidatingAdmissionPolicy volcano-scheduler-ownership
      - ValidatingAdmissionPolicyBinding volcano-scheduler-advice
      - ValidatingAdmissionPolicyBinding volcano-scheduler-ownership
      - schedulerName volcano
      values:
        profile: "7c202463"
        schedulerName: e056e6c3
        primary: b5bea41b
        nodePool: "5ea1a8b4"
        queues: f7bddace
        ownership: "28ccb31a"
        route: "12a29b0d"
        ignoredProvisioners: "4f53cda1"
        config: "0eb6b511"
        versionArgs: "08dcdadd"
        fullnameOverride: "12ae32cb"
        selectorLabels: "44136fa3"
        image: "7f697242"
        imagePullPolicy: "922156c8"
        imagePullSecrets: "4f53cda1"
        replicas: "6b86b273"
        logLevel: d4735e3a
        extraArgs: "4f53cda1"
        env: "4f53cda1"
        resources: "86e1936d"
        nodeSelector: "44136fa3"
        tolerations: "4f53cda1"
        affinity: "44136fa3"
        topologySpreadConstraints: "4f53cda1"
        priorityClassName: dca9e31c
        securityContext: "2c11e3bd"
        containerSecurityContext: "6ea5ca18"
        podLabels: "44136fa3"
        podAnnotations: "44136fa3"
        commonLabels: "44136fa3"
        extraVolumes: f38df2ee
        extraVolumeMounts: "65d8d03d"
        rules: "4cd2fa36"
        leaderElection: b5bea41b
        serviceMonitor: e6e3fb2c
        viewProxy.image: "8c82e116"
        viewProxy.resources: "5d1b7e88"
        podGroupController.fullnameOverride: "12ae32cb"
        podGroupController.selectorLabels: "44136fa3"
        podGroupController.image: "16f949ee"
        podGroupController.imagePullPolicy: "922156c8"
        podGroupController.imagePullSecrets: "4f53cda1"
        podGroupController.replicas: "6b86b273"
        podGroupController.logLevel: d4735e3a
        podGroupController.extraArgs: "4f53cda1"
        podGroupController.env: "4f53cda1"
        podGroupController.resources: "86e1936d"
        podGroupController.nodeSelector: "44136fa3"
        podGroupController.tolerations: "4f53cda1"
        podGroupController.affinity: "44136fa3"
        podGroupController.topologySpreadConstraints: "4f53cda1"
        podGroupController.priorityClassName: dca9e31c
        podGroupController.securityContext: "2c11e3bd"
        podGroupController.containerSecurityContext: "6ea5ca18"
        podGroupController.podLabels: "44136fa3"
        podGroupController.podAnnotations: "44136fa3"
        podGroupController.commonLabels: "44136fa3"
        podGroupController.extraVolumes: "4f53cda1"
        podGroupController.extraVolumeMounts: "4f53cda1"
        podGroupController.rules: b2756e81
        podGroupController.leaderElection: b5bea41b
        podGroupController.serviceMonitor: e6e3fb2c
        podGroupController.enabled: fcbcf165
