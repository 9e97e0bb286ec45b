# The simulated frame that `tea-shoot bench` times.
image_width: 1280
image_height: 720
camera_matrix: {data: [671.3, 0, 639.5, 0, 671.3, 359.5, 0, 0, 1]}
