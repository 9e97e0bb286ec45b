# L-YOLO from scratch. It is so slow on a CPU that it needs `distill` and a trained teacher.
architecture: {size: l, pfd: true, unit: fc3}
steps: 1200
small_start: 0.8
learning_rate: 0.003
weight_decay: 0.1
mix_share: 0.35
mix_zoom: 1.2
max_zoom: 2.0
mosaic: 0.25
paste: 1.0
mask_weight: 0.5
hint_model: facebook/dinov2-small
validate_every: 300
seed: 3
