"""From a release to the files of its chart."""
