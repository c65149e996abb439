# Volcano without internet access. `volchart images PROFILE --sources` lists the images to copy to your mirror.
# `volchart crds pull PROFILE --from FILE` reads the CRDs from a local copy of Volcano's manifest.
apiVersion: volchart/v1
name: air-gap
type: full-stack

volcano:
  version: 1.15.1

defaults:
  imageRegistry: mirror.example.com  # replaces the registry of every image, and keeps its path
  imagePullSecrets: [mirror-login]  # this Secret must exist in the namespace of each release

schedulers:
  - name: volcano
    # plugins: [proportion]  # queues share the pool by `weight`; remove this line to use `deserved` or `parent`
