import { useMutation } from "@tanstack/react-query";
import { refreshAll } from "@/api/queries";
import { toast } from "./toast";

/** A change with no form: it toasts the outcome and refreshes the page. Call `.mutate(input)`. */
export function useAction<Result, Input = void>(
  action: (input: Input) => Promise<Result>,
  success?: string | ((result: Result, input: Input) => string),
) {
  return useMutation({
    mutationFn: action,
    onSuccess: (result, input) => {
      if (success) toast.success(typeof success === "string" ? success : success(result, input));
    },
    onError: (error) => toast.error(error.message),
    onSettled: () => void refreshAll(),
  });
}
