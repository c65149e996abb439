# Made from the profile "full-stack". Change that and render again, or override these with Helm.

# The volchart profile that owns this release. It labels every object.
profile: full-stack

# Which CRDs to install. One that is turned off stays in the cluster.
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

# Whether the specs are Volcano's own, or compact ones.
schemas: builtin

# Labels on every object.
commonLabels: {}
