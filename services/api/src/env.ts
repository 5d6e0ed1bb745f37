import type { ErrorCode } from "@annalist/core";
import type { Access } from "@annalist/library/internal";
import type { HttpBindings } from "@hono/node-server";

/** What a request carries from one handler to the next. */
export interface Env {
  Bindings: HttpBindings;
  Variables: {
    access: Access;
    /** Whose limits the request counts against. */
    account: string;
    /** For answers that last: throws if the token has been revoked or has expired since the request began. */
    recheck(): Promise<unknown>;
    /** Why the request failed, in terms that hold none of its text. */
    failure?: { code: ErrorCode; stack?: string[] };
  };
}
