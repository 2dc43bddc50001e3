// The server writes all the HTML. This script fetches it, so that a click keeps the page and drops unwanted work.
{% include "pointing.js" %}

const STOPPED = "The explorer does not answer. It may have been stopped.";
const FAILED = "Something went wrong. The terminal in which the explorer runs has the details.";
const PATIENCE = 180; // milliseconds for which the old screen stays while the new one's panels load
let visit = new AbortController();

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const parsed = (html) => new DOMParser().parseFromString(html, "text/html");

function problem(text) {
  const sentence = Object.assign(document.createElement("p"), { className: "problem", textContent: text });
  sentence.setAttribute("role", "alert");
  return sentence;
}

// Returns the response, which may hold a refusal in words. Throws a sentence for any other failure.
async function ask(url, options) {
  const response = await fetch(url, options).catch(() => Promise.reject(new Error(STOPPED)));
  if (response.ok || response.status === 422) return response;
  throw new Error(response.status === 403 ? STOPPED : FAILED);
}

async function fill(place, url, signal) {
  place.setAttribute("aria-busy", "true");
  try {
    place.innerHTML = await (await ask(url, { signal })).text();
  } catch (error) {
    if (!signal.aborted) place.replaceChildren(problem(error.message));
  }
  place.removeAttribute("aria-busy");
}

// Returns two promises: that the page is worth showing, and that it is complete.
function fillPanels(body, signal) {
  const fillAll = (selector) =>
    Promise.all([...body.querySelectorAll(selector)].map((place) => fill(place, place.dataset.source, signal)));
  const first = fillAll("[data-source]:not([data-second])");
  const showable = Promise.race([first, pause(PATIENCE)]);
  return { showable, complete: Promise.all([first, showable.then(() => fillAll("[data-second]"))]) };
}

// While a graph is read, only the progress is replaced, so that the button keeps the focus.
async function followReading(signal) {
  while (document.querySelector("[data-progress]") && !signal.aborted) {
    const page = parsed(await (await ask(location.href, { signal })).text());
    const progress = page.querySelector("[data-progress]");
    if (signal.aborted) return;
    if (!progress) return go(location.href, { keep: true });
    document.querySelector("[data-progress]").replaceChildren(...progress.childNodes);
    await pause(100);
  }
}

// Runs `show` as the only visit. `data-drawn` on the root says that it is complete.
async function visiting(show) {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  delete document.documentElement.dataset.drawn;
  try {
    await show(signal);
    await followReading(signal);
  } catch (error) {
    if (!signal.aborted) document.querySelector("main").replaceChildren(problem(error.message));
  }
  if (!signal.aborted) document.documentElement.dataset.drawn = "";
}

// With `keep`, the history gets no new entry. Without a `scroll`, the page stays where it is.
function go(url, { method = "GET", keep = false, scroll } = {}) {
  const focused = document.activeElement?.id;
  return visiting(async (signal) => {
    const response = await ask(url, { method, signal });
    const page = parsed(await response.text());
    const body = document.adoptNode(page.body);
    const { showable, complete } = fillPanels(body, signal);
    await showable;
    if (signal.aborted) return;
    const top = scroll ?? scrollY;
    if (!keep && response.url !== location.href) {
      history.replaceState({ scroll: scrollY }, "");
      history.pushState(null, "", response.url);
    }
    document.title = page.title;
    body.style.minHeight = `${top + innerHeight}px`; // so that the place is kept while panels are missing
    document.body.replaceWith(body);
    scrollTo(0, top);
    const focus = (element) => element?.focus({ preventScroll: true });
    focus(document.getElementById(focused) ?? body.querySelector("h1"));
    await complete;
    body.style.minHeight = "";
    if (!signal.aborted && document.activeElement.matches("h1")) focus(document.getElementById(focused));
  });
}

async function download(link) {
  link.setAttribute("aria-busy", "true");
  link.parentNode.querySelector(".problem")?.remove();
  try {
    const response = await ask(link.href, { signal: visit.signal });
    if (!response.ok) throw new Error(parsed(await response.text()).body.textContent);
    const name = response.headers.get("Content-Disposition").match(/"(.*)"/)[1];
    const url = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href: url, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
  } catch (error) {
    link.parentNode.append(problem(error.message));
  }
  link.removeAttribute("aria-busy");
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || link.hasAttribute("target") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.hasAttribute("download")) download(link);
  else go(link.getAttribute("href"), { scroll: link.closest(".switch") ? undefined : 0 });
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const fields = [...new FormData(form)].filter(([, value]) => value);
  if (form.method === "post") go(form.action, { method: "POST", keep: true });
  else go(`?${new URLSearchParams(fields)}`, { scroll: form.matches(".search") ? 0 : undefined });
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("select")) target.form.requestSubmit();
});

document.addEventListener("input", async ({ target, inputType }) => {
  if (!target.dataset.items || !target.value) return;
  const picked = !inputType || inputType === "insertReplacementText";
  if (picked && [...target.list.options].some(({ value }) => value === target.value)) return target.form.requestSubmit();
  const typed = target.value;
  const response = await ask(`${target.dataset.items}&${new URLSearchParams({ search: typed })}`).catch(() => null);
  const items = response?.ok ? await response.json() : [];
  if (target.value === typed) target.list?.replaceChildren(...items.map((item) => new Option("", item)));
});

document.addEventListener("toggle", ({ target }) => {
  const place = target.open && target.querySelector("[data-later]:empty");
  if (place) fill(place, place.dataset.later, visit.signal);
}, true);

history.scrollRestoration = "manual";
addEventListener("popstate", ({ state }) => go(location.href, { keep: true, scroll: state?.scroll ?? 0 }));
visiting((signal) => fillPanels(document.body, signal).complete);
