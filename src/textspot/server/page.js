const byId = (id) => document.getElementById(id);
let request = new AbortController();

function say(message, failed = false) {
  byId("status").textContent = message;
  byId("status").classList.toggle("failed", failed);
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function drawing({ width, height, preview, words }) {
  const made = shape("svg", { viewBox: `0 0 ${width} ${height}` });
  made.append(shape("image", { href: preview, width, height, preserveAspectRatio: "none" }));
  for (const word of words) {
    made.append(shape("polygon", { points: word.polygon.join(" ") }, shape("title", {}, `${word.text} (${word.score})`)));
  }
  return made;
}

function textOf({ words }) {
  return words.map((word, i) => (i === 0 ? "" : word.line === words[i - 1].line ? " " : "\n") + word.text).join("");
}

async function read(file) {
  if (!file) return;
  request.abort();
  const { signal } = (request = new AbortController());
  const body = new FormData();
  body.append("file", file);
  body.append("preview", true);
  document.querySelector("main").hidden = true;
  say(`Reading ${file.name}…`);
  try {
    const response = await fetch("read", { method: "POST", body, signal });
    const { pages, detail } = await response.json();
    if (!response.ok) throw new Error(detail);
    byId("pages").replaceChildren(...pages.map(drawing));
    byId("text").value = pages.map(textOf).join("\n\n");
    document.querySelector("main").hidden = false;
    const count = pages.flatMap((page) => page.words).length;
    say(`${file.name}: ${count} ${count === 1 ? "word" : "words"}`);
  } catch (error) {
    if (!signal.aborted) say(error.message, true);
  }
}

byId("file").addEventListener("change", (event) => read(event.target.files[0]));
document.addEventListener("paste", (event) => read(event.clipboardData.files[0]));
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", kind === "dragover");
    if (kind === "drop") read(event.dataTransfer.files[0]);
  });
}

byId("copy").addEventListener("click", () => {
  byId("text").select();
  // The clipboard's own interface is missing on plain HTTP from another machine.
  say(document.execCommand("copy") ? "Copied." : "The text is selected: copy it with the keyboard.");
});
byId("download").addEventListener("click", () => {
  const href = URL.createObjectURL(new Blob([byId("text").value + "\n"], { type: "text/plain" }));
  Object.assign(document.createElement("a"), { href, download: "words.txt" }).click();
  URL.revokeObjectURL(href);
});
