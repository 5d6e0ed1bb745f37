import type { Verification } from "@annalist/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Fields, Form } from "../form.tsx";
import type { Visit } from "../here.ts";
import { Notice } from "../notice.tsx";
import { hasCode } from "../problem.tsx";
import { counted } from "../wording.ts";

const MOST_NAMED = 50;

export function Attestation({ store, address: { prefix } }: Visit): VNode {
  const [checked, setChecked] = useState<Verification[]>();

  async function check(fields: Fields): Promise<void> {
    setChecked(undefined);
    const files = fields as unknown as Record<"attestation" | "publicKey", File>;
    const [attestation, publicKey] = await Promise.all([files.attestation.text(), files.publicKey.text()]);
    if (publicKey.includes("PRIVATE KEY"))
      throw new Error("That is the secret key, so it was not sent. Choose the public one.");
    const { spaces } = await store.verify({ prefix, attestation, publicKey }).catch((error: Error) => {
      // Damage to the store is in the result, so this is about the files.
      throw hasCode(error, "corrupt")
        ? new Error("The attestation was changed, or was not signed with this key.")
        : error;
    });
    setChecked(spaces);
  }
  return (
    <section aria-label="Attestation" class="narrow">
      <div class="panel padded" onChange={() => setChecked(undefined)}>
        <p>
          Whoever can write the store's files can hash a changed log anew, and it would verify. An attestation from
          earlier exposes that. <code>annalist attest</code> makes one.
        </p>
        <Form verb="Check" submit={check}>
          <label>
            Attestation file
            <input name="attestation" type="file" required />
          </label>
          <label>
            Its signer's public key, in PEM
            <input name="publicKey" type="file" required />
          </label>
        </Form>
      </div>
      {checked && <Verdict spaces={checked} />}
    </section>
  );
}

function Verdict({ spaces }: { spaces: Verification[] }): VNode {
  const attested = spaces.filter((it) => it.attested !== undefined);
  const problems = attested.flatMap(({ problem }) => problem?.message ?? []);
  if (attested.length === 0) return <Notice tone="warn" title="The attestation lists none of these spaces" />;
  if (problems.length > 0) {
    return (
      <Notice tone="bad" title={`The attestation does not hold for ${counted(problems.length, "space")}`}>
        {problems.slice(0, MOST_NAMED).map((message) => (
          <p key={message} class="stored">
            {message}
          </p>
        ))}
      </Notice>
    );
  }
  const others = spaces.length - attested.length;
  return (
    <Notice tone="good" title={`The attestation holds for ${counted(attested.length, "space")}`}>
      <p>
        It says nothing of later events{others > 0 && `, or of the ${counted(others, "space")} that it does not list`}.
      </p>
    </Notice>
  );
}
