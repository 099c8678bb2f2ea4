import { useState } from "react";
import type { ChosenPeople, PeopleFilter } from "@/api";

export interface Selection {
  count: number;
  isAll: boolean;
  people: ChosenPeople;
  has: (email: string) => boolean;
  set: (emails: string[], chosen: boolean) => void;
  setAll: (chosen: boolean) => void;
}

/** "All" means everyone who matches, also on pages that are not loaded. Another filter starts afresh. */
export function useSelection(filter: PeopleFilter, total: number): Selection {
  const [state, setState] = useState({ filter, all: false, toggled: new Set<string>() });
  const { all, toggled } = state.filter === filter ? state : { all: false, toggled: new Set<string>() };
  return {
    count: all ? Math.max(0, total - toggled.size) : toggled.size,
    isAll: all && toggled.size === 0,
    people: all ? { kind: "matching", filter, except: [...toggled] } : { kind: "these", emails: [...toggled] },
    has: (email) => toggled.has(email) !== all,
    set: (emails, chosen) => {
      const next = new Set(toggled);
      for (const email of emails) {
        if (chosen === all) next.delete(email);
        else next.add(email);
      }
      setState({ filter, all, toggled: next });
    },
    setAll: (chosen) => setState({ filter, all: chosen, toggled: new Set() }),
  };
}
