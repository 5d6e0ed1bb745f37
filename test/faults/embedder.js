/** A stand-in for a model that a test and its child processes can share: it counts characters. */
export const embedder = {
  id: "characters",
  dimensions: 32,
  embed: async (texts) =>
    texts.map((text) => {
      const vector = new Float32Array(32);
      for (const byte of Buffer.from(text)) vector[byte % 32]++;
      return vector;
    }),
};
