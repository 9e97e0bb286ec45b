# Each driver's default topics. `camera_info` lies beside each image topic.
realsense:
  color_topic: /camera/camera/color/image_raw
  depth_topic: /camera/camera/depth/image_rect_raw
realsense_d405:
  color_topic: /camera/camera/color/image_rect_raw
  depth_topic: /camera/camera/depth/image_rect_raw
orbbec:
  color_topic: /camera/color/image_raw
  depth_topic: /camera/depth/image_raw
zed:
  color_topic: /zed/zed_node/rgb/color/rect/image
  depth_topic: /zed/zed_node/depth/depth_registered
oak:
  color_topic: /oak/rgb/image_raw
  depth_topic: /oak/stereo/image_raw
