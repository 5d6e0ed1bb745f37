import { type Grant, scopeOf } from "@annalist/core";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { type Address, hrefOf } from "./address.ts";
import type { Session } from "./session.ts";
import { ThemePicker } from "./theme.tsx";

interface Props {
  session?: Session;
  address: Address;
  onSignOut?(): void;
}

export function Masthead({ session, address: { space, prefix }, onSignOut }: Props): VNode {
  const name = session && (space ?? prefix);
  useEffect(() => {
    document.title = name ? `${name} · Annalist` : "Annalist";
  }, [name]);
  return (
    <header class="masthead">
      <nav aria-label="Spaces">
        <a class="brand" href={hrefOf({})}>
          <img src="console.svg" alt="" />
          <span>Annalist</span>
        </a>
        {session && <h1 class="stored">{name ? <Segments name={name} /> : titleOf(session.grant)}</h1>}
        {name && !space && <span class="muted small">and all under it</span>}
      </nav>
      {session && (
        <span class="who">
          {session.grant.name} <span class="badge">{session.grant.role}</span>
        </span>
      )}
      <ThemePicker />
      {onSignOut && (
        <button type="button" class="quiet" onClick={onSignOut}>
          Sign out
        </button>
      )}
    </header>
  );
}

function titleOf(grant: Grant): string {
  const names = scopeOf(grant);
  if (grant.prefixes === "all") return "All spaces";
  return names.length === 1 ? `Your spaces: ${names[0]}` : "Your spaces";
}

/** A name in which each segment leads to everything under it. */
function Segments({ name }: { name: string }): VNode {
  const segments = name.split(":");
  const links = segments.flatMap((segment, index) => {
    const prefix = segments.slice(0, index + 1).join(":");
    const link = (
      <a key={prefix} href={hrefOf({ prefix })} title={`Everything under ${prefix}`}>
        {segment}
      </a>
    );
    return index > 0 ? [":", <wbr key={index} />, link] : [link];
  });
  return <>{links}</>;
}
