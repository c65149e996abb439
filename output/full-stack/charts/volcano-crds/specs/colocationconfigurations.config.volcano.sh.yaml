group: config.volcano.sh
names:
  kind: ColocationConfiguration
  listKind: ColocationConfigurationList
  plural: colocationconfigurations
  singular: colocationconfiguration
scope: Namespaced
versions:
- name: v1alpha1
  served: true
  storage: true
  subresources:
    status: {}
  schema:
    openAPIV3Schema:
      type: object
      x-kubernetes-preserve-unknown-fields: true
      properties:
        spec:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            selector:
              type: object
              x-kubernetes-preserve-unknown-fields: true
            memoryQos:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                highRatio:
                  type: integer
                  format: int32
                  default: 100
                lowRatio:
                  type: integer
                  format: int32
                  default: 0
                minRatio:
                  type: integer
                  format: int32
                  default: 0
        status:
          type: object
          x-kubernetes-preserve-unknown-fields: true
