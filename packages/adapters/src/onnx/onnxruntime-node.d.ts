// This release names its type declarations but does not ship them. They are those of onnxruntime-common.
declare module "onnxruntime-node" {
  import * as ort from "onnxruntime-common";
  export default ort;
}
