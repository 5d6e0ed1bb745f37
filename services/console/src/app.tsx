import { isUnavailable, messageOf } from "@annalist/core";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { hrefOf, useAddress } from "./address.ts";
import { forgetToken, type Session, savedToken, signIn } from "./session.ts";
import { SignIn } from "./sign-in.tsx";
import { SpacePage } from "./space-page.tsx";
import { Spaces } from "./spaces.tsx";
import { ThemePicker } from "./theme.tsx";

export function App(): VNode {
  const address = useAddress();
  const { space } = address;
  const [{ session, resuming, problem }, setState] = useState<{
    session?: Session;
    resuming?: string | null;
    problem?: string;
  }>({ resuming: savedToken() });

  function leave(error?: unknown): void {
    // A server that is merely away is no reason to lose the token.
    if (!isUnavailable(error)) forgetToken();
    void session?.store.close();
    setState({ problem: error === undefined ? undefined : messageOf(error) });
  }
  useEffect(() => {
    if (resuming) signIn(resuming).then((session) => setState({ session }), leave);
  }, [resuming]);
  useEffect(() => {
    document.title = session && space ? `${space} · Annalist` : "Annalist";
  }, [session, space]);

  return (
    <>
      <header class="masthead">
        <nav aria-label="Spaces">
          <a class="brand" href={hrefOf({})}>
            <img src="console.svg" alt="" />
            <span>Annalist</span>
          </a>
          {session && space && <h1 class="stored">{space}</h1>}
        </nav>
        {session && (
          <span class="who">
            {session.grant.name} <span class="badge">{session.grant.role}</span>
          </span>
        )}
        <ThemePicker />
        {session && (
          <button type="button" class="quiet" onClick={() => leave()}>
            Sign out
          </button>
        )}
      </header>
      <main>
        {session && space && <SpacePage key={space} {...{ session, address }} name={space} onRefused={leave} />}
        {session && !space && <Spaces store={session.store} />}
        {!session && !resuming && <SignIn problem={problem} onSignedIn={(session) => setState({ session })} />}
      </main>
    </>
  );
}
