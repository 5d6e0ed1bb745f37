import { decompress as unzstd } from "fzstd";
import kafkajs from "kafkajs";
import snappy from "kafkajs-snappy";
import lz4 from "lz4js";

/** kafkajs itself reads only gzip, and one message in another codec would stop a consumer for good. */
export function addCodecs(): void {
  const { CompressionCodecs, CompressionTypes } = kafkajs;
  const reading = (decompress: (bytes: Uint8Array) => ArrayLike<number>) => () => ({
    decompress: async (bytes: Buffer) => Buffer.from(decompress(bytes)),
  });
  CompressionCodecs[CompressionTypes.Snappy] = snappy;
  CompressionCodecs[CompressionTypes.LZ4] = reading(lz4.decompress);
  CompressionCodecs[CompressionTypes.ZSTD] = reading(unzstd);
}
