import type { ReactNode } from "react";
import type { Bypass } from "../api/types";
import { Fact } from "../components/Fact";

export function BypassFacts({ bypass }: { bypass: Bypass }): ReactNode {
  return (
    <dl className="card facts">
      <Fact name="Bypass granted by">{bypass.by.join(", ") || "The rule alone"}</Fact>
      <Fact name="Rule">{bypass.rule}</Fact>
      <Fact name="Why">{bypass.reason}</Fact>
    </dl>
  );
}
