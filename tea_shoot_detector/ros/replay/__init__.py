"""Runs a bag through the node's own pairing and pipeline, with no DDS."""
