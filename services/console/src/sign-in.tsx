import type { VNode } from "preact";
import { type Fields, Form } from "./form.tsx";
import { type Session, saveToken, signIn } from "./session.ts";

export function SignIn({ error, onSignedIn }: { error?: unknown; onSignedIn(session: Session): void }): VNode {
  async function submit({ token = "", stay }: Fields): Promise<void> {
    const session = await signIn(token);
    saveToken(token, stay !== undefined);
    onSignedIn(session);
  }
  return (
    <section class="panel sign-in">
      <h1>Sign in</h1>
      <p class="muted">See what an agent knew, when, and why that changed.</p>
      <Form verb="Sign in" error={error} submit={submit}>
        <label>
          Access token
          <input name="token" type="password" placeholder="annalist_…" autocomplete="off" required />
        </label>
        <label class="choice">
          <input name="stay" type="checkbox" /> Stay signed in on this browser
        </label>
      </Form>
      <p class="muted small">
        The server's first start printed one, or named the file that holds it. For another, run this on the server's
        machine, with the <code>--dir</code> or the <code>ANNALIST_</code> variables that the server was given:
        <code class="command">annalist token create --dir FOLDER --all-spaces --role read</code>
      </p>
    </section>
  );
}
