import { isUnavailable } from "@annalist/core";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Address, useAddress } from "./address.ts";
import { Refresh, useAnswer } from "./answer.tsx";
import { knownDamage, reviseDamage } from "./damage.ts";
import { DialogHost } from "./dialogs/dialog.tsx";
import { Masthead } from "./masthead.tsx";
import { useNews } from "./news.ts";
import { Notice } from "./notice.tsx";
import { announce, LatestOutcome } from "./outcome.tsx";
import { usePoll } from "./poll.ts";
import { forgetToken, type Session, savedToken, signIn } from "./session.ts";
import { SignIn } from "./sign-in.tsx";
import { SpacePage } from "./space-page.tsx";
import { StorePage } from "./store-page.tsx";

interface State {
  session?: Session;
  /** A saved token that the server has yet to take. */
  resuming?: string | null;
  error?: unknown;
}

export function App(): VNode {
  const address = useAddress();
  const [{ session, resuming, error }, setState] = useState<State>({ resuming: savedToken() });

  function leave(error?: unknown): void {
    forgetToken(session?.token ?? resuming ?? "");
    void session?.store.close();
    reviseDamage(knownDamage());
    announce(undefined);
    setState({ error });
  }
  useEffect(() => {
    // Another tab has signed out, or signed in as someone else.
    const follow = (): void => void (session && savedToken() !== session.token && leave());
    addEventListener("storage", follow);
    return () => removeEventListener("storage", follow);
  }, [session]);

  const onSignedIn = (session: Session): void => setState({ session });
  return (
    <>
      <Masthead {...{ session, address }} onSignOut={session || resuming ? () => leave() : undefined} />
      <main>
        {session && <SignedIn {...{ session, address }} onRefused={leave} />}
        {resuming && <Resuming token={resuming} onSignedIn={onSignedIn} onRefused={leave} />}
        {!session && !resuming && <SignIn {...{ error, onSignedIn }} />}
      </main>
    </>
  );
}

interface Props {
  onRefused(error: unknown): void;
}

/** A server that is merely away is no reason to lose the token, so this goes on trying. */
function Resuming({ token, onSignedIn, onRefused }: Props & { token: string; onSignedIn(it: Session): void }): VNode {
  const { value, error, stale, again } = useAnswer(() => signIn(token), []);
  const [isSlow, setSlow] = useState(false);
  usePoll(() => {
    setSlow(true);
    if (!stale) again();
  });
  useEffect(() => {
    if (value) onSignedIn(value);
    else if (error !== undefined && !isUnavailable(error)) onRefused(error);
  }, [value, error]);
  return <>{isSlow && <Notice tone="warn" title="Waiting for the server" />}</>;
}

function SignedIn({ session, address, onRefused }: Props & { session: Session; address: Address }): VNode {
  const news = useNews(session, onRefused);
  const { space, prefix, view, id } = address;
  useEffect(() => scrollTo(0, 0), [space, prefix, view, id]);
  const visit = { ...session, address, news };
  return (
    <Refresh on={[news.returns, news.erasures]}>
      {news.away && (
        <Notice tone="warn" title="Out of touch with the server, and still trying">
          <p>What this page shows may be out of date.</p>
        </Notice>
      )}
      <LatestOutcome />
      {space ? <SpacePage key={space} {...visit} name={space} /> : <StorePage {...visit} />}
      <DialogHost />
    </Refresh>
  );
}
