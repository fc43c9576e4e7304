// The valuation panel: it sends the place and the attributes to /explain, and shows the answer.

const BLUE = [31, 95, 168];
const SHOWN_COMPARABLES = 5;
let place = null;
let asking = null;

function question() {
  const inputs = [...document.querySelectorAll("[data-attribute]")];
  const attributes = Object.fromEntries(inputs.map((input) => [input.dataset.attribute, input.value]));
  return { ...place, attributes, date: byId("date")?.value || null, level: content.level, n: SHOWN_COMPARABLES };
}

async function ask({ bringIntoView }) {
  asking?.abort();
  const { signal } = (asking = new AbortController());
  byId("valuation").ariaBusy = true;
  let answer;
  try {
    const headers = { "Content-Type": "application/json" };
    answer = await (await fetch("explain", { method: "POST", headers, body: JSON.stringify(question()), signal })).json();
  } catch {
    answer = { detail: "The server doesn't answer. Is `byroad serve` still running?" };
  }
  if (signal.aborted) return;
  showAnswer(answer);
  if (bringIntoView && answer.comparables?.length) frameRoutes(answer.comparables);
  byId("valuation").ariaBusy = false;
}

function showAnswer({ detail, comparables = [], contributions, ...answer }) {
  byId("prompt").hidden = true;
  byId("problem").hidden = !detail;
  byId("problem").textContent = detail;
  byId("result").hidden = Boolean(detail);
  byId("prediction").textContent = format(answer.prediction);
  byId("interval").textContent = answer.prediction === null ? "" : formatInterval(answer.lower, answer.upper);
  byId("status").textContent = answer.status === "ok" ? "" : content.statusMeanings[answer.status];
  if (answer.date && !byId("date").matches(":focus")) byId("date").value = answer.date;
  listComparables(comparables);
  listContributions(contributions);
  drawRoutes(comparables);
}

function filledIn(template, texts) {
  const element = byId(template).content.firstElementChild.cloneNode(true);
  texts.forEach((text, at) => text === null || (element.children[at].textContent = text));
  return element;
}

const joined = (words) => words.filter(Boolean).join(" · ");

function listComparables(comparables) {
  byId("evidence").hidden = !comparables.length;
  byId("comparables").replaceChildren(
    ...comparables.map((each, at) => {
      const byRoad = each.road_distance === null ? "no route" : `${formatMetres(each.road_distance)} by road`;
      const weight = each.weight !== null && `weight ${format(100 * each.weight, 2)}%`;
      const attributes = Object.entries(each.attributes).map(([name, value]) => `${name} ${value ?? "–"}`);
      const item = filledIn("comparable", [
        at + 1,
        format(each.value, 9),
        each.adjusted_value === null ? "" : `adjusted ${format(each.adjusted_value)}`,
        joined([byRoad, `${formatMetres(each.straight_distance)} straight`, weight]),
        joined([`id ${each.id}`, each.date, ...attributes]),
      ]);
      item.title = item.lastElementChild.textContent;
      item.onpointerenter = () => drawRoutes(comparables, each);
      item.onpointerleave = () => drawRoutes(comparables);
      return item;
    }),
  );
}

function listContributions(contributions) {
  byId("makeup").hidden = !contributions;
  if (!contributions) return;
  const multiplies = contributions.combine === "multiply";
  const size = (part) => (multiplies ? Math.log(part) : part);
  const parts = Object.entries(contributions.parts).filter(([, part]) => Math.abs(size(part)) > 1e-9);
  const largest = Math.max(...parts.map(([, part]) => Math.abs(size(part))));
  const rows = parts.map(([name, part]) => {
    const amount = multiplies ? `× ${part.toFixed(3)}` : `${part < 0 ? "−" : "+"} ${format(Math.abs(part))}`;
    const [row, half] = [filledIn("contribution", [name, null, amount]), (50 * size(part)) / largest];
    Object.assign(row.querySelector("i").style, {
      width: `${Math.abs(half)}%`,
      marginLeft: `${50 + Math.min(half, 0)}%`,
      background: half < 0 ? "var(--warm)" : "var(--accent)",
    });
    return row;
  });
  byId("contributions").replaceChildren(filledIn("contribution", ["base", null, format(contributions.base)]), ...rows);
}

function drawRoutes(comparables, chosen) {
  const data = comparables.filter((each) => each.route);
  const lines = { getPath: (each) => each.route, widthUnits: "pixels", capRounded: true, jointRounded: true };
  const marks = { getPosition: ({ lon, lat }) => [lon, lat], radiusUnits: "pixels", lineWidthUnits: "pixels" };
  const marked = comparables.map((each, at) => ({ ...each, label: `${at + 1}`, colour: each === chosen ? BLUE : INK }));
  const dot = { ...marks, stroked: true, getRadius: 11, getLineWidth: 2, getLineColor: WHITE };
  const label = { ...marks, getText: (each) => each.label, getSize: 13, getColor: WHITE, fontFamily: "sans-serif" };
  overlays = [
    new deck.PathLayer({ id: "casings", data, ...lines, getColor: WHITE, getWidth: 8 }),
    new deck.PathLayer({ id: "routes", data, ...lines, getColor: INK, getWidth: 3.5 }),
    new deck.PathLayer({ id: "chosen", data: chosen?.route ? [chosen] : [], ...lines, getColor: BLUE, getWidth: 7 }),
    // Flats share a spot, so each mark covers the later ones whole.
    ...marked.reverse().flatMap((each) => [
      new deck.ScatterplotLayer({ id: `mark${each.label}`, data: [each], ...dot, getFillColor: each.colour }),
      new deck.TextLayer({ id: `label${each.label}`, data: [each], ...label, fontWeight: 700 }),
    ]),
    new deck.ScatterplotLayer({ id: "subject", data: [place], ...dot, getRadius: 8, getLineWidth: 5, getLineColor: INK, getFillColor: WHITE }),
  ];
  render();
}

// Move only where the routes are out of sight or too small to follow.
function frameRoutes(comparables) {
  const spots = [[place.lon, place.lat], ...comparables.flatMap((each) => each.route ?? [[each.lon, each.lat]])];
  const corner = (pick) => [0, 1].map((axis) => spots.reduce((best, spot) => pick(best, spot[axis]), spots[0][axis]));
  const [low, high] = [corner(Math.min), corner(Math.max)];
  const [west, south, east, north] = viewport().getBounds();
  const closest = fitted([low, high]);
  const inSight = low[0] > west && low[1] > south && high[0] < east && high[1] < north;
  if (!inSight || viewState.zoom < closest.zoom - 2) moveTo({ ...closest, zoom: closest.zoom - 0.8 });
}

map.setProps({
  onClick: ({ coordinate: [lon, lat] }) => {
    place = { lon, lat };
    ask({ bringIntoView: true });
  },
});
byId("property")?.addEventListener("input", () => place && ask({ bringIntoView: false }));
byId("property")?.addEventListener("submit", (event) => event.preventDefault());
