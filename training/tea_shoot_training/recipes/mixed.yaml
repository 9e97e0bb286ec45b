# Fine-tuning on real and simulated pictures together: use it with --from and --mix.
steps: 6000
mix_share: 0.5
mix_zoom: 1.2  # a robot comes closer than most simulated views
mosaic: 0.35
seed: 1
