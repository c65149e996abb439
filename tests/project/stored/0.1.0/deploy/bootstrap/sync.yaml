# Written by `volchart gitops`. Change the profile, not this file.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: volchart-stored
  namespace: flux-system
spec:
  interval: "10m"
  retryInterval: "1m"
  sourceRef:
    kind: GitRepository
    name: volchart-stored
  path: "./deploy/flux"
  prune: true
  deletionPolicy: Orphan
  wait: true
  timeout: "3m"
