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

function complain(problem) {
  setText("problem", problem);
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

// Begin a game, and go to its table. If another tab was first, that is where its game is.
async function begin(name, question) {
  try {
    await request(name, question);
  } catch (error) {
    if (error.status !== 409) return complain(error.message);
  }
  location.assign(address(""));
}

// What lies under the pointer after one move is another move, so only a single click or key press counts.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.pointerType !== "touch" && event.target.closest(".once")) {
    event.stopPropagation();
    event.preventDefault();
  }
}, true);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());

byId("learn")?.addEventListener("click", () => byId("guide").showModal());
