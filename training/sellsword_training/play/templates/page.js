// What every page uses.

const byId = (id) => document.getElementById(id);
const address = (path) => `/${path}?token=${token}`;
const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

// A string among the children becomes text, and never markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

// A screen reader reads a live region again whenever it is written to.
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function complain(problem, link) {
  setText("problem", problem);
  if (link) byId("problem").append(" ", link);
  byId("problem").hidden = !problem;
}

// An error has the server's words and its status, or no status if the server is gone.
async function request(name, question) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(address(name), { method: "POST", headers, body: JSON.stringify(question) })
    .catch(() => Promise.reject(new Error("The server has stopped.")));
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response.json();
}

// Begin a game, and go to its table. If that is refused, `refused` is told why.
async function begin(name, question, refused = complain) {
  settle();
  try {
    await request(name, question);
    location.assign(address(""));
  } catch (error) {
    refused(error.message);
    if (error.status === 409) complain(error.message, make("a", { href: address("") }, "Go to that game."));
  }
}

// The second half of a double tap, click or key press would land on whatever has just appeared.
// So whatever acts once waits a moment, each time that the page changes.
const SETTLING = 500;
let settling = null;

function settle() {
  document.body.classList.add("settling");
  clearTimeout(settling);
  settling = setTimeout(() => document.body.classList.remove("settling"), SETTLING);
}

addEventListener("click", (event) => {
  const isDouble = event.detail > 1 && event.pointerType !== "touch";  // A person may have set that to be slower.
  if (event.target.closest(".once") && (isDouble || document.body.matches(".settling"))) {
    event.stopPropagation();
    event.preventDefault();
  }
}, true);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());

byId("learn")?.addEventListener("click", () => byId("guide").showModal());
