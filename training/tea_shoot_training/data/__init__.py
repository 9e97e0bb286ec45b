"""Checking, merging and splitting a user's data set."""
