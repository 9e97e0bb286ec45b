"""Offline training for tea_shoot_detector."""
