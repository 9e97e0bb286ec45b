# The shipped edge.
stages:
  - data {data} --out {out}/data
  - simulate {out}/sim --count 1200 --no-depth
  - simulate {out}/stereo --count 1000 --seed 1 --size 848 480 --distance 0.1 0.55
  - >-
    distill {out}/data --recipe edge --teacher yolov5_tea
    --mix {out}/sim --mix {out}/stereo --out {out}/distilled
  - >-
    export {out}/distilled/last.safetensors --data {out}/data --data {out}/stereo
    --out {out}/model.onnx
