# The first steps of a network that has just been pruned: use it with --from and --mix.
steps: 300
small_start: 1.0
learning_rate: 0.003
final_rate: 0.1
mix_zoom: 1.2
mosaic: 0.25
validate_every: 300
seed: 4
