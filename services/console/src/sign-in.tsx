import type { VNode } from "preact";
import { Form } from "./form.tsx";
import { type Session, signIn } from "./session.ts";

export function SignIn({ problem, onSignedIn }: { problem?: string; onSignedIn(session: Session): void }): VNode {
  return (
    <section class="panel sign-in">
      <h1>Sign in</h1>
      <p class="muted">See what an agent knew, when, and why that changed.</p>
      <Form
        verb="Sign in"
        problem={problem}
        submit={async ({ token = "", stay }) => onSignedIn(await signIn(token, stay !== undefined))}
      >
        <label>
          Access token
          <input name="token" type="password" placeholder="annalist_…" autocomplete="off" required />
        </label>
        <label class="choice">
          <input name="stay" type="checkbox" /> Stay signed in on this browser
        </label>
      </Form>
      <p class="muted small">
        The server printed one when it first started. For another, run
        <code class="command">annalist token create --all-spaces --role read</code>
      </p>
    </section>
  );
}
