apiVersion: volchart/v1
name: stored
type: full-stack
volcano: {version: 1.15.1}
crds: {source: builtin}
ownership: {view: private}
schedulers:
  - name: volcano
    nodePool: {label: pool, values: [general]}
    extraVolumes: [{name: notes, emptyDir: {}}]
    extraVolumeMounts: [{name: notes, mountPath: /etc/view}]
    queues:
      - {name: batch, deserved: {cpu: 8}, guarantee: {resource: {cpu: 8}}}
