import { chmodSync, mkdirSync, statSync, writeFileSync } from "node:fs";

/** Creates a database's file for its owner alone, or makes it so. SQLite gives the files beside it the same mode. */
export function privateDatabase(path: string): void {
  // One that exists must not be opened here: closing it would release this process's locks on it.
  unless(["EEXIST"], () => writeFileSync(path, "", { flag: "wx", mode: 0o600 }));
  for (const ending of ["", "-wal", "-shm"]) restrict(path + ending);
}

export function privateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  restrict(path);
}

/** Only its owner can do this, and only on a file system that has modes. */
function restrict(path: string): void {
  unless(["ENOENT", "EPERM", "ENOTSUP", "EROFS"], () => {
    const { mode } = statSync(path);
    if (mode & 0o077) chmodSync(path, mode & 0o700);
  });
}

function unless(codes: string[], work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!codes.includes(Object(error).code)) throw error;
  }
}
