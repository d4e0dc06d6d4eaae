/** What the script of operator/store/limit-counts.ts does, with a slot for each millisecond. */
export function memoryCounts(store, clock) {
  const [uses, receipts] = [[], new Set()];
  return {
    async count(_namespace, id, dryRun, charges) {
      if (store.failure) throw new Error(store.failure);
      const now = clock.now().getTime();
      if (receipts.has(id)) return { counted: true, standings: charges.map(() => ({ fits: true, slot: now })) };
      const looks = charges.map((charge) => {
        const { counter, periodMs, amount, max, credit } = charge;
        const key = JSON.stringify(counter);
        const live = uses.filter((use) => use.key === key && use.slot + periodMs > now);
        const source = live.find((use) => use.slot === credit?.slot && use.amount >= credit.amount);
        const moved = source ? credit.amount : 0;
        let excess = live.reduce((sum, use) => sum + use.amount, amount - moved - max);
        const fits = excess <= 0 || amount === 0;
        const last = live.find((use) => {
          excess -= use.amount;
          return !fits && excess <= 0;
        });
        return { ...charge, key, source, moved, fits, freesInMs: last && last.slot + periodMs - now };
      });
      const counted = !dryRun && looks.every(({ fits, mustFit }) => fits || !mustFit);
      for (const { key, amount, source, moved } of counted ? looks : []) {
        if (source) source.amount -= moved;
        uses.push({ key, amount, slot: now });
        receipts.add(id);
      }
      return { counted, standings: looks.map(({ fits, freesInMs }) => ({ fits, freesInMs, slot: now })) };
    },
  };
}
