import type { Verification } from "@annalist/client";
import { isWithin, readAttestation } from "@annalist/core";
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { Quotes } from "../dialogs/reach.tsx";
import { type Fields, Form } from "../form.tsx";
import type { Visit } from "../here.ts";
import { Notice } from "../notice.tsx";
import { hasCode } from "../problem.tsx";
import { counted } from "../wording.ts";

const MOST_NAMED = 50;

interface Checked {
  spaces: Verification[];
  skipped: string[];
}

/** A file that was chosen by mistake may be a secret, so nothing is sent unless each is what it should be. */
function spacesListedIn(attestation: string, publicKey: string): string[] {
  if ((attestation + publicKey).includes("PRIVATE KEY")) {
    throw new Error("That is the secret key, so nothing was sent. Choose the attestation and the public key.");
  }
  if (!publicKey.includes("-----BEGIN PUBLIC KEY-----")) {
    throw new Error("That is no public key in PEM, so nothing was sent.");
  }
  return readAttestation(attestation).heads.map(({ space }) => space);
}

export function Attestation({ store, address: { prefix } }: Visit): VNode {
  const [checked, setChecked] = useState<Checked>();
  const choices = useRef(0);

  /** A verdict is of the files that were sent, so choosing another drops it, even while it is on its way. */
  function dropVerdict(): number {
    setChecked(undefined);
    return ++choices.current;
  }

  async function check(fields: Fields): Promise<void> {
    const choice = dropVerdict();
    const files = fields as unknown as Record<"attestation" | "publicKey", File>;
    const [attestation, publicKey] = await Promise.all([files.attestation.text(), files.publicKey.text()]);
    const listed = spacesListedIn(attestation, publicKey);
    const { spaces } = await store.verify({ prefix, attestation, publicKey }).catch((error: Error) => {
      // Damage to the store is in the result, so this is about the files.
      throw hasCode(error, "corrupt")
        ? new Error("The attestation was changed, or was not signed with this key.")
        : error;
    });
    if (choice === choices.current) setChecked({ spaces, skipped: listed.filter((it) => !isWithin(it, prefix ?? it)) });
  }
  return (
    <section aria-label="Attestation" class="narrow">
      <div class="panel padded" onChange={dropVerdict}>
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
      {checked && (
        <>
          <Verdict spaces={checked.spaces} />
          <Quotes
            title={`Not checked: ${counted(checked.skipped.length, "attested space")} outside ${prefix}`}
            texts={checked.skipped}
          />
        </>
      )}
    </section>
  );
}

function Verdict({ spaces }: { spaces: Verification[] }): VNode {
  const attested = spaces.filter((it) => it.attested !== undefined);
  const broken = attested.filter(({ revision, attested = 0 }) => revision < attested);
  const problems = broken.flatMap(({ problem }) => problem?.message ?? []);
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
  const damaged = spaces.filter(({ ok }) => !ok).length;
  return (
    <Notice
      tone={damaged > 0 ? "warn" : "good"}
      title={`The attestation holds for ${counted(attested.length, "space")}`}
    >
      <p>
        It says nothing of later events{others > 0 && `, or of the ${counted(others, "space")} that it does not list`}.
      </p>
      {damaged > 0 && <p>Among those events there is damage, in {counted(damaged, "space")}.</p>}
    </Notice>
  );
}
