// The forms work without this. It sends them in place, keeps what is typed, and adds the keys.
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const line = (text) => text.trim().replace(/\s+/g, " ");
const dialog = one("dialog"), title = document.title;
const CHECK_MS = 1500, COUNT_MS = 60000, TYPING_MS = 250, COMPOSING = 229;
const READING_MS = 1500; // after a refusal, so that a double click cannot approve the new text
let pause = CHECK_MS; // between two looks for the check's verdict. It grows while none comes.

// Unsaved edits are kept in the browser, by editor and article, and then by row.
const service = location.pathname.replace(/[^/]*$/, ""), editor = () => one("#editor")?.textContent ?? "";
const draftsKey = (article) => JSON.stringify([service, editor().toLowerCase(), article.dataset.id]);
const drafts = (article) => JSON.parse(localStorage.getItem(draftsKey(article)) ?? "{}");

function keep(article, id, text) {
  const own = JSON.stringify({ ...drafts(article), [id]: text });
  own === "{}" ? localStorage.removeItem(draftsKey(article)) : localStorage.setItem(draftsKey(article), own);
}

function typed(box) {
  const counter = one(".length", box.form), length = [...line(box.value)].length, over = length - counter.dataset.limit;
  counter.textContent = `${length} of ${counter.dataset.limit}${over > 0 ? `: ${over} too many` : ""}`;
  counter.classList.toggle("over", over > 0);
  const isEdited = box.form.classList.toggle("edited", line(box.value) !== line(box.dataset.stored));
  keep(box.closest("article"), box.form.id, isEdited ? box.value : undefined);
}

