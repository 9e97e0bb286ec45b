# The shipped edge.
stages:
  - data {data} --out {out}/data
  - simulate {out}/sim --count 1200 --no-depth
  - simulate {out}/stereo --count 1000 --seed 1 --size 848 480 --distance 0.1 0.55
  - >-
    distill {out}/data --recipe edge --teacher yolov5_tea
    --mix {out}/sim --mix {out}/stereo --out {out}/distilled
  # Fresh pictures, since the teacher and the stages above have learned the first.
  - simulate {out}/sim2 --count 1000 --seed 2 --no-depth
  - simulate {out}/near --count 1000 --seed 3 --no-depth --size 848 480 --distance 0.1 0.55
  - >-
    distill {out}/data --recipe edge_finish --from {out}/distilled/last.safetensors
    --teacher yolov5_tea --mix {out}/sim2 --mix {out}/near --out {out}/finished
  - >-
    export {out}/finished/last.safetensors --data {out}/data --data {out}/near
    --out {out}/model.onnx
