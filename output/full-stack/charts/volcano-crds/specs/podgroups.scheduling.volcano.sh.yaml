group: scheduling.volcano.sh
names:
  kind: PodGroup
  listKind: PodGroupList
  plural: podgroups
  singular: podgroup
  shortNames:
  - pg
  - podgroup-v1beta1
scope: Namespaced
versions:
- name: v1beta1
  served: true
  storage: true
  additionalPrinterColumns:
  - name: STATUS
    type: string
    jsonPath: ".status.phase"
  - name: minMember
    type: integer
    jsonPath: ".spec.minMember"
  - name: RUNNINGS
    type: integer
    jsonPath: ".status.running"
  - name: AGE
    type: date
    jsonPath: ".metadata.creationTimestamp"
  - name: QUEUE
    type: string
    jsonPath: ".spec.queue"
    priority: 1
  schema:
    openAPIV3Schema:
      type: object
      x-kubernetes-preserve-unknown-fields: true
      properties:
        spec:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            queue:
              type: string
              default: default
            minMember:
              type: integer
              format: int32
            minTaskMember:
              type: object
              additionalProperties:
                type: integer
                format: int32
            minResources:
              type: object
              additionalProperties:
                x-kubernetes-int-or-string: true
            priorityClassName:
              type: string
            networkTopology:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                mode:
                  type: string
                  default: hard
                highestTierAllowed:
                  type: integer
                  format: int32
            subGroupPolicy:
              type: array
              items:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  minSubGroups:
                    type: integer
                    format: int32
                    default: 0
                  subGroupSize:
                    type: integer
                    format: int32
                    default: 1
                  networkTopology:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      mode:
                        type: string
                        default: hard
                      highestTierAllowed:
                        type: integer
                        format: int32
        status:
          type: object
          x-kubernetes-preserve-unknown-fields: true
