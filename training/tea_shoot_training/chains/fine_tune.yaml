# The shipped default, adapted to a user's own photos.
stages:
  - data {data} --out {out}/data
  - fit {out}/data --from hlts --out {out}/fit
  - export {out}/fit/best.safetensors --data {out}/data --out {out}/model.onnx
