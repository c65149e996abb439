group: shard.volcano.sh
names:
  kind: NodeShard
  listKind: NodeShardList
  plural: nodeshards
  singular: nodeshard
  shortNames:
  - nsh
scope: Cluster
versions:
- name: v1alpha1
  served: true
  storage: true
  subresources:
    status: {}
  additionalPrinterColumns:
  - name: AGE
    type: date
    jsonPath: ".metadata.creationTimestamp"
  schema:
    openAPIV3Schema:
      type: object
      x-kubernetes-preserve-unknown-fields: true
      properties:
        spec:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            nodesDesired:
              type: array
              items:
                type: string
        status:
          type: object
          x-kubernetes-preserve-unknown-fields: true
