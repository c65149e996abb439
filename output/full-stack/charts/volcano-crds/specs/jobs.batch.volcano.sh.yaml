group: batch.volcano.sh
names:
  kind: Job
  listKind: JobList
  plural: jobs
  singular: job
  shortNames:
  - vcjob
  - vj
scope: Namespaced
versions:
- name: v1alpha1
  served: true
  storage: true
  subresources:
    status: {}
  additionalPrinterColumns:
  - name: STATUS
    type: string
    jsonPath: ".status.state.phase"
  - name: minAvailable
    type: integer
    jsonPath: ".status.minAvailable"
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
            schedulerName:
              type: string
            queue:
              type: string
              default: default
            minAvailable:
              type: integer
              format: int32
            minSuccess:
              type: integer
              format: int32
            maxRetry:
              type: integer
              format: int32
              default: 3
            priorityClassName:
              type: string
            ttlSecondsAfterFinished:
              type: integer
              format: int32
            plugins:
              type: object
              additionalProperties:
                type: array
                items:
                  type: string
            policies:
              type: array
              items:
                type: object
                x-kubernetes-preserve-unknown-fields: true
            volumes:
              type: array
              items:
                type: object
                x-kubernetes-preserve-unknown-fields: true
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
            tasks:
              type: array
              items:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  name:
                    type: string
                  replicas:
                    type: integer
                    format: int32
                  minAvailable:
                    type: integer
                    format: int32
                  template:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  partitionPolicy:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      minPartitions:
                        type: integer
                        format: int32
                        default: 0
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
