// The valuation panel: it sends the place and the attributes to /explain, and shows the answer.

const INK = [28, 36, 48], WHITE = [255, 255, 255], BLUE = [31, 95, 168], ORANGE = [196, 80, 15];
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
    const reply = await fetch("explain", { method: "POST", headers, body: JSON.stringify(question()), signal });
    answer = await reply.json();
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
      const attributes = Object.entries(each.attributes).map(([name, value]) => `${name}\u00a0${value ?? "–"}`);
      const item = filledIn("comparable", [
        at + 1,
        formatKnown(each.value),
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

function routeLayer(id, comparables, getColor, getWidth) {
  const data = comparables.map((each) => each.route).filter(Boolean);
  const line = { widthUnits: "pixels", capRounded: true, jointRounded: true, antialiasing: true };
  return new deck.PathLayer({ id, data, getPath: (route) => route, getColor, getWidth, ...line });
}

function markLayers({ lon, lat }, text, getFillColor) {
  const at = { data: [[lon, lat]], getPosition: (spot) => spot };
  const disc = { radiusUnits: "pixels", getRadius: 11, stroked: true, lineWidthUnits: "pixels", getLineWidth: 2 };
  const lettering = { getSize: 13, getColor: WHITE, fontFamily: "sans-serif", fontWeight: 700, characterSet: "auto" };
  return [
    new deck.ScatterplotLayer({ id: `disc ${text}`, ...at, ...disc, getFillColor, getLineColor: WHITE }),
    new deck.TextLayer({ id: `text ${text}`, ...at, ...lettering, getText: () => text }),
  ];
}

// Routes are hollow, so that they can't be taken for a street of any colour.
function drawRoutes(comparables, chosen) {
  const ranked = [...comparables.entries()].sort(([, one], [, other]) => (other === chosen) - (one === chosen));
  const marks = ranked.map(([at, each]) => markLayers(each, `${at + 1}`, each === chosen ? BLUE : INK));
  overlays = [
    routeLayer("casings", comparables, INK, 8),
    routeLayer("routes", comparables, WHITE, 3.5),
    routeLayer("chosen", chosen ? [chosen] : [], BLUE, 8),
    ...marks.reverse().flat(), // where flats share a spot, the chosen or the first lies on top
    ...markLayers(place, "★", ORANGE),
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
  if (!inSight || viewState.zoom < closest.zoom - 2) {
    moveTo(closest);
    zoomBy(-0.8);
  }
}

map.setProps({
  onClick: ({ coordinate: [lon, lat] }) => {
    place = { lon, lat };
    ask({ bringIntoView: true });
  },
});
byId("property")?.addEventListener("input", () => place && ask({ bringIntoView: false }));
byId("property")?.addEventListener("submit", (event) => event.preventDefault());
