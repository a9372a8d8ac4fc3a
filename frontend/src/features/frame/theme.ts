import { createStore } from "@/lib/store";

const root = document.documentElement;

/** `public/theme.js` has read the stored choice. */
export const theme = createStore(root.dataset.theme ?? "system");

theme.subscribe(() => {
  root.dataset.theme = theme.get();
  localStorage.setItem("taskflow.theme", theme.get());
});
