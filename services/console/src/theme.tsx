import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

const THEME = "annalist-theme";

export function ThemePicker(): VNode {
  const [theme, setTheme] = useState(localStorage.getItem(THEME) ?? "light dark");
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme;
    localStorage.setItem(THEME, theme);
  }, [theme]);
  return (
    <select class="quiet" aria-label="Theme" value={theme} onChange={(event) => setTheme(event.currentTarget.value)}>
      <option value="light dark">System</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
