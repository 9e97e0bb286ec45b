"""The torch networks. Only the torch back end and training import this package."""
