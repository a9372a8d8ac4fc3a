import { createStore } from "@/lib/store";

const KEY = "taskflow.token";

/** The bearer token, shared by the browser's tabs. Without one, the login form is shown. */
export const token = createStore(localStorage.getItem(KEY));

token.subscribe(() => {
  const value = token.get();
  if (value) localStorage.setItem(KEY, value);
  else localStorage.removeItem(KEY);
});

addEventListener("storage", () => token.set(localStorage.getItem(KEY)));
