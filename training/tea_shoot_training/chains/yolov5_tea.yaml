# The shipped yolov5_tea.
stages:
  - data {data} --out {out}/data
  - simulate {out}/sim --count 1200 --no-depth
  - simulate {out}/stereo --count 1000 --seed 1 --size 848 480 --distance 0.1 0.55
  - fit {out}/data --recipe scratch --out {out}/real
  - >-
    fit {out}/data --recipe mixed --from {out}/real/last.safetensors
    --mix {out}/sim --mix {out}/stereo --out {out}/mixed
  - >-
    export {out}/mixed/last.safetensors --data {out}/data --data {out}/stereo
    --out {out}/model.onnx
