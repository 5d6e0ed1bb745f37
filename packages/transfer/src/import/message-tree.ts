/** The path from a tree's root to a leaf: the marked one, or else the newest. It survives a cycle and a missing parent. */
export function branchOf<Node>(
  nodes: Node[],
  parentOf: (node: Node) => Node | undefined,
  timeOf: (node: Node) => string | undefined,
  marked?: Node,
): Node[] {
  const parents = new Set(nodes.map(parentOf));
  const leaves = nodes.filter((node) => !parents.has(node));
  const time = (node: Node): number => Date.parse(timeOf(node) ?? "") || 0;
  const leaf = marked ?? (leaves.length > 0 ? leaves : nodes).toSorted((a, b) => time(a) - time(b)).at(-1);

  const path = new Set<Node>();
  for (let node = leaf; node && !path.has(node); node = parentOf(node)) path.add(node);
  return [...path].reverse();
}
