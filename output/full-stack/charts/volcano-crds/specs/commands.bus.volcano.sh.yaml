group: bus.volcano.sh
names:
  kind: Command
  listKind: CommandList
  plural: commands
  singular: command
scope: Namespaced
versions:
- name: v1alpha1
  served: true
  storage: true
  schema:
    openAPIV3Schema:
      type: object
      x-kubernetes-preserve-unknown-fields: true
      properties:
        action:
          type: string
        target:
          type: object
          x-kubernetes-preserve-unknown-fields: true
