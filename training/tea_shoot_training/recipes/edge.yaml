# The edge network, from ImageNet's backbone: use it with `distill` and --mix.
family: edge
pretrained: timm/mobilenetv4_conv_small.e2400_r224_in1k
steps: 13000
crop_size: 256
frozen_stages: 2
feature_weight: 0.5
max_zoom: 2.2
mix_zoom: 1.1
mosaic: 0.2
mask_weight: 0.5
validate_every: 1000
seed: 6
