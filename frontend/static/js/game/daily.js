/** The daily puzzle: one frame and one attempt. The server then shows the result on this page's address. */

import { post } from "../api.js";
import { find, pageData } from "../dom.js";
import { QUESTION, truthOf } from "./answers.js";
import { Session } from "./session.js";
import { Table } from "./table.js";
import { goOver } from "./teaching.js";

const puzzle = pageData("puzzle");
const address = `/api/v1/puzzles/${puzzle.id}/`;
const MARKS = `ringhunt:${document.body.dataset.player ?? ""}:puzzle:${QUESTION}`;
const session = new Session("practice", new Table(find(".game")), QUESTION);
const { table, courier } = session;

try {
  const { pictures } = await courier.load(puzzle);
  const kept = JSON.parse(localStorage.getItem(MARKS) ?? "null");
  const answers = await table.play(pictures, {
    marks: kept?.id === puzzle.id ? kept : null,
    onChange: (marks) => localStorage.setItem(MARKS, JSON.stringify({ ...marks, id: puzzle.id })),
  });
  const { result } = await courier.ask(() => post(`${address}answer/`, { answers }));
  localStorage.removeItem(MARKS);
  table.restore(result); // Another tab may have made the attempt first.
  await goOver(table, address, result.answers, result.labels.map(truthOf));
  location.reload();
} catch (error) {
  session.stop(error);
}
