# The shipped hlts: L-YOLO, less 70% of its FLOPs, distilled from it. On a CPU there is no time for
# L-YOLO to learn alone, so the shipped yolov5_tea teaches it, and then the pruned network too.
stages:
  - data {data} --out {out}/data
  - simulate {out}/sim --count 1200 --no-depth
  - simulate {out}/stereo --count 1000 --seed 1 --size 848 480 --distance 0.1 0.55
  - >-
    distill {out}/data --recipe l_yolo --teacher yolov5_tea
    --mix {out}/sim --mix {out}/stereo --out {out}/l_yolo
  - >-
    prune {out}/l_yolo/last.safetensors --gflops 15.8 --parameters 4200000
    --out {out}/pruned.safetensors
  - >-
    distill {out}/data --recipe recover --from {out}/pruned.safetensors
    --teacher {out}/l_yolo/last.safetensors --mix {out}/sim --mix {out}/stereo --out {out}/distilled
  - >-
    distill {out}/data --recipe polish --from {out}/distilled/last.safetensors --teacher yolov5_tea
    --mix {out}/sim --mix {out}/stereo --out {out}/polished
  - >-
    distill {out}/data --recipe finish --from {out}/polished/last.safetensors --teacher yolov5_tea
    --mix {out}/sim --mix {out}/stereo --out {out}/finished
  # Fresh pictures, since the teacher and the stages above have learned the first.
  - simulate {out}/sim2 --count 1000 --seed 2 --no-depth
  - simulate {out}/near --count 1000 --seed 3 --no-depth --size 848 480 --distance 0.1 0.55
  - >-
    distill {out}/data --recipe finish --set seed=8 --set confidence=0.27
    --from {out}/finished/last.safetensors --teacher yolov5_tea
    --mix {out}/sim2 --mix {out}/near --out {out}/again
  - >-
    export {out}/again/last.safetensors --data {out}/data --data {out}/near
    --out {out}/model.onnx
