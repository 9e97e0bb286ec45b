"""A seeded tea canopy, ray-cast as a stereo camera sees it. The world's +z is up."""
