const URL_PASSWORD = /:\/\/[^\s:/@]*:([^\s@]+)@/;
/** A variable in the notation of a manual, a template or a shell, or a row of asterisks. */
const VARIABLE = /^(<[a-z_-]+>|\$?\{\{?[\w.]+\}\}?|\[[a-z_-]+\]|\$[A-Z_]+|%[a-z_]+%|%s|\*+|\.{3})$/i;
const STAND_IN =
  /^((your|my|db)?(pass|password|token|key|secret)|your|example|placeholder|changeme|here|x{4,}|0{6,})$/i;
/** A word of prose, or the prefix of a kind of key, such as "api03". */
const PLAIN_WORD = /^([a-z]{0,12}|[A-Z]{1,12})\d{0,2}$/;

/** Whether something with the form of a secret only shows where one would go, as `xoxb-your-bot-token` does. */
export function isPlaceholder(secret: string): boolean {
  // In an address only the password counts, since a real one may stand beside a placeholder for the host.
  const value = secret.match(URL_PASSWORD)?.[1] ?? secret;
  const words = value.split(/[-_.]/);
  const standsIn = (word: string): boolean => STAND_IN.test(word);
  return (
    VARIABLE.test(value) || (words.some(standsIn) && words.every((word) => standsIn(word) || PLAIN_WORD.test(word)))
  );
}