function prepare(part) {
  for (const time of all("time", part)) {
    const date = new Date(time.dateTime), year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    time.textContent = date.toLocaleString([], { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
  }
  for (const box of all("textarea", part)) {
    box.value = drafts(box.closest("article"))[box.form.id] ?? box.value;
    typed(box);
  }
  for (const article of all("article[data-id]", part)) {
    for (const [id, text] of Object.entries(drafts(article)).filter(([id]) => !document.getElementById(id))) {
      const note = Object.assign(document.createElement("p"), { className: "alert" });
      const discard = Object.assign(document.createElement("button"), { textContent: "Discard my edit" });
      discard.onclick = () => (keep(article, id, undefined), note.remove());
      note.append(`You did not save this edit, of a headline that is no longer listed here: “${text}” `, discard);
      article.append(note);
    }
  }
}

// Whatever is under the pointer, or has the focus, stays where it is on the screen.
function replace(old, fresh) {
  const focused = document.activeElement, hadFocus = old.contains(focused);
  const anchor = [one("button[id]:hover"), focused].find((each) => each?.id), top = anchor?.getBoundingClientRect().top;
  all(".edited textarea", old.closest("article") ?? old).forEach(typed); // Another tab may have kept its own.
  old.replaceWith(fresh);
  prepare(fresh);
  if (hadFocus) {
    const same = document.getElementById(focused.id);
    (same && !same.disabled ? same : fresh).focus({ preventScroll: true });
  }
  const moved = anchor && document.getElementById(anchor.id);
  if (moved) scrollBy(0, moved.getBoundingClientRect().top - top);
}

async function load(address, options) {
  const answer = await fetch(address, options).catch(() => null);
  const page = new DOMParser().parseFromString(answer ? await answer.text().catch(() => "") : "", "text/html");
  if (one("#waiting", page)) showCount(one("#waiting", page).textContent);
  return page;
}

function showCount(count) {
  one("#waiting").textContent = count;
  document.title = count === "0" ? title : `(${count}) ${title}`;
}

function open(part) {
  one("div", dialog).replaceChildren(part);
  dialog.showModal();
}

function explain(form, page) {
  const login = one("#login", page);
  one(".alert", form).textContent = login
    ? "Your login had ended, so this was not saved. Sign in, and do it again."
    : (one("#fault", page)?.textContent ?? "The service did not answer, so this may not be saved. Try again.");
  if (login) askToSignIn(login);
}

function askToSignIn(login) {
  login.elements.name.value ||= editor();
  open(login);
  login.elements.token.focus();
}

const post = (form, button) => load(form.getAttribute("action"), { method: "POST", body: new URLSearchParams(new FormData(form, button)) });

async function decide(form, button) {
  const isRepeat = button.ariaPressed === "true" && !(button.value === "approve" && form.matches(".edited"));
  if (isRepeat || form.ariaBusy || Date.now() < form.dataset.until) return;
  form.ariaBusy = "true";
  const page = await post(form, button), old = form.closest(".row, #story"), fresh = page.getElementById(old.id);
  form.ariaBusy = null;
  if (!fresh) return explain(form, page);
  const refusal = one(".alert", fresh).textContent, article = form.closest("article");
  if (refusal && one(".correction", fresh)) { // What stands above the row is out of date.
    one(".title", article).textContent = one(".title", page).textContent;
    one(".lead", article)?.remove();
  }
  pause = CHECK_MS;
  if (refusal && fresh.elements.seen.value !== form.elements.seen.value) fresh.dataset.until = Date.now() + READING_MS;
  const wasTyping = !refusal && document.activeElement.matches("textarea") && old.contains(document.activeElement);
  replace(old, fresh);
  if (wasTyping && !fresh.matches(".edited")) fresh.focus({ preventScroll: true });
  one("#said").textContent = refusal || line(one(".state, .switch .small", fresh).textContent);
}

async function signIn(form) {
  const page = await post(form), again = one("#login", page);
  if (!one("#waiting", page)) return askToSignIn(again ?? form);
  one("#editor").textContent = one("#editor", page).textContent;
  all(".edited textarea").forEach(typed);
  dialog.close();
}

document.addEventListener("submit", (event) => {
  const form = event.target, send = form.matches(".row, .switch") ? decide : form.matches("dialog #login") && signIn;
  if (send) event.preventDefault(), send(form, event.submitter);
});

let searches = 0;
document.addEventListener("input", ({ target }) => {
  if (target.matches("textarea")) typed(target);
  if (target.id !== "search") return;
  const turn = ++searches, address = `${target.form.getAttribute("action")}?${new URLSearchParams(new FormData(target.form))}`;
  history.replaceState(null, "", address);
  setTimeout(async () => {
    const page = turn === searches && (await load(address));
    if (turn !== searches) return;
    one("#found", page) ? replace(one("#found"), one("#found", page)) : location.reload();
  }, TYPING_MS);
});

document.addEventListener("click", async (event) => {
  const { target } = event, row = target.closest(".row");
  if (target.matches(".discard")) {
    const box = one("textarea", row);
    box.value = box.dataset.stored;
    typed(box);
    row.focus({ preventScroll: true });
  } else if (target.matches(".source a") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    const page = await load(target.href), text = one("#text", page);
    if (!text) return explain(row, page);
    open(text);
    one("mark", dialog)?.scrollIntoView({ block: "center" });
  }
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event, row = target.closest(".row");
  if (event.ctrlKey || event.metaKey || event.altKey || event.keyCode === COMPOSING || dialog.open) return;
  if (target.matches("textarea")) {
    // A phone's Return key is pressed to put the keyboard away.
    if (key === "Enter" && !event.repeat && !matchMedia("(hover: none)").matches) one("[value=approve]", row).click();
    else if (key === "Escape") row.focus();
    else if (key !== "Enter") return;
  } else if (target.matches("input:not([type=checkbox])")) {
    return;
  } else if (key === "j" || key === "k") {
    const stops = all(".row, #next").filter((each) => each.checkVisibility());
    const side = key === "j" ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
    const next = stops.filter((each) => each !== row && target.compareDocumentPosition(each) & side).at(key === "j" ? 0 : -1);
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest" });
  } else if (key === "/" && one("#search")) {
    one("#search").focus();
  } else {
    const control = row && !event.repeat && all("[data-key]", row).find((each) => each.dataset.key === key);
    if (!control) return;
    const { top, bottom } = one(".text", row).getBoundingClientRect();
    if (bottom < 0 || top > innerHeight) row.scrollIntoView({ block: "nearest" }); // Nothing is decided unseen.
    else if (key === "e") control.focus(), control.setSelectionRange(control.value.length, control.value.length);
    else control.click();
  }
  event.preventDefault();
});

// A row takes up the check's verdict, but never another editor's change, which could then be approved unseen.
async function takeVerdict() {
  const waiting = document.hidden ? [] : all(".row[data-unchecked]");
  const row = waiting[Math.floor(Math.random() * waiting.length)];
  const fresh = row && (await load(one(".source a", row).href)).getElementById(row.id);
  if (fresh && row.isConnected && !row.ariaBusy && !one("textarea:focus", row)) {
    if (fresh.dataset.version !== row.dataset.version) delete row.dataset.unchecked;
    else if (!fresh.matches("[data-unchecked]")) {
      replace(row, fresh);
      one("#said").textContent = one(".doubt", fresh)?.textContent ?? "";
      pause = CHECK_MS;
    }
  }
  if (row) pause = Math.min(1.1 * pause, COUNT_MS);
  setTimeout(takeVerdict, pause);
}

prepare(document);
if (one("#waiting")) {
  showCount(one("#waiting").textContent);
  setInterval(() => load("waiting"), COUNT_MS);
  takeVerdict();
  localStorage.setItem(service, editor());
} else if (one("#login")) {
  one("#login").elements.name.value ||= localStorage.getItem(service) ?? "";
}
