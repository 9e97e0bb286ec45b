# A pruned network's longer training under a teacher: use it with `distill`, --from and --mix.
steps: 1800
small_start: 0.8
learning_rate: 0.003
feature_weight: 1.0
mix_zoom: 1.2
mosaic: 0.25
mask_weight: 0.5
validate_every: 300
seed: 5
