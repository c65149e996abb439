basic:
  scheduler_image_name: volcanosh/vc-scheduler
custom:
  default_ns: {zone: a}
  scheduler_ns: null
  default_tolerations:
    - {key: spot, operator: Exists}
  scheduler_resources: {limits: {cpu: 4}}
