"""From boxes and depth to picking poses."""
