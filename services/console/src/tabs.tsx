import type { ComponentChildren, VNode } from "preact";
import { linkTo } from "./address.ts";

interface Props {
  /** The title of each view that has a tab. */
  titles: Record<string, string>;
  current: string;
  /** What goes beside the tabs. */
  children?: ComponentChildren;
}

export function Tabs({ titles, current, children }: Props): VNode {
  return (
    <div class="tabs">
      <nav aria-label="Views">
        {Object.entries(titles).map(([view, title]) => (
          <a key={view} href={linkTo({ view })} aria-current={view === current && "page"}>
            {title}
          </a>
        ))}
      </nav>
      <div class="beside">{children}</div>
    </div>
  );
}
