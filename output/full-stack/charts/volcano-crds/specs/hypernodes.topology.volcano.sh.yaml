group: topology.volcano.sh
names:
  kind: HyperNode
  listKind: HyperNodeList
  plural: hypernodes
  singular: hypernode
  shortNames:
  - hn
scope: Cluster
versions:
- name: v1alpha1
  served: true
  storage: true
  subresources:
    status: {}
  additionalPrinterColumns:
  - name: Tier
    type: string
    jsonPath: ".spec.tier"
  - name: TierName
    type: string
    jsonPath: ".spec.tierName"
  - name: NodeCount
    type: integer
    jsonPath: ".status.nodeCount"
  - name: Age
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
            tier:
              type: integer
              format: int32
            members:
              type: array
              items:
                type: object
                x-kubernetes-preserve-unknown-fields: true
        status:
          type: object
          x-kubernetes-preserve-unknown-fields: true
