apiVersion: v2
name: spark-scheduler
description: A Volcano scheduler with its own name, lease and queues
type: application
version: "0.1.0"
appVersion: "1.15.1"
keywords: [scheduler, volcano, batch]
annotations:
  volchart.io/profile: "full-stack"
  volchart.io/kind: volcano-scheduler
