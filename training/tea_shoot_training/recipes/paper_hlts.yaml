# L-YOLO on the HLTS-Model paper's schedule. It suits thousands of photos and a GPU.
architecture: {size: l, pfd: true, unit: fc3}
epochs: 100
batch_size: 8
crop_size: 640
optimizer: sgd
learning_rate: 0.01
weight_decay: 0.0005
mosaic: 1.0
max_turn: 0
max_zoom: 1.5
