apiVersion: v2
name: volcano-control-plane
description: Volcano's controller and admission webhooks, one per cluster
type: application
version: "0.1.0"
appVersion: "1.15.1"
keywords: [scheduler, volcano, batch]
annotations:
  volchart.io/profile: "full-stack"
  volchart.io/kind: control-plane
