"""A profile from values files of Volcano's own Helm chart, with no cluster."""
