// The form that starts a game.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function readForm() {
  const seats = all(".seat:not([hidden])");
  const options = {};
  for (const input of all("[data-option]")) {
    options[input.dataset.option] = input.type === "checkbox" ? input.checked : input.value.trim();
  }
  for (const select of seats.flatMap((seat) => all("[data-by-seat]", seat))) {
    (options[select.dataset.bySeat] ??= []).push(select.value);
  }
  const [hints, seed] = ["hints", "seed"].map((id) => byId(id).value.trim() || null);
  return { seats: seats.map((seat) => seat.querySelector("select").value), options, hints, seed };
}

// Nothing that is set may be out of sight, so the fold names what it hides.
function changedOptions() {
  return all("#more [data-default]").flatMap((input) => {
    const value = input.type === "checkbox" ? (input.checked ? "yes" : "no") : input.value.trim();
    const name = input.labels[0].firstElementChild.textContent.toLowerCase();
    return value === input.dataset.default ? [] : [`${name} ${value}`];
  });
}

function update() {
  all(".seat").forEach((row, seat) => (row.hidden = seat >= byId("seats").value));
  for (const line of all("select + small")) {
    line.textContent = line.previousElementSibling.selectedOptions[0].dataset.line ?? "";
  }
  setText("changed", changedOptions().map((change, place) => `${place ? "," : ":"} ${change}`).join(""));
}

// The guide follows the options. While they are wrong it stays as it is.
let latestGuide = null;
async function updateGuide() {
  const asked = (latestGuide = request("guide", { form: readForm() }));
  const { markup } = await asked.catch(() => ({}));
  if (markup && asked === latestGuide) byId("how").innerHTML = markup;
}

function refuse(problem) {
  setText("refusal", problem);
  byId("more").open ||= changedOptions().length > 0;
}

byId("form").oninput = update;
byId("form").onchange = updateGuide;
byId("form").addEventListener("invalid", () => (byId("more").open = true), true);
byId("form").onsubmit = (event) => {
  event.preventDefault();
  begin("begin", { game, form: readForm() }, refuse);
};
update();
updateGuide();
byId("more").open = changedOptions().length > 0;
