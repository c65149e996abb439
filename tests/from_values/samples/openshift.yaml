basic:
  controller_image_tag_version: v1.15.1-fix2
custom:
  admission_enable: false
  vap_enable: true
  scheduler_metrics_enable: off
  default_sc: null
  default_csc:
    runAsUser: null
    capabilities: {add: null}
