# Generated from the profile "full-stack". Edit it and render again, or override these with Helm.

# The volchart profile that owns this release. Every object gets it as a label.
profile: full-stack

# Which CRDs to install. Turning one off does not delete it from the cluster.
crds:
  colocationconfigurations.config.volcano.sh: true
  commands.bus.volcano.sh: true
  cronjobs.batch.volcano.sh: true
  hypernodes.topology.volcano.sh: true
  jobflows.flow.volcano.sh: true
  jobs.batch.volcano.sh: true
  jobtemplates.flow.volcano.sh: true
  nodeshards.shard.volcano.sh: true
  numatopologies.nodeinfo.volcano.sh: true
  podgroups.scheduling.volcano.sh: true
  queues.scheduling.volcano.sh: true

# Whether the CRDs are Volcano's own (exact), or volchart's simplified ones (builtin).
schemas: builtin

# Labels on every object.
commonLabels: {}
