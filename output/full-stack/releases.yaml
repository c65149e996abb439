# Install in this order, and uninstall in reverse.
profile: full-stack
releases:
- name: volcano-crds
  namespace: volcano-system
  chart: charts/volcano-crds
  version: "0.1.0"
  needs: []
- name: volcano-control-plane
  namespace: volcano-system
  chart: charts/volcano-control-plane
  version: "0.1.0"
  needs:
  - volcano-crds
- name: volcano-scheduler
  namespace: volcano-system
  chart: charts/volcano-scheduler
  version: "0.1.0"
  needs:
  - volcano-crds
  - volcano-control-plane
- name: spark-scheduler
  namespace: spark-system
  chart: charts/spark-scheduler
  version: "0.1.0"
  needs:
  - volcano-crds
  - volcano-control-plane
