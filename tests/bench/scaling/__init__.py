"""Measures of several replicas that need only one GPU. docs/scaling.md describes them."""
