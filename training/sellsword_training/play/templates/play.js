// Following a game. One loop asks for frames and shows them, so they never arrive out of order.

const LATEST = 1e9, WHILE_THINKING = 150, WHILE_IDLE = 1000;
const pace = byId("pace"), log = byId("log");
let frame = null, shown = "", refusal = "";
let seen = [];  // By seat, the last moment that its person is done with.
let isSkipping = false, isSpent = false, hurry = () => {};

async function follow() {
  while (true) {
    const hurried = new Promise((resolve) => (hurry = resolve));
    let pause = WHILE_IDLE;
    try {
      const next = await request("frame", { game, at: nextMoment(), seen });
      if (next.game !== game) return location.reload();
      if (next.stage === "watching") pause = next.moment === frame?.moment ? WHILE_THINKING : timeToRead(next);
      else isSkipping = false;
      complain(next.unsaved || refusal);
      show(next);
    } catch (error) {
      const isGone = !error.status || error.status === 403;
      complain(isGone ? `The server has stopped. ${nextStep}` : error.message);
      pause = 3 * WHILE_IDLE;
    }
    await Promise.race([hurried, sleep(pause)]);
  }
}

function nextMoment() {
  if (!frame) return null;
  if (frame.stage === "held" && seen[frame.viewer] < frame.moment) return frame.moment;
  return isSkipping || pace.value === "0" || frame.stage === "covered" ? LATEST : frame.moment + 1;
}

function timeToRead(next) {
  const letters = (next.log?.at(-1)?.[1].length ?? 0) + (next.highlights?.length ? 150 : 0);
  return isSkipping ? WHILE_THINKING : Math.max(WHILE_THINKING, pace.value * Math.min(3, 0.6 + letters / 100));
}

function show(next) {
  if (shown === (shown = JSON.stringify(next))) return;
  const last = frame;
  frame = next;
  isSpent = false;
  const isNew = last?.moment !== frame.moment || last.stage !== frame.stage;
  if (isNew && (last?.stage !== "watching" || frame.stage !== "watching")) settle();
  if (!last) seen = [...byId("players").children].map((_, seat) => (seat === frame.viewer ? Math.max(0, frame.moment - 1) : null));
  if (frame.scenes && frame.stage !== "held") seen[frame.viewer] = frame.moment;
  document.body.dataset.stage = frame.stage;
  document.body.dataset.moment = frame.moment;
  for (const button of document.querySelectorAll(".buttons [data-stage]")) {
    button.hidden = button.dataset.stage !== frame.stage;
  }
  [...byId("players").children].forEach((player, seat) => player.classList.toggle("acting", seat === frame.seat));
  setText("title", frame.title);
  setText("prompt", frame.prompt);
  setText("advice", frame.hint ? summary(frame.hint) : "");
  setText("news", frame.highlights?.length ? "" : frame.log?.at(-1)?.[1] ?? "");
  if (isNew) showHighlights(frame.highlights ?? []);
  if (last?.viewer !== frame.viewer || frame.log?.length < log.children.length) log.replaceChildren();
  for (const [seat, text] of frame.log?.slice(log.children.length) ?? []) {
    log.prepend(make("p", {}, make("b", { className: `badge seat-${seat}`, ariaHidden: true }, `${seat}`), text));
  }

  byId("cover").hidden = !!frame.scenes;
  const focused = document.activeElement.dataset.move;
  const play = (action) => sendOnce("move", { action });
  const { shapes, scenes, moves, hint: advice } = frame;
  const offTable = scenes ? showTable({ shapes, scene: scenes[0], moves, advice, play }) : clearTable() ?? [];
  byId("off-table").replaceChildren(...offTable.map((move) => moveButton("button", move, play, move.words)));
  if (isNew) reveal();
  if (document.body.matches(".keys") && (isNew || focused)) takeFocus(isNew ? null : focused);
}

function showHighlights(highlights) {
  const parts = ({ title, lines }) => [make("h3", {}, title), ...lines.map((line) => make("p", {}, line))];
  byId("highlights").replaceChildren(...highlights.flatMap(parts));
  const headline = frame.stage === "over" ? frame.title : highlights.at(-1)?.title;
  byId("ribbon").replaceChildren(make("span", {}, headline));
  byId("ribbon").hidden = !headline;
}

// The button that shows a hand never gets the focus by itself: an Enter too many must not press it.
function takeFocus(move) {
  if (frame.stage === "watching") return;
  const buttons = [...document.querySelectorAll("#moves button, #turn .main:not([hidden], #take-over)")];
  const button = buttons.find((button) => button.dataset.move === move) ?? buttons[0] ?? byId("title");
  button.focus({ preventScroll: true });
  if (button.dataset.move) button.scrollIntoView({ block: "nearest" });
}

function summary({ agent, probabilities, chance }) {
  const best = frame.moves.reduce((one, other) => (probabilities[other.name] > probabilities[one.name] ? other : one));
  const odds = chance === null ? "" : ` It puts the chance of winning at ${percent(chance)}.`;
  return `${agent} likes “${best.words}” best (${percent(probabilities[best.name])}).${odds}`;
}

// A narrow window shows only part of the table: what can be clicked, and if there is room, where the play is.
function reveal() {
  if (!onShow || getComputedStyle(byId("turn")).position !== "sticky") return;
  const room = innerHeight - byId("turn").offsetHeight - parseFloat(getComputedStyle(byId("turn")).bottom);
  const spans = [".legal, .focus", ".legal", ".focus"].flatMap((selector) => {
    const boxes = [...table.querySelectorAll(selector)].map((part) => part.getBoundingClientRect());
    const top = Math.min(...boxes.map((box) => box.top)), bottom = Math.max(...boxes.map((box) => box.bottom));
    return boxes.length ? [[top - 24, bottom + 24 - room]] : [];
  });
  const [above, below] = spans.find(([above, below]) => below <= above) ?? spans[1] ?? [-scrollY, 0];
  if (above < 0 || below > 0) scrollBy({ top: Math.min(above, below), behavior: "smooth" });
}

async function send(name, more = {}) {
  try {
    await request(name, { game, at: frame.moment, ...more });
    refusal = "";
  } catch (error) {
    refusal = error.status === 409 || !error.status ? "" : error.message;
    shown = "";  // Draw the frame again, so that it can be clicked again.
  }
  hurry();
}

// A frame takes one click. The server would refuse a second, as it names a moment that has passed.
function sendOnce(name, more) {
  if (!isSpent) send(name, more);
  isSpent = true;
}

byId("hint")?.addEventListener("click", () => {
  if (!frame.hint) setText("advice", "Thinking…");
  send("hint");
});
byId("skip").onclick = () => {
  isSkipping = true;
  hurry();
};
byId("go-on").onclick = () => {
  seen[frame.viewer] = frame.moment;
  hurry();
};
byId("take-over").onclick = () => sendOnce("take-over");
byId("ask-again").onclick = () => send("ask-again");
byId("again").onclick = () => begin("begin", { game });
addEventListener("keydown", (event) => ["Tab", "Enter"].includes(event.key) && document.body.classList.add("keys"));
addEventListener("click", (event) => event.detail && document.body.classList.remove("keys"), true);
narrow.addEventListener("change", reveal);
pace.onchange = () => hurry();
try {
  pace.value = localStorage.pace ?? pace.value;
  pace.addEventListener("change", () => (localStorage.pace = pace.value));
} catch {} // A browser that blocks site data throws, and then the pace isn't remembered.
follow();
