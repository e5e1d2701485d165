// Stepping through a finished game. A file holds all its steps, and a server gives them one at a time.

const slider = byId("slider"), eyes = byId("eyes"), lastStep = Number(slider.max);
const whole = packed && (await unpack(packed));
let isFetching = false;

function unpack(text) {
  const bytes = new Blob([Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0))]);
  return new Response(bytes.stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function show() {
  const number = slider.valueAsNumber;
  if (whole) return showStep(whole, number);
  if (isFetching) return;  // A dragged slider asks for only the steps that there is time for.
  isFetching = true;
  const part = await request("step", { game, at: number }).catch((error) => complain(error.message));
  isFetching = false;
  if (part) showStep(part, number);
  if (number !== slider.valueAsNumber) show();
}

function showStep({ shapes, scenes, steps }, number) {
  const step = steps[number], { seat, played, advice } = step;
  const isFixed = !["acting", "all"].includes(eyes.value);
  const viewer = isFixed ? Number(eyes.value) : seat ?? 0;
  const isHidden = isFixed && viewer !== seat && !cooperative;
  const scene = scenes[step.scenes[eyes.value === "all" ? "all" : viewer]];
  const cost = isHidden ? null : document.querySelector(`#costs [data-step="${number}"]`);
  showTable({ shapes, scene, moves: isHidden ? [] : step.moves, advice, played, best: cost?.dataset });

  // Only the seat that moved knows its secrets.
  const teller = eyes.value === "all" ? step.mover ?? 0 : viewer;
  setText("news", step.news[teller].join("\n") || "Nothing, as the record starts here.");
  setText("count", `${number} / ${lastStep}`);
  const player = step.player ? ` (${step.player === "human" ? person : step.player})` : "";
  setText("decider", seat === null ? "The game is over" : `Seat ${seat}${player} decides`);
  const value = advice?.value == null ? "It has no value estimate." : `Value: ${advice.value.toFixed(2)}`;
  setText("about",
    seat === null ? ""
    : isHidden ? "Its moves would show its hand. Look through its eyes to see them."
    : advice ? `Probabilities of ${advice.agent}. ${value}`
    : "This agent was not loaded, so there are no probabilities.");
  [...byId("players").children].forEach((player, place) => player.classList.toggle("acting", place === seat));
  if (token) byId("retry").hidden = seat === null;

  byId("findings")?.style.setProperty("--now", percent(number / lastStep, 2));
  setText("cost", cost?.textContent ?? "");
  for (const jump of document.querySelectorAll(".jump")) jump.ariaCurrent = jump.dataset.step === `${number}`;
}

function goTo(number) {
  slider.value = number;
  show();
}

async function awaitFindings() {
  let answer;
  while (!(answer = await request("findings", { game })).markup) {
    setText("progress", answer.progress);
    await sleep(400);
  }
  byId("findings").innerHTML = answer.markup;
  const costliest = slider.valueAsNumber === lastStep && document.querySelector("#points .jump");
  goTo(costliest ? costliest.dataset.step : slider.value);
}

slider.oninput = eyes.onchange = show;
byId("back").onclick = () => goTo(slider.valueAsNumber - 1);
byId("next").onclick = () => goTo(slider.valueAsNumber + 1);
byId("findings")?.addEventListener("click", (event) => {
  const jump = event.target.closest(".jump"), curve = event.target.closest("#curve")?.getBoundingClientRect();
  if (jump && !["acting", "all", jump.dataset.seat].includes(eyes.value)) eyes.value = jump.dataset.seat;
  if (jump) goTo(jump.dataset.step);
  else if (curve) goTo(Math.round((lastStep * (event.clientX - curve.left)) / curve.width));
});
addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1, Home: -lastStep, End: lastStep }[event.key];
  if (by && !event.altKey && !event.ctrlKey && !event.metaKey && !byId("guide").open) {
    event.preventDefault();
    goTo(slider.valueAsNumber + by);
  }
});
show();
if (token) {
  settle();
  byId("retry").onclick = () => begin("retry", { game, live, at: slider.valueAsNumber });
  byId("again")?.addEventListener("click", () => begin("begin", { game }));
  awaitFindings().catch((error) => complain(error.message));
}
