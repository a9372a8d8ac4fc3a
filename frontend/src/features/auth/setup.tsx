import { useLocation, useNavigate } from "@tanstack/react-router";
import { useEffect } from "react";
import { api } from "@/api/client";
import { useApi } from "@/api/queries";
import { token } from "@/api/token";
import { TextField } from "@/ui/fields";
import { Form } from "@/ui/form";
import type { FormValues } from "@/ui/form-values";
import { hrefs } from "@/ui/links";
import { AuthCard } from "./auth-card";
import { NewPasswordFields, newPassword } from "./new-password";

export function Setup() {
  // In the fragment, the token reaches no server's or proxy's log.
  const linked = useLocation().hash;
  const navigate = useNavigate();
  const isDone = useApi("/auth/setup").data?.pending === false;
  useEffect(() => {
    if (isDone) void navigate({ to: hrefs.overview, replace: true });
  }, [isDone, navigate]);

  async function register(values: FormValues) {
    const setupToken = values.text("setupToken") ?? linked;
    const body = { email: values.raw("email"), password: newPassword(values), setupToken };
    token.set((await api.post("/auth/register", { body })).token);
    await navigate({ to: hrefs.overview, replace: true });
  }

  return (
    <AuthCard title="Create the first admin">
      <Form submit="Create admin" onSubmit={register}>
        {!linked && (
          <TextField
            name="setupToken"
            label="Setup token"
            hint="The server prints it when it starts."
            mono
            required
          />
        )}
        <TextField name="email" label="Email" inputMode="email" autoComplete="username" required />
        <NewPasswordFields label="Password" />
      </Form>
    </AuthCard>
  );
}
