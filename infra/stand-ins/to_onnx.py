"""Converts a BERT model on Hugging Face to ONNX, for tests on machines that can download only its safetensors.

Usage: to_onnx.py ORG/NAME FOLDER

The graph has the inputs and outputs of the makers' own export. It is written out here because an exporter needs
PyTorch, which takes longer to install than the tests take to run.
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import snapshot_download
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


class Graph:
    """Collects nodes and the constants that they use. A value is known by its name."""

    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = {name.removeprefix("bert."): array for name, array in weights.items()}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | np.ndarray | np.generic, **attributes: object) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"{kind}_{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, array: np.ndarray | np.generic) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"constant_{len(self.constants)}"))
        return self.constants[-1].name

    def linear(self, name: str, x: str) -> str:
        return self.op("Add", self.op("MatMul", x, self.weights[f"{name}.weight"].T), self.weights[f"{name}.bias"])


class Bert(Graph):
    def __init__(self, weights: dict[str, np.ndarray], config: dict) -> None:
        super().__init__(weights)
        self.config = config

    def encode(self) -> str:
        masked = self.op("Sub", np.float32(1), self.op("Cast", "attention_mask", to=TensorProto.FLOAT))
        bias = self.op("Unsqueeze", self.op("Mul", masked, np.finfo(np.float32).min), np.int64([1, 2]))
        x = self.embed()
        for index in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{index}"
            x = self.residual(f"{layer}.attention.output", x, self.attend(f"{layer}.attention.self", x, bias))
            x = self.residual(f"{layer}.output", x, self.gelu(self.linear(f"{layer}.intermediate.dense", x)))
        return x

    def classify(self, states: str) -> str:
        first = self.op("Gather", states, np.int64(0), axis=1)
        return self.linear("classifier", self.op("Tanh", self.linear("pooler.dense", first)))

    def embed(self) -> str:
        length = self.op("Gather", self.op("Shape", "input_ids"), np.int64(1))
        positions = self.op("Range", np.int64(0), length, np.int64(1))
        indices = {"word": "input_ids", "token_type": "token_type_ids", "position": positions}
        tables = {kind: self.weights[f"embeddings.{kind}_embeddings.weight"] for kind in indices}
        rows = [self.op("Gather", tables[kind], at) for kind, at in indices.items()]
        return self.normalise("embeddings", self.op("Sum", *rows))

    def attend(self, name: str, x: str, bias: str) -> str:
        heads = self.config["num_attention_heads"]
        size = self.config["hidden_size"] // heads

        def by_head(part: str, order: list[int]) -> str:
            split = self.op("Reshape", self.linear(f"{name}.{part}", x), np.int64([0, 0, heads, size]))
            return self.op("Transpose", split, perm=order)

        scores = self.op("MatMul", by_head("query", [0, 2, 1, 3]), by_head("key", [0, 2, 3, 1]))
        shares = self.op("Softmax", self.op("Add", self.op("Div", scores, np.float32(size**0.5)), bias), axis=-1)
        mixed = self.op("MatMul", shares, by_head("value", [0, 2, 1, 3]))
        return self.op("Reshape", self.op("Transpose", mixed, perm=[0, 2, 1, 3]), np.int64([0, 0, heads * size]))

    def gelu(self, x: str) -> str:
        erf = self.op("Erf", self.op("Div", x, np.float32(2**0.5)))
        return self.op("Mul", self.op("Mul", x, self.op("Add", erf, np.float32(1))), np.float32(0.5))

    def residual(self, name: str, x: str, update: str) -> str:
        return self.normalise(name, self.op("Add", self.linear(f"{name}.dense", update), x))

    def normalise(self, name: str, x: str) -> str:
        scale, shift = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, scale, shift, epsilon=self.config["layer_norm_eps"])


def convert(folder: Path) -> onnx.ModelProto:
    config = json.loads((folder / "config.json").read_text())
    if (config["model_type"], config["hidden_act"]) != ("bert", "gelu"):
        sys.exit(f"{folder} does not hold a BERT model with GELU activations")
    bert = Bert(load_file(folder / "model.safetensors"), config)
    result, name, shape = bert.encode(), "last_hidden_state", ["batch", "tokens", config["hidden_size"]]
    if "BertForSequenceClassification" in config["architectures"]:
        result, name, shape = bert.classify(result), "logits", ["batch", len(config["id2label"])]
    graph = helper.make_graph(
        [*bert.nodes, helper.make_node("Identity", [result], [name])],
        "bert",
        [helper.make_tensor_value_info(each, TensorProto.INT64, ["batch", "tokens"]) for each in INPUTS],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)],
        bert.constants,
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


if __name__ == "__main__":
    repository, folder = sys.argv[1], Path(sys.argv[2])
    wanted = ["*.json", "model.safetensors"]
    snapshot_download(repository, local_dir=folder, allow_patterns=wanted, ignore_patterns="onnx/*")
    (folder / "onnx").mkdir(exist_ok=True)
    onnx.save(convert(folder), folder / "partial.onnx")
    (folder / "partial.onnx").rename(folder / "onnx/model.onnx")
    (folder / "model.safetensors").unlink()
