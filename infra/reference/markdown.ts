export const code = (text: unknown): string => `\`${text}\``;

export const link = (text: string, heading: string): string =>
  `[${text}](#${heading.toLowerCase().replaceAll(".", "").replaceAll(" ", "-")})`;

export const number = (value: number): string => value.toLocaleString("en");

export const either = (choices: string[]): string =>
  new Intl.ListFormat("en-GB", { type: "disjunction" }).format(choices);

/** Those that are empty are left out. */
export const paragraphs = (...texts: (string | undefined)[]): string => texts.filter(Boolean).join("\n\n");

export function table(head: string[], rows: unknown[][]): string {
  const line = (cells: unknown[]): string => `| ${cells.join(" | ")} |`;
  return [line(head), `|${"---|".repeat(head.length)}`, ...rows.map(line)].join("\n");
}
