// Steps through the recording in the page. Users' text only ever becomes text nodes.

/**
 * @typedef {object} Tree
 * @property {[label: string, id: number | null][]} tokens
 * @property {[number: number, reason: string] | null} step
 * @property {Tree[]} parts
 * @property {boolean} starts_piece
 * @property {boolean} ends_line
 *
 * @typedef {{rank: number, pair: string, result: string, count: number}} QueueRow
 * @typedef {{sentence: string | null, waiting: number, queue: QueueRow[], cancelled: QueueRow[]}} Frame
 *
 * @typedef {object} Drawn A tree's node, which is a token from step `made` until step `joined`.
 * @property {HTMLElement} element
 * @property {Tree["tokens"]} tokens
 * @property {number} made
 * @property {number} joined
 */

const TINTS = 6;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {{tokenizer: string, trees: Tree[], frames: Frame[]}} */
const { tokenizer, trees, frames } = JSON.parse(byId("recording").textContent ?? "");
const lastStep = frames.length - 1;
const slider = /** @type {HTMLInputElement} */ (byId("slider"));
/** @type {Drawn[]} In the order of the text. */
const nodes = [];
let position = 0;

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/** @param {Tree["tokens"]} tokens */
const idsOf = (tokens) => tokens.flatMap(([, id]) => id ?? []);

/**
 * @param {Tree} tree
 * @param {number} joined
 * @returns {HTMLElement}
 */
function drawTree({ tokens, step, parts }, joined) {
  const [made, reason] = step ?? [0, ""];
  const labels = tokens.length > 0 ? tokens.map(([label]) => label) : ["dropped"];
  const ids = idsOf(tokens).join(" ");
  const element = make(
    "div",
    "node",
    make("div", "reason", reason),
    make("div", "tokens", ...labels.map((label) => make("span", "token", label))),
    make("div", "id", `id ${ids || "none"}`),
  );
  element.addEventListener("click", () => show(made));
  nodes.push({ element, tokens, made, joined });

  const branches = parts.map((part) => drawTree(part, made));
  branches.forEach((branch) => branch.prepend(make("div", "fork")));
  return make("div", "tree", element, make("div", "parts", ...branches));
}

function drawForest() {
  trees.forEach((tree, index) => {
    const element = drawTree(tree, Infinity);
    element.classList.add(`tint-${index % TINTS}`);
    element.classList.toggle("starts-piece", tree.starts_piece);
    byId("forest").append(element, ...(tree.ends_line ? [make("div", "line-end")] : []));
  });
}

/** @param {Frame} frame */
function showQueue({ waiting, queue, cancelled }) {
  /** @type {(row: QueueRow, className: string) => HTMLElement} */
  const drawRow = ({ rank, pair, result, count }, className) => {
    const cells = [String(rank), pair, className === "cancelled" ? className : result, count > 1 ? `×${count}` : ""];
    return make("tr", className, ...cells.map((cell) => make("td", "", cell)));
  };
  byId("waiting").textContent = `${waiting} waiting`;
  byId("queue").replaceChildren(
    ...queue.map((row, index) => drawRow(row, index === 0 ? "next" : "")),
    ...cancelled.map((row) => drawRow(row, "cancelled")),
  );
}

/** Returns the tokens at this step. */
function showForest() {
  return nodes.flatMap(({ element, tokens, made, joined }) => {
    const isCurrent = made <= position && position < joined;
    element.classList.toggle("grown", made <= position);
    element.classList.toggle("current", isCurrent);
    element.classList.toggle("new", made === position && made > 0);
    element.classList.toggle("next", made === position + 1);
    return isCurrent ? tokens : [];
  });
}

/** @param {number} step */
function show(step) {
  position = Math.max(0, Math.min(step, lastStep));
  const frame = frames[position];
  const tokens = showForest();
  showQueue(frame);
  const start = lastStep > 0 ? "Press → to take the first step." : "There is nothing to merge.";
  const end = position === lastStep ? " These are the final tokens." : "";
  byId("sentence").textContent = (frame.sentence ?? start) + end;
  byId("position").textContent = `step ${position}/${lastStep}`;
  byId("token-count").textContent = `${tokens.length} ${tokens.length === 1 ? "token" : "tokens"}`;
  byId("ids").textContent = `[${idsOf(tokens).join(", ")}]`;
  byId("back").toggleAttribute("disabled", position === 0);
  byId("forward").toggleAttribute("disabled", position === lastStep);
  slider.valueAsNumber = position;
  document.querySelector(".node.new")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** An address that ends in `#step=3` opens there. */
function showLinkedStep() {
  show(Number(/^#step=(\d+)$/.exec(location.hash)?.[1] ?? 0));
}

document.title = `mergewalk: ${tokenizer}`;
byId("tokenizer").textContent = tokenizer;
slider.max = String(lastStep);
drawForest();
showLinkedStep();

addEventListener("hashchange", showLinkedStep);
slider.addEventListener("input", () => show(slider.valueAsNumber));
byId("back").addEventListener("click", () => show(position - 1));
byId("forward").addEventListener("click", () => show(position + 1));
addEventListener("keydown", (event) => {
  const step = { ArrowRight: position + 1, ArrowLeft: position - 1, Home: 0, End: lastStep }[event.key];
  if (step !== undefined && !event.altKey && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    show(step);
  }
});
