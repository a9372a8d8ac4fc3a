export function Logo() {
  return (
    <span className="flex items-center gap-2 font-semibold text-[15px] tracking-tight">
      <img src="/icon.svg" alt="" className="size-6" />
      TaskFlow
    </span>
  );
}
