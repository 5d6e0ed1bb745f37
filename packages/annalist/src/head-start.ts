import { startDefaultModel } from "@annalist/adapters/head-start";

/** Starts the embedder for a store that is about to be opened, unless a variable may choose another than the default. */
export async function startEmbedder(): Promise<void> {
  const isChosen = Object.entries(process.env).some(
    ([name, value]) => /^ANNALIST_(EMBEDDER|MODEL)/.test(name) && value,
  );
  if (!isChosen) await startDefaultModel();
}
