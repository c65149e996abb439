# Only Volcano's CRDs. Uninstalling the release leaves them in the cluster.
# Use this if a platform team owns the CRDs, and other teams own the rest of Volcano.
apiVersion: volchart/v1
name: crds-only
type: crds-only

volcano:
  version: 1.15.1
  namespace: volcano-system  # Helm keeps the release's record in this namespace

# `volchart crds pull` saves Volcano's exact CRDs beside this file and adds `crds.source`.
# Until you run it, `render` uses simplified builtin CRDs, and `apply` refuses to run.
