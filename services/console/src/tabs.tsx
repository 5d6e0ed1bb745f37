import type { ComponentChildren, VNode } from "preact";
import { linkTo } from "./address.ts";

/** A page's views by their names in the address, each with the title of its tab if it has one. */
export type Views<Given> = Record<string, { tab?: string; View(given: Given): VNode }>;

interface Props {
  views: Views<never>;
  current: string;
  /** What goes beside the tabs. */
  children?: ComponentChildren;
}

export function Tabs({ views, current, children }: Props): VNode {
  const tabs = Object.entries(views).filter(([, { tab }]) => tab);
  return (
    <div class="tabs">
      <nav aria-label="Views">
        {tabs.map(([view, { tab }]) => (
          <a key={view} href={linkTo({ view })} aria-current={view === current && "page"}>
            {tab}
          </a>
        ))}
      </nav>
      <div class="beside">{children}</div>
    </div>
  );
}
