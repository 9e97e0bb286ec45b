# The last stage of edge, with every layer free: use it with `distill`, --from and --mix.
steps: 12000
crop_size: 256
learning_rate: 0.0015
feature_weight: 0  # so small a network needs all its channels for the answer
relation_weight: 0
max_zoom: 2.2
mix_zoom: 1.1
mosaic: 0.2
validate_every: 1000
seed: 8
