# Written by `volchart gitops`. Change the profile, not this file.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: volchart-stored
  namespace: flux-system
spec:
  interval: "1m"
  url: https://git.example.com/ops/deploy.git
  ref:
    branch: main
