/** The path from a tree's root to a leaf. It survives a cycle and a missing parent. */
export function pathTo<Node>(leaf: Node | undefined, parentOf: (node: Node) => Node | undefined): Node[] {
  const path = new Set<Node>();
  for (let node = leaf; node && !path.has(node); node = parentOf(node)) path.add(node);
  return [...path].reverse();
}

export function newestLeaf<Node>(
  nodes: Node[],
  parentOf: (node: Node) => Node | undefined,
  timeOf: (node: Node) => string | undefined,
): Node | undefined {
  const parents = new Set(nodes.map(parentOf));
  const leaves = nodes.filter((node) => !parents.has(node));
  const time = (node: Node): number => Date.parse(timeOf(node) ?? "") || 0;
  return (leaves.length > 0 ? leaves : nodes).sort((a, b) => time(a) - time(b)).at(-1);
}
