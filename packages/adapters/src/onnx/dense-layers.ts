import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, parse } from "@annalist/core";
import { z } from "zod";
import { denseFilesOf, howToExport, modulesOf, readSettings } from "./layout.ts";

/** A linear map that sentence-transformers applies after pooling. It is not part of the graph's token vectors. */
export interface DenseLayer {
  /** For each number of the output, its weight for each number of the input. */
  weight: Float32Array;
  bias: Float32Array;
  tanh: boolean;
}

/** A Normalize at the end changes no cosine. */
const SUPPORTED_MODULES = /^(Transformer )?(Pooling )?(Dense )*(Normalize )?$/;

const denseFile = z.object({
  in_features: z.int().positive(),
  out_features: z.int().positive(),
  bias: z.boolean().default(true),
  activation_function: z
    .string()
    .regex(/\.(Tanh|Identity)$/, "must be Tanh or Identity")
    .default(".Tanh"),
  use_residual: z.literal(false).optional(),
  module_input_name: z.literal("sentence_embedding").optional(),
});

const tensorHeader = z.object({ dtype: z.literal("F32"), data_offsets: z.tuple([z.int(), z.int()]) });

/** The layers that follow the pooling. A model with a step that cannot be applied is refused. */
export function denseLayersOf(folder: string): DenseLayer[] {
  const types = modulesOf(folder).map(({ type }) => type);
  if (!SUPPORTED_MODULES.test(types.map((type) => `${type} `).join(""))) {
    const supported = "only Transformer, Pooling, Dense and Normalize can be applied, in that order";
    throw new Error(`its modules are ${types.join(", ")}, and ${supported}; serve it from an endpoint instead`);
  }
  return denseFilesOf(folder).map(([config, weights]) => {
    const layer = readSettings(folder, config, denseFile);
    if (!layer || !existsSync(join(folder, weights))) {
      throw new Error(`its Dense layer needs ${config} and ${weights}; ${howToExport()}`);
    }
    const { in_features: inputs, out_features: outputs } = layer;
    try {
      const bytes = readFileSync(join(folder, weights));
      return {
        weight: tensorIn(bytes, "linear.weight", outputs * inputs),
        bias: layer.bias ? tensorIn(bytes, "linear.bias", outputs) : new Float32Array(outputs),
        tanh: layer.activation_function.endsWith("Tanh"),
      };
    } catch (cause) {
      throw new Error(`its ${weights} cannot be read: ${messageOf(cause)}`, { cause });
    }
  });
}

/** A safetensors file is the length of its JSON header in eight bytes, that header, and the tensors' numbers. */
function tensorIn(file: Buffer, name: string, length: number): Float32Array {
  const start = 8 + Number(file.readBigUInt64LE());
  const { data_offsets } = parse(tensorHeader, JSON.parse(file.toString("utf8", 8, start))[name], name);
  const tensor = new Float32Array(new Uint8Array(file.subarray(start).subarray(...data_offsets)).buffer);
  if (tensor.length !== length) throw new Error(`${name} has ${tensor.length} numbers, and should have ${length}`);
  return tensor;
}
