import { isUnavailable } from "@annalist/core";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Address, useAddress } from "./address.ts";
import { Refresh, useAnswer } from "./answer.tsx";
import { DialogHost } from "./dialogs/dialog.tsx";
import { Masthead } from "./masthead.tsx";
import { Notice } from "./notice.tsx";
import { usePoll } from "./poll.ts";
import { hasCode } from "./problem.tsx";
import { forgetToken, type Session, savedToken, signIn } from "./session.ts";
import { SignIn } from "./sign-in.tsx";
import { SpacePage } from "./space-page.tsx";
import { StorePage } from "./store-page.tsx";

/** A request that hangs takes a minute to fail, so the page says that it is out of touch after this many polls. */
const SILENT_POLLS = 3;

export function App(): VNode {
  const address = useAddress();
  const [{ session, resuming, error }, setState] = useState<{
    session?: Session;
    resuming?: string | null;
    error?: unknown;
  }>({ resuming: savedToken() });

  function leave(error?: unknown): void {
    // A server that is merely away is no reason to lose the token.
    if (!isUnavailable(error)) forgetToken(session?.token ?? resuming ?? "");
    void session?.store.close();
    setState({ error });
  }
  useEffect(() => {
    if (resuming) signIn(resuming).then((session) => setState({ session }), leave);
  }, [resuming]);
  useEffect(() => {
    // Another tab has signed out, or signed in as someone else.
    const follow = (): void => void (session && savedToken() !== session.token && leave());
    addEventListener("storage", follow);
    return () => removeEventListener("storage", follow);
  }, [session]);

  return (
    <>
      <Masthead {...{ session, address }} onSignOut={() => leave()} />
      <main>
        {session && <SignedIn {...{ session, address }} onRefused={leave} />}
        {!session && !resuming && <SignIn error={error} onSignedIn={(session) => setState({ session })} />}
      </main>
    </>
  );
}

interface Props {
  session: Session;
  address: Address;
  onRefused(error: unknown): void;
}

/** Shows the page for as long as the server takes the token, and loads it again when a lost connection returns. */
function SignedIn({ session, address, onRefused }: Props): VNode {
  const { error, stale, again } = useAnswer(() => session.store.whoami(), []);
  const [returns, setReturns] = useState(0);
  const [silentPolls, setSilentPolls] = useState(0);
  const failed = error !== undefined;
  const away = failed || (stale && silentPolls >= SILENT_POLLS);
  usePoll(() => {
    setSilentPolls(stale ? silentPolls + 1 : 0);
    if (!stale) again();
  });
  useEffect(() => void (hasCode(error, "unauthorized") && onRefused(error)), [error]);
  useEffect(() => (failed ? () => setReturns((count) => count + 1) : undefined), [failed]);

  const { space, prefix, view, id } = address;
  useEffect(() => scrollTo(0, 0), [space, prefix, view, id]);
  const visit = { ...session, address, away };
  return (
    <>
      {away && (
        <Notice tone="warn" title="Out of touch with the server, and still trying">
          <p>What this page shows may be out of date.</p>
        </Notice>
      )}
      <Refresh on={returns}>
        {space ? <SpacePage key={space} {...visit} name={space} /> : <StorePage key={prefix} {...visit} />}
      </Refresh>
      <DialogHost />
    </>
  );
}
