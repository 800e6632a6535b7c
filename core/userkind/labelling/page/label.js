// Accounts' words only ever become text nodes.
const KEYS = "1234567890abcdefghijklmnopqrtv"; // s skips, and u undoes
const COUNTS = { follower_count: "followers", following_count: "following", post_count: "posts" };
const at = (id) => document.getElementById(id);
let actions = new Map();
let isBusy = false;

function element(tag, ...content) {
  const made = document.createElement(tag);
  made.append(...content);
  made.dir = "auto";
  return made;
}

async function ask(path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, body && { method: "POST", headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// A key that is pressed while the next account is on its way would answer for one not yet seen.
async function step(path, body) {
  if (isBusy) return;
  isBusy = true;
  try {
    show(await ask(path, body));
    at("problem").textContent = "";
    ask("standing").then(showStanding, () => {});
  } catch (error) {
    const stopped = "Not saved: userkind has stopped. Start it again, and go on here.";
    at("problem").textContent = error instanceof TypeError ? stopped : error.message;
    await ask("question").then(show, () => {});
  }
  isBusy = false;
}

function showStanding(lines) {
  at("standing").replaceChildren(...lines.map((line) => element("li", line)));
}

function show({ labeller, account, profile, posts, target, classes = [], ...question }) {
  const answer = (label) => () => step("answer", { account, target, label });
  actions = new Map(classes.map((label, place) => [KEYS[place], [label, answer(label)]]));
  if (account) actions.set("s", ["skip", answer("unsure")]);
  actions.set("u", ["undo", () => step("undo", {})]);
  at("choices").replaceChildren(...[...actions].map(([key, [label, action]], place) => {
    const button = element("button", element("kbd", key), label);
    button.classList.toggle("suggested", place === classes.indexOf(question.suggestion));
    button.onclick = action;
    return button;
  }));
  at("labeller").textContent = `Labelling as ${labeller}`;
  at("target").textContent = account ? `Which ${target}?` : "There is nothing more to ask.";
  at("asked").textContent = !account ? "" : question.suggestion
    ? `The model is in doubt here. It suggests ${question.suggestion}.`
    : "Drawn at random, to measure the model.";
  at("account").hidden = !account;
  if (!account) return;

  at("name").textContent = profile.name;
  at("handle").textContent = profile.handle ? `@${profile.handle}` : profile.id;
  at("description").textContent = profile.description;
  const counts = Object.entries(COUNTS).filter(([field]) => profile[field] !== null);
  const facts = counts.map(([field, word]) => `${profile[field].toLocaleString()} ${word}`);
  at("facts").textContent = [profile.location, profile.url, ...facts].filter(Boolean).join(" · ");
  at("picture").hidden = true;
  if (question.has_picture) at("picture").src = `picture?${encodeURIComponent(account)}`;
  at("posts").replaceChildren(...posts.map((post) => element("li", post)));
  scrollTo(0, 0);
}

at("picture").onload = () => (at("picture").hidden = false);
addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // On some keyboards the digits need Shift.
  const key = event.code.startsWith("Digit") ? event.code.slice(5) : event.key.toLowerCase();
  actions.get(key)?.[1]();
});
step("question");
