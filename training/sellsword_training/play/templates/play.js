// Following a game. One loop asks for frames and shows them, so they never arrive out of order.

const LATEST = 1e9, WHILE_THINKING = 150, WHILE_IDLE = 1000;
const pace = byId("pace"), log = byId("log");
let frame = null, shown = "", refusal = "";
let isSkipping = false, isSpent = false, usesKeys = false, hurry = () => {};

async function follow() {
  while (true) {
    const hurried = new Promise((resolve) => (hurry = resolve));
    let pause = WHILE_IDLE;
    try {
      const at = isSkipping || pace.value === "0" ? LATEST : frame && frame.moment + 1;
      const next = await request("frame", { game, at });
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

function timeToRead(next) {
  const letters = next.log?.at(-1)?.[1].length ?? 0;
  return isSkipping ? WHILE_THINKING : Math.max(WHILE_THINKING, pace.value * Math.min(3, 0.6 + letters / 100));
}

function show(next) {
  if (shown === (shown = JSON.stringify(next))) return;
  const last = frame;
  frame = next;
  isSpent = false;
  if (byId("skip").matches(":hover")) holdBack(byId("hint"));
  document.body.dataset.stage = frame.stage;
  document.body.dataset.moment = frame.moment;
  for (const button of document.querySelectorAll(".buttons [data-stage]")) {
    button.hidden = button.dataset.stage !== frame.stage;
  }
  [...byId("players").children].forEach((player, seat) => player.classList.toggle("acting", seat === frame.seat));
  setText("title", frame.title);
  setText("prompt", frame.prompt);
  setText("advice", frame.hint ? summary(frame.hint) : "");
  setText("news", frame.log?.at(-1)?.[1] ?? "");
  if (last?.viewer !== frame.viewer) log.replaceChildren();
  for (const [seat, text] of frame.log?.slice(log.children.length) ?? []) {
    log.prepend(make("p", {}, make("b", { className: `badge seat-${seat}`, ariaHidden: true }, `${seat}`), text));
  }

  byId("cover").hidden = !!frame.scenes;
  const play = (action) => sendOnce("move", { action });
  const { shapes, scenes, moves, hint: advice } = frame;
  const offTable = scenes ? showTable({ shapes, scene: scenes[0], moves, advice, play }) : clearTable() ?? [];
  byId("off-table").replaceChildren(...offTable.map((move) => moveButton("button", move, play, move.name)));
  if (usesKeys && frame.stage !== "watching") {
    document.querySelector("#moves button, #turn .main:not([hidden])")?.focus({ preventScroll: true });
  }
  reveal();
}

// The hint's button takes the place of the one that skips, and a click meant for that must not ask for a hint.
function holdBack(button) {
  if (!button) return;
  button.disabled = true;
  setTimeout(() => (button.disabled = false), 600);
}

function summary({ agent, probabilities, chance }) {
  const [move, share] = Object.entries(probabilities).reduce((one, other) => (other[1] > one[1] ? other : one));
  const odds = chance === null ? "" : ` It puts the chance of winning at ${percent(chance)}.`;
  return `${agent} likes “${move}” best (${percent(share)}).${odds}`;
}

// A narrow window shows only part of the table.
function reveal() {
  if (getComputedStyle(byId("turn")).position !== "sticky") return;
  const boxes = [...table.querySelectorAll(".legal")].map((spot) => spot.getBoundingClientRect());
  const above = Math.min(...boxes.map((box) => box.top)) - 24;
  const below = Math.max(...boxes.map((box) => box.bottom)) + 24 - (innerHeight - byId("turn").offsetHeight);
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
byId("take-over").onclick = () => sendOnce("take-over");
byId("ask-again").onclick = () => send("ask-again");
byId("again").onclick = () => begin("begin", { game });
addEventListener("keydown", (event) => (usesKeys ||= event.key === "Tab" || event.key === "Enter"));
addEventListener("pointerdown", () => (usesKeys = false));
narrow.addEventListener("change", reveal);
pace.onchange = () => hurry();
try {
  pace.value = localStorage.pace ?? pace.value;
  pace.addEventListener("change", () => (localStorage.pace = pace.value));
} catch {} // A browser that blocks site data throws, and then the pace isn't remembered.
follow();
