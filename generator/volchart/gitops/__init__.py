"""Repositories for Argo CD, Flux and helmfile."""
