import { Link } from "@tanstack/react-router";
import { api } from "@/api/client";
import { useApi } from "@/api/queries";
import { token } from "@/api/token";
import { TextField } from "@/ui/fields";
import { Form } from "@/ui/form";
import type { FormValues } from "@/ui/form-values";
import { Notice } from "@/ui/states";
import { AuthCard } from "./auth-card";

async function logIn(values: FormValues) {
  const body = { email: values.raw("email"), password: values.raw("password") };
  token.set((await api.post("/auth/login", { body })).token);
}

/** Shown in place of whichever page was asked for, so that its address survives the login. */
export function Login() {
  const isPending = useApi("/auth/setup").data?.pending;
  return (
    <AuthCard title="Log in">
      {isPending && (
        <Notice>
          There is no admin yet.{" "}
          <Link to="/setup" className="font-medium underline">
            Create the first admin
          </Link>
          .
        </Notice>
      )}
      <Form submit="Log in" onSubmit={logIn}>
        <TextField
          name="email"
          label="Email"
          inputMode="email"
          autoComplete="username"
          required
          autoFocus
        />
        <TextField
          name="password"
          label="Password"
          type="password"
          autoComplete="current-password"
          required
        />
      </Form>
    </AuthCard>
  );
}
