group: scheduling.volcano.sh
names:
  kind: Queue
  listKind: QueueList
  plural: queues
  singular: queue
  shortNames:
  - q
  - queue-v1beta1
scope: Cluster
versions:
- name: v1beta1
  served: true
  storage: true
  subresources:
    status: {}
  additionalPrinterColumns:
  - name: PARENT
    type: string
    jsonPath: ".spec.parent"
  schema:
    openAPIV3Schema:
      type: object
      x-kubernetes-preserve-unknown-fields: true
      properties:
        spec:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            parent:
              type: string
            weight:
              type: integer
              format: int32
              default: 1
            priority:
              type: integer
              format: int32
            reclaimable:
              type: boolean
            capability:
              type: object
              additionalProperties:
                x-kubernetes-int-or-string: true
            deserved:
              type: object
              additionalProperties:
                x-kubernetes-int-or-string: true
            guarantee:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                resource:
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
            dequeueStrategy:
              type: string
              default: traverse
        status:
          type: object
          x-kubernetes-preserve-unknown-fields: true
