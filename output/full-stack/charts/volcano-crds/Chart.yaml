apiVersion: v2
name: volcano-crds
description: Volcano's CRDs, which stay when this release is uninstalled
type: application
version: "0.1.0"
appVersion: "1.15.1"
keywords: [scheduler, volcano, batch]
annotations:
  volchart.io/profile: "full-stack"
  volchart.io/kind: crds
