// The app: it sends the form to /explain whenever a place is chosen or a field changes.

const TYPING_PAUSE = 300; // milliseconds
let asking = null;

async function fetchAnswer(signal) {
  try {
    const headers = { "Content-Type": "application/json" };
    return await (await fetch("explain", { method: "POST", headers, body: JSON.stringify(question()), signal })).json();
  } catch {
    return { detail: "The server doesn't answer. Is `byroad serve` still running?" };
  }
}

async function answerToForm(signal) {
  const wrong = wrongFields().map((field) => field.previousElementSibling.textContent);
  if (wrong.length) return { detail: `Correct the marked field: ${wrong.join(", ")}.` };
  return chosenPlace() ? fetchAnswer(signal) : {};
}

async function ask({ pause = 0, bringIntoView = false }) {
  asking?.abort();
  const { signal } = (asking = new AbortController());
  byId("valuation").ariaBusy = true;
  await new Promise((resolve) => setTimeout(resolve, pause));
  if (signal.aborted) return;
  window.history.replaceState(null, "", `?${query()}`);
  byId("print").href = `valuation?${query()}`;
  const answer = await answerToForm(signal);
  if (signal.aborted) return;
  showAnswer(answer);
  if (bringIntoView && answer.comparables?.length) frameRoutes(answer.comparables);
  byId("valuation").ariaBusy = false;
}

// Where the map's tip gives a street's value, the panel values that very piece of street.
function choose(spot) {
  [form.elements.lon.value, form.elements.lat.value] = spot.map((degrees) => degrees.toFixed(6));
  form.elements.on_street.value = streetAt(spot) === null ? "" : "true";
  byId("tip").hidden = true;
  ask({ bringIntoView: true });
}

map.setProps({ onClick: ({ coordinate }) => choose(coordinate) });

byId("view").append(byId("sight"));
byId("map").addEventListener("keyup", () => (byId("sight").hidden = false));
byId("map").addEventListener("focusout", () => (byId("sight").hidden = true));
byId("map").addEventListener("pointerdown", () => (byId("sight").hidden = true));
byId("map").addEventListener("keydown", ({ key }) => key === "Enter" && choose([viewState.longitude, viewState.latitude]));

form.addEventListener("input", ({ target }) => {
  const isPlace = target === form.elements.lon || target === form.elements.lat;
  if (isPlace) form.elements.on_street.value = "";
  ask({ pause: TYPING_PAUSE, bringIntoView: isPlace });
});
form.addEventListener("submit", (event) => event.preventDefault());
byId("forget")?.addEventListener("click", () => {
  for (const field of attributeFields) field.value = "";
  ask({});
});

if (matchMedia("(max-width: 760px)").matches) {
  byId("fold").click(); // the key and the panel would leave no map
  byId("zoom-all").click();
}
restoreForm();
ask({ bringIntoView: true });
