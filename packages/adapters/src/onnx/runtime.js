/** Loads ONNX Runtime, or says why this platform cannot. */
export async function loadRuntime() {
  // With a compatibility layer the binary may load on musl and then crash, so it is not tried.
  if (process.platform === "linux" && !hasGlibc()) {
    throw new Error("ONNX Runtime needs glibc, which Alpine and other musl systems lack (node:slim images have it)");
  }
  try {
    return (await import("onnxruntime-node")).default;
  } catch (cause) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (cause);
    const platform = `${process.platform} on ${process.arch}`;
    if (code === "MODULE_NOT_FOUND" && message.includes("onnxruntime_binding.node")) {
      throw new Error(
        `ONNX Runtime has no binary for ${platform} (it ships for Linux, macOS and Windows on x64 and arm64)`,
      );
    }
    const needs = process.platform === "win32" ? " (it needs the Visual C++ Redistributable)" : "";
    throw new Error(`ONNX Runtime does not load on ${platform}${needs}: ${message}`);
  }
}

function hasGlibc() {
  return "glibcVersionRuntime" in /** @type {{ header: object }} */ (process.report.getReport()).header;
}
