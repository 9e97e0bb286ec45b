# Each driver's default topics. `camera_info` lies beside each image topic. Where driver releases
# differ, the first colour topic that has a publisher is used.
realsense:
  color_topics: [/camera/camera/color/image_raw, /camera/camera/color/image_rect_raw]
  depth_topic: /camera/camera/depth/image_rect_raw
realsense_d405:
  color_topics: [/camera/camera/color/image_rect_raw, /camera/camera/color/image_raw]
  depth_topic: /camera/camera/depth/image_rect_raw
orbbec:
  color_topics: [/camera/color/image_raw]
  depth_topic: /camera/depth/image_raw
zed:
  color_topics: [/zed/zed_node/rgb/color/rect/image, /zed/zed_node/rgb/image_rect_color]
  depth_topic: /zed/zed_node/depth/depth_registered
oak:
  color_topics: [/oak/rgb/image_raw]
  depth_topic: /oak/stereo/image_raw
