import { readFileSync } from "node:fs";
import ts from "typescript";

export interface Member {
  name: string;
  /** Its doc comment on one line, without examples. */
  comment: string;
  /** A method's, each with `?` if it is optional. */
  parameters: string[];
}

/** The members of a class, an interface or an object that have a doc comment. */
export function documentedIn(path: string, owner: string): Member[] {
  const text = readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
  const members: Member[] = [];
  function visit(node: ts.Node, isWanted: boolean): void {
    const name = (node as ts.NamedDeclaration).name?.getText() ?? "";
    const [doc] = ts.getJSDocCommentsAndTags(node);
    const isMember = ts.isTypeElement(node) || ts.isClassElement(node) || ts.isPropertyAssignment(node);
    if (isWanted && !doc && ts.isInterfaceDeclaration(node.parent) && ts.isPropertySignature(node)) {
      throw new Error(`${path}: give ${name} a doc comment.`);
    }
    if (isWanted && isMember && name && doc) {
      const parameters = ts.isMethodDeclaration(node) ? node.parameters : [];
      members.push({
        name,
        comment: String(doc.comment).replace(/\s+/g, " "),
        parameters: parameters.map((it) => it.name.getText() + (it.questionToken || it.initializer ? "?" : "")),
      });
    }
    node.forEachChild((child) => visit(child, isWanted || name === owner));
  }
  visit(ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true), false);
  if (members.length === 0) throw new Error(`${path} documents nothing of ${owner}.`);
  return members;
}
