// The table and its moves. Python has drawn the shapes, and has said what each spot is and can do.

const TIP_DELAY = 250;
const table = byId("table"), tip = byId("tip"), narrow = matchMedia("(max-width: 720px)");
let onShow = null, drawn = new Set(), isTouch = false;
let explained = null, tapped = null, tipTimer = null;

// `play` is given only while a click may make a move.
function showTable({ shapes, scene: [text, pictures], moves = [], advice = null, played = null, best = null, play = null }) {
  onShow = arguments[0];
  const beingRead = isTouch ? null : explained;
  hideTip();
  if (pictures.length) {
    const [width, height, places, focus] = pictures.at(narrow.matches ? -1 : 0);
    const markup = places.map((place) => shapes[place]);
    table.setAttribute("viewBox", `0 0 ${width} ${height}`);
    table.style.setProperty("--aspect", width / height);
    table.innerHTML = markup.join("");
    markup.forEach((shape, place) => table.children[place].classList.toggle("new", !!token && !drawn.has(shape)));
    drawn = new Set(markup);
    if (focus) table.insertAdjacentHTML("beforeend", `<path class="focus" fill="none" d="M0 ${focus[1]}v${focus[3]}h1"/>`);
  }
  byId(pictures.length ? "text" : "table").textContent = text;

  const share = (move) => advice?.probabilities[move.name] ?? 0;
  const onSpots = new Set();
  for (const spot of table.querySelectorAll(".spot")) {
    const facts = JSON.parse(spot.dataset.spot);
    const [name, caption] = facts.actions.find(([name]) => moves.some((move) => move.name === name)) ?? [];
    const move = moves.find((move) => move.name === name);
    const explain = explains(spot, facts, move, play);
    if (spot.dataset.spot === beingRead) spot.onpointerenter = explain;
    if (!move) continue;
    onSpots.add(move);
    spot.dataset.move = name;
    spot.classList.add("once");
    spot.classList.toggle("legal", !!play);
    const verdict = name === played ? "played" : name === best?.move && best.verdict;
    if (verdict) spot.classList.add(name === played ? "played" : "better");
    const words = [play && caption, share(move) >= 0.005 && percent(share(move))];
    label(spot, facts.caption_at, verdict ? [verdict] : words);
  }
  const rows = moves.toSorted((one, other) => share(other) - share(one));
  byId("moves").replaceChildren(...rows.map((move) => moveRow(move, advice && share(move), played, play)));
  return moves.filter((move) => !onSpots.has(move));
}

function clearTable() {
  onShow = null;
  hideTip();
  for (const part of [table, byId("text"), byId("moves")]) part?.replaceChildren();
}

// It lies on top of the whole picture. An unseen copy makes it a part of the spot for the pointer.
function label(spot, [x, y], words) {
  const caption = words.filter(Boolean).join(" ");
  if (!caption) return;
  const kind = spot.matches(".played") ? "label played" : "label";
  table.insertAdjacentHTML("beforeend", `<g class="${kind}" transform="translate(${x} ${y})"><rect/><text/></g>`);
  const group = table.lastChild, [pill, text] = group.children;
  text.textContent = caption;
  const width = text.getComputedTextLength() + 12;
  for (const [name, value] of Object.entries({ x: -width / 2, y: -9, width, height: 18, rx: 9 })) {
    pill.setAttribute(name, value);
  }
  spot.append(group.cloneNode(true));
}

function moveRow(move, share, played, play) {
  const name = make("span", {}, move.words, move.name === played && " (played)");
  name.append(move.note && make("small", {}, ` ${move.note}`));
  const row = moveButton(play ? "button" : "div", move, play, name, share !== null && make("b", {}, percent(share, 1)));
  row.classList.toggle("played", move.name === played);
  row.style.setProperty("--share", percent(share ?? 0, 1));
  return make("li", {}, row);
}

// It lights up the spot that stands for the same move.
function moveButton(tag, move, play, ...children) {
  const button = make(tag, { className: "once", onclick: () => play?.(move.name) }, ...children);
  button.dataset.move = move.name;
  const light = (isOn) => () => {
    for (const spot of table.querySelectorAll(".spot")) {
      spot.classList.toggle("lit", isOn && spot.dataset.move === move.name);
    }
    if (isOn && move.topics.length && button.matches(":hover, :focus-visible")) showTip(button, "", "", move.topics);
    else hideTip();
  };
  button.onpointerenter = button.onfocus = light(true);
  button.onpointerleave = button.onblur = light(false);
  return button;
}

// A pointer that comes to rest gets the tip. A finger can't hover, so its first tap explains, and its second plays.
function explains(spot, { name, note, topics }, move, play) {
  const offer = () => `${isTouch ? "Tap again" : "Click"}: ${move.words}${move.note && ` · ${move.note}`}`;
  const explain = () => {
    showTip(spot, name, note, topics, move && play && offer());
    explained = spot.dataset.spot;
  };
  spot.onpointermove = () => {
    if (isTouch || explained === spot.dataset.spot) return;
    hideTip();
    tipTimer = setTimeout(explain, TIP_DELAY);
  };
  spot.onpointerleave = () => isTouch || hideTip();
  spot.onclick = () => {
    if (!move || !play || (isTouch && tapped !== spot)) {
      explain();
      tapped = spot;
      return;
    }
    hideTip();
    play(move.name);
  };
  return explain;
}

function showTip(target, name, note, topics, offer) {
  const entries = topics.filter((topic) => Object.hasOwn(glossary, topic)).map((topic) => {
    const heading = !name.toLowerCase().startsWith(topic) && make("b", { className: "topic" }, `${topic}: `);
    return make("p", {}, heading, glossary[topic].replaceAll("`", ""));
  });
  const parts = [name && make("h3", {}, name), note && make("p", {}, note), ...entries];
  tip.replaceChildren(...[...parts, offer && make("p", { className: "offer" }, offer)].filter(Boolean));
  tip.hidden = false;
  const box = target.getBoundingClientRect(), { offsetWidth: width, offsetHeight: height } = tip;
  const isBeside = !table.contains(target) && box.left > width + 16;
  const left = isBeside ? box.left - width - 8 : box.left + (box.width - width) / 2;
  const top = isBeside ? box.top : box.top > height + 14 ? box.top - height - 8 : box.bottom + 12;
  tip.style.left = `${scrollX + Math.max(6, Math.min(left, document.body.clientWidth - width - 6))}px`;
  tip.style.top = `${scrollY + Math.min(top, innerHeight - height - 6)}px`;
}

function hideTip() {
  tip.hidden = true;
  explained = tapped = null;
  clearTimeout(tipTimer);
}

const header = document.querySelector("header");  // Long names make it higher.
new ResizeObserver(() => document.body.style.setProperty("--header", `${header.offsetHeight}px`)).observe(header);
narrow.onchange = () => onShow && showTable(onShow);
addEventListener("pointerover", (event) => (isTouch = event.pointerType === "touch"), true);
addEventListener("pointerdown", (event) => event.target.closest(".spot") || hideTip());
addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
