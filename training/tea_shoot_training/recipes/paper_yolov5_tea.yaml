# YOLOv5-tea on its paper's schedule. It suits thousands of photos and a GPU.
architecture: {size: s, sim_sppf: true, bifpn: true, odconv: neck}
epochs: 300
batch_size: 32
crop_size: 640
optimizer: sgd
learning_rate: 0.01
final_rate: 0.001
weight_decay: 0.0005
mosaic: 1.0
max_turn: 0
max_zoom: 1.5
best_by: recall_precision
