import { coversPrefix, hasRole } from "@annalist/core";
import type { VNode } from "preact";
import { Refresh, useAnswer } from "./answer.tsx";
import { Opener } from "./dialogs/dialog.tsx";
import { ErasePrefix } from "./dialogs/erase-prefix.tsx";
import { ExportPrefix } from "./dialogs/export.tsx";
import { Field } from "./field.tsx";
import type { Visit } from "./here.ts";
import { Notice } from "./notice.tsx";
import { Tabs, type Views } from "./tabs.tsx";
import { eventsIn, useVerification } from "./verification.ts";
import { VerificationBar } from "./verification-bar.tsx";
import { Attestation } from "./views/attestation.tsx";
import { AuditLog } from "./views/audit-log.tsx";
import { Spaces } from "./views/spaces.tsx";

const VIEWS: Views<Visit> = {
  spaces: { tab: "Spaces", View: Spaces },
  audit: { tab: "Audit log", View: AuditLog },
  attestation: { tab: "Attestation", View: Attestation },
};

/** All the spaces that the token covers, or those under a prefix, such as a person's. */
export function StorePage(visit: Visit): VNode {
  const { prefix } = visit.address;
  return (
    <>
      <search class="toolbar">
        {/* Whatever is typed is the scope at once, so that no button can act on another. */}
        <Field
          label="A person, or any other prefix"
          placeholder="such as acme:user:ana"
          value={prefix}
          read={(text) => ({ prefix: text.replace(/(?<=.):$/, "") })}
        />
      </search>
      <Scope key={prefix} {...visit} />
    </>
  );
}

function Scope(visit: Visit): VNode {
  const { store, grant, address, news } = visit;
  const { prefix, name, view = "spaces" } = address;
  const verifying = useVerification(store, { prefix });
  const { value: first } = useAnswer(() => store.spaces({ prefix, limit: 1 }), [news.newSpaces]);
  const View = VIEWS[view]?.View ?? Spaces;

  const isEmpty = first && first.spaces.length === 0 && !first.damaged && !first.cursor;
  const filtered =
    View === Spaces && name && "Clear the filter first. These buttons act on all the spaces of the prefix.";
  const barred = isEmpty ? "Nothing is there." : filtered || undefined;
  const mayErase = prefix && hasRole(grant, "admin") && coversPrefix(grant, prefix);
  return (
    <>
      <VerificationBar verifying={verifying} />
      {prefix && !coversPrefix(grant, prefix) && (
        <Notice tone="warn" title="Your token does not cover all of this prefix">
          <p>These pages and the export have only the spaces that it covers.</p>
        </Notice>
      )}
      <Tabs views={VIEWS} current={view}>
        {barred && <span class="muted small">{barred}</span>}
        <Opener label="Export everything" barred={barred}>
          <ExportPrefix {...visit} />
        </Opener>
        {prefix && (
          <Opener
            label="Erase everything"
            danger
            barred={mayErase ? barred : "This needs an admin token that covers the whole prefix."}
          >
            <ErasePrefix {...visit} prefix={prefix} />
          </Opener>
        )}
      </Tabs>
      <Refresh on={[eventsIn(verifying.last?.spaces), View === Spaces && news.newSpaces]}>
        <View {...visit} />
      </Refresh>
    </>
  );
}
