import { build } from "tsdown";

/** Child processes run the built package, as users do. It starts twice as fast as the source. */
export async function setup() {
  await build({ outDir: ".servers/build", dts: false, logLevel: "error" });
}
