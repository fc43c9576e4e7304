// The answer, in the panel and on the map.

const INK = [28, 36, 48], WHITE = [255, 255, 255], BLUE = [31, 95, 168], ORANGE = [196, 80, 15];
const MOST_PARTS = 10, MOST_DIFFERENCES = 4, MOST_OWN_ROWS = 6;

// These write figures as formatting.py does, so that the printed page agrees.
function formatWhole(value) {
  const digits = Math.min(Math.max(String(Math.trunc(Math.abs(value))).length, 3), 21);
  return value.toLocaleString("en", { minimumSignificantDigits: 3, maximumSignificantDigits: digits }).replace("-", "−");
}

function formatCell(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return value ?? "–";
  return Number.isInteger(value) && Math.abs(value) < 1e5 ? `${value}` : format(value, Math.abs(value) < 1e5 ? 6 : 15);
}

const signed = (amount, text) => `${amount < 0 ? "−" : "+"}${text}`;
const formatShare = (share) => signed(share, `${Math.abs(100 * share).toFixed(1)}%`);
const joined = (words) => words.filter(Boolean).join(" · ");

function filledIn(template, texts) {
  const element = byId(template).content.firstElementChild.cloneNode(true);
  texts.forEach((text, at) => text === null || (element.children[at].textContent = text));
  return element;
}

// With no `detail` and no `status`, there is no question yet.
function showAnswer({ detail, comparables = [], history = [], contributions, ...answer }) {
  const problem = detail ?? (answer.prediction === null ? content.statusMeanings[answer.status] : "");
  byId("prompt").hidden = Boolean(problem || answer.status);
  byId("problem").hidden = !problem;
  byId("problem").textContent = problem;
  byId("result").hidden = Boolean(problem) || !answer.status;
  if (!byId("result").hidden) showValue(answer, history);
  listHistory(history);
  listComparables(comparables, answer);
  listContributions(contributions);
  drawRoutes(comparables);
}

function showValue(answer, history) {
  const { prediction, lower, upper, level, total, status, reason, chance_above, assumed, attributes } = answer;
  const between = (ends) => [ends.lower, ends.upper].map((end) => (end === null ? "∞" : formatWhole(end))).join(" to ");
  byId("prediction").textContent = formatWhole(prediction);
  byId("interval").textContent =
    lower === null ? formatInterval(lower, upper) : `${format(100 * level, 4)}% interval: ${between(answer)}`;
  byId("chance").textContent =
    chance_above === undefined ? "" : `${formatChance(chance_above ?? NaN)} chance of over ${content.words.limit}`;
  byId("total").textContent =
    total && `In total: ${formatWhole(total.prediction)} ${byId("total").dataset.unit} (${between(total)})`;
  byId("basis").textContent = joined([
    form.elements.on_street.value && "On the street, as on the map",
    query().has("group") && !history.length && `Nothing is on record for ${query().get("group")} here`,
    assumed.length && `${assumed.length} of ${Object.keys(attributes).length} attributes assumed`,
  ]);
  byId("status").textContent = status === "ok" ? "" : `Treat it with care (${reason}).`;
  showAssumed(answer);
}

function listHistory(history) {
  byId("past").hidden = !history.length && !form.elements.own_history.checked;
  const rows = history.slice(0, MOST_OWN_ROWS).map((row) => [formatWhole(row.value), joined([row.date, !row.counts && "not counted"])]);
  if (history.length > rows.length) rows.push(["", `and ${history.length - rows.length} more`]);
  byId("history").replaceChildren(...rows.map((texts) => filledIn("own-row", texts)));
}

function listComparables(comparables, { attributes, is_weighted_mean }) {
  byId("evidence").hidden = !comparables.length;
  const names = byId("comparables").dataset;
  const items = comparables.map((each, at) => {
    const byRoad = each.road_distance === null ? "no route" : `${formatMetres(each.road_distance)} by road`;
    const differences = Object.entries(each.attributes).filter(([name, value]) => value !== attributes[name]);
    const item = filledIn("comparable", [
      at + 1,
      formatWhole(each.value),
      each.adjusted_value === null ? "" : `adjusted ${formatWhole(each.adjusted_value)}`,
      joined([each.group ? `${names.group} ${each.group}` : `${names.id} ${each.id}`, each.is_own && "its own", each.date, byRoad, is_weighted_mean && `weight ${format(100 * each.weight, 2)}%`]),
      joined(differences.slice(0, MOST_DIFFERENCES).map(([name, value]) => `${name} ${formatCell(value)}`)),
      each.large_adjustment ? `Net adjustment ${formatShare(each.net_adjustment)}: weak evidence` : "",
    ]);
    item.onpointerenter = item.onfocus = () => drawRoutes(comparables, each);
    item.onpointerleave = item.onblur = () => drawRoutes(comparables);
    return item;
  });
  byId("comparables").replaceChildren(...items);
}

function listContributions(contributions) {
  byId("makeup").hidden = !contributions;
  if (!contributions) return;
  const multiplies = contributions.combine === "multiply";
  const sizes = Object.entries(contributions.parts)
    .map(([name, part]) => [name === "own_history" ? "own history" : name, multiplies ? Math.log(part) : part])
    .filter(([, size]) => Math.abs(size) > 1e-9)
    .sort(([, one], [, other]) => Math.abs(other) - Math.abs(one));
  if (sizes.length > MOST_PARTS + 1) {
    const rest = sizes.splice(MOST_PARTS);
    sizes.push([`${rest.length} more`, rest.reduce((sum, [, size]) => sum + size, 0)]);
  }
  const largest = Math.max(...sizes.map(([, size]) => Math.abs(size)));
  const rows = sizes.map(([name, size]) => {
    const effect = multiplies ? formatShare(Math.expm1(size)) : signed(size, formatWhole(Math.abs(size)));
    const [row, half] = [filledIn("contribution", [name, null, effect]), (50 * size) / largest];
    Object.assign(row.querySelector("i").style, {
      width: `${Math.abs(half)}%`,
      marginLeft: `${50 + Math.min(half, 0)}%`,
      background: half < 0 ? "var(--warm)" : "var(--accent)",
    });
    return row;
  });
  const base = filledIn("contribution", [byId("contributions").dataset.base, null, formatWhole(contributions.base)]);
  byId("contributions").replaceChildren(base, ...rows);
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
  const place = chosenPlace();
  const ranked = [...comparables.entries()].sort(([, one], [, other]) => (other === chosen) - (one === chosen));
  const marks = ranked.map(([at, each]) => markLayers(each, `${at + 1}`, each === chosen ? BLUE : INK));
  overlays = [
    routeLayer("casings", comparables, INK, 8),
    routeLayer("routes", comparables, WHITE, 3.5),
    routeLayer("chosen", chosen ? [chosen] : [], BLUE, 8),
    ...marks.reverse().flat(), // where flats share a spot, the chosen or the first lies on top
    ...(place ? markLayers(place, "★", ORANGE) : []),
  ];
  render();
}

// Move only where the routes are out of sight or too small to follow.
function frameRoutes(comparables) {
  const place = chosenPlace();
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
