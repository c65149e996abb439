group: nodeinfo.volcano.sh
names:
  kind: Numatopology
  listKind: NumatopologyList
  plural: numatopologies
  singular: numatopology
  shortNames:
  - numatopo
scope: Cluster
versions:
- name: v1alpha1
  served: true
  storage: true
  schema:
    openAPIV3Schema:
      type: object
      x-kubernetes-preserve-unknown-fields: true
      properties:
        spec:
          type: object
          x-kubernetes-preserve-unknown-fields: true
