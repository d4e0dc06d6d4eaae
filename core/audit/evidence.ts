/** How many decisions of one kind it takes to suggest a change, and how many targets a suggested rule may name. */
export const EVIDENCE = { approvals: 5, denials: 3, flags: 2, maxTargets: 20 };
