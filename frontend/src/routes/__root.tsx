import { createRootRoute, Outlet, useMatch } from "@tanstack/react-router";
import { token } from "@/api/token";
import { Login } from "@/features/auth/login";
import { Frame } from "@/features/frame/frame";
import { Toaster } from "@/ui/toast";

export const Route = createRootRoute({
  component: () => (
    <>
      <Screen />
      <Toaster />
    </>
  ),
});

function Screen() {
  const bearer = token.useValue();
  if (useMatch({ from: "/setup", shouldThrow: false })) return <Outlet />;
  if (!bearer) return <Login />;
  return (
    <Frame token={bearer}>
      <Outlet />
    </Frame>
  );
}
