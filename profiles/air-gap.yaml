# Volcano with no internet. `volchart images PROFILE --sources` lists what to copy to the mirror, and
# `volchart crds pull PROFILE --from FILE` takes the CRDs from a manifest that you carried in.
apiVersion: volchart/v1
name: air-gap
type: full-stack

volcano:
  version: 1.15.1

defaults:
  imageRegistry: mirror.example.com  # replaces the registry of every image, and keeps its path
  imagePullSecrets: [mirror-login]  # a Secret in each release's namespace

schedulers:
  - name: volcano
    # plugins: [proportion]  # queues share the pool by their `weight`; remove this to use `deserved` or `parent`
