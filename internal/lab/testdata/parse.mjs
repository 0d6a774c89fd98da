// Reads one JSON string a line, and answers each with another: why it does not parse, or "". Nothing is run.
import { createInterface } from "node:readline";
import { Script, SourceTextModule } from "node:vm";

// A script element may hold a classic script, a module or JSON.
const parsers = [(source) => new Script(source), (source) => new SourceTextModule(source), JSON.parse];

function problem(source) {
  const errors = [];
  for (const parse of parsers) {
    try {
      parse(source);
      return "";
    } catch (error) {
      errors.push(error);
    }
  }
  return String(errors[0]);
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(problem(JSON.parse(line))));
}
