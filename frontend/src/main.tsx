import { QueryClientProvider } from "@tanstack/react-query";
import { createRouter, RouterProvider } from "@tanstack/react-router";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { queryClient } from "./api/queries";
import { parseSearch, stringifySearch } from "./lib/search";
import { routeTree } from "./routeTree.gen";
import { ErrorState, Loading, NotFound } from "./ui/states";
import "./styles.css";

const router = createRouter({
  routeTree,
  parseSearch,
  stringifySearch,
  defaultPreload: "intent",
  defaultPendingComponent: () => <Loading />,
  defaultNotFoundComponent: NotFound,
  // After an upgrade the old page's scripts are gone, and only a reload helps.
  defaultErrorComponent: ({ error }) => (
    <ErrorState error={error} retry={() => location.reload()} />
  ),
});

declare module "@tanstack/react-router" {
  interface Register {
    router: typeof router;
  }
}

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <RouterProvider router={router} />
    </QueryClientProvider>
  </StrictMode>,
);
