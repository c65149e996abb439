# Volcano's CRDs and nothing else, in a release whose uninstall deletes nothing.
# For a platform team that owns the CRDs while others own the rest.
apiVersion: volchart/v1
name: crds-only
type: crds-only

volcano:
  version: 1.15.1
  namespace: volcano-system  # where Helm keeps the release's record

# `volchart crds pull` saves Volcano's exact CRDs beside this file and adds `crds.source`.
# Until then, `render` uses compact builtin ones, and `apply` refuses.
