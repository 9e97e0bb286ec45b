# The last two stages of hlts, at full scale: use it with `distill`, --from and --mix.
steps: 5000
crop_size: 256
feature_weight: 1.0
max_zoom: 2.2
mix_zoom: 1.1
mosaic: 0.2
validate_every: 500
seed: 7
