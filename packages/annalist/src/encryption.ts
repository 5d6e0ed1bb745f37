import { AnnalistError, type Envelope, isEncrypted, keysInput, parse } from "@annalist/core";

/** It is not trimmed as other variables are, since a space is part of a passphrase. */
export function defaultPassphrase(): string | undefined {
  return parse(keysInput.shape.passphrase, process.env.ANNALIST_PASSPHRASE || undefined, "ANNALIST_PASSPHRASE");
}

/** Whoever has set a passphrase or a master key gets plain text only by asking for it. */
export function chooseEncryption<Request extends Envelope>(
  what: "backup" | "export",
  request: Request,
  hasMasterKey = false,
): Request {
  if (request.encrypt === false || isEncrypted(request)) return request;
  const passphrase = defaultPassphrase();
  // A backup's name says that it is encrypted. An export goes wherever its caller expects it, such as to a spreadsheet.
  if (passphrase !== undefined && (request.encrypt || what === "backup")) return { ...request, passphrase };
  const toLock = "to encrypt, set ANNALIST_PASSPHRASE, or give a passphrase or a recipient";
  if (request.encrypt) throw new AnnalistError("invalid", toLock);
  if (passphrase === undefined && !hasMasterKey) return request;

  const found =
    passphrase === undefined
      ? `the master key does not protect this ${what}; ${toLock}`
      : "ANNALIST_PASSPHRASE is set; to encrypt with it, give --encrypt (`encrypt: true`)";
  throw new AnnalistError("invalid", `${found}. For plain text, give --no-encrypt (\`encrypt: false\`)`);
}
