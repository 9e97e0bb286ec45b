"""Labels and accuracy figures."""
