# A starting point for params_file:=. docs/settings.md lists every key.
/**/tea_shoot_detector:
  ros__parameters:
    camera: realsense_d405
    target_frame: base_link
    grades: [one_leaf, two_leaves]
    cut_offset: 0.003
