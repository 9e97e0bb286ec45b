# A trained model, adapted to a user's own photos.
steps: 1000
learning_rate: 0.0007
frozen_stages: 2
mosaic: 0.25
validate_every: 250
