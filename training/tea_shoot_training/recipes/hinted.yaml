# Further training with outlines, pasted shoots and DINOv2's hints: use it with --from and --mix.
steps: 5000
mix_share: 0.35
mix_zoom: 1.2
max_zoom: 2.0
mosaic: 0.25
paste: 1.5
mask_weight: 0.5
hint_model: facebook/dinov2-small
frozen_stages: 2
weight_decay: 0.1
seed: 2
