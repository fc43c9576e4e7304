// The form: each field checks itself, and the address bar keeps them all. form.py reads the same query string.

const UNKNOWN = "?";
const form = byId("property");
const fields = [...form.querySelectorAll("[data-kind]")];
const attributeFields = fields.filter((field) => "attribute" in field.dataset);

// A reader gives the values in a text, or null.
function readNumber(text) {
  const plain = text.replace("−", "-");
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?$/i.test(plain) ? [Number(plain)] : null;
}

function readDegrees(text, limit) {
  const values = readNumber(text);
  return values && Math.abs(values[0]) <= limit ? values : null;
}

// Browsers roll 30 February over into March, so a true date is one that reads back unchanged.
const readDate = (text) => (new Date(text).toJSON()?.slice(0, 10) === text ? [text] : null);

function readPeriod(text) {
  const ends = text.split("/").map((end) => end.trim());
  const isEnd = (end) => end === "today" || readDate(end);
  return ends.length <= 2 && ends.every(isEnd) && ends[0] <= ends.at(-1) ? ends : null;
}

const KINDS = {
  text: { read: (text) => [text] },
  number: { read: readNumber, remedy: "Write a number, such as 1250 or 85.5." },
  longitude: { read: (text) => readDegrees(text, 180), remedy: "Write degrees, from -180 to 180." },
  latitude: { read: (text) => readDegrees(text, 90), remedy: "Write degrees, from -90 to 90." },
  date: { read: readDate, remedy: "Write a real date, such as 2024-06-30." },
  period: { read: readPeriod, remedy: "Write a real date, such as 2024-06-30, or 2024-01-01/2024-12-31." },
};

const textOf = (field) => field.value.trim();
const isUnknown = (field) => "attribute" in field.dataset && textOf(field) === UNKNOWN;
const valuesOf = (field) => (textOf(field) && !isUnknown(field) ? KINDS[field.dataset.kind].read(textOf(field)) : []);

// A value beyond the known range is still valued, as extrapolated. Whether a later date is, the model says.
function check(field) {
  const [values, range] = [valuesOf(field), field.dataset.range && JSON.parse(field.dataset.range)];
  const known = range ? range.map(formatCell).join(" to ") : "";
  const isBeyond = range && field.name !== "as_of" && values?.some((value) => value < range[0] || value > range[1]);
  const note = field.nextElementSibling;
  note.className = !values ? "wrong" : isBeyond ? "beyond" : "";
  if (!values) note.textContent = KINDS[field.dataset.kind].remedy;
  else note.textContent = isBeyond ? `Outside the known ${known}` : known && `Known: ${known}`;
  field.ariaInvalid = !values;
  return Boolean(values);
}

const wrongFields = () => fields.filter((field) => !check(field));

function chosenPlace() {
  const [lon, lat] = [form.elements.lon, form.elements.lat].map((field) => valuesOf(field)?.[0]);
  return lon === undefined || lat === undefined ? null : { lon, lat };
}

function query() {
  const entries = [...new FormData(form)].map(([name, value]) => [name, value.trim()]);
  return new URLSearchParams(entries.filter(([, value]) => value));
}

function restoreForm() {
  for (const [name, value] of new URLSearchParams(location.search)) {
    const field = form.elements.namedItem(name);
    if (!field) continue;
    if (field.type === "checkbox") field.checked = value === field.value;
    else field.value = value;
    field.closest("details").open = true;
  }
}

function question() {
  const given = attributeFields.filter(textOf).map((field) => [field.dataset.attribute, valuesOf(field)[0] ?? null]);
  const { as_of, group, own_history, on_street } = Object.fromEntries(query());
  return { ...chosenPlace(), attributes: Object.fromEntries(given), as_of, group, own_history, on_street, n: 5 };
}

// What is assumed may follow the place, as a postcode does.
function showAssumed({ attributes, assumed, date }) {
  for (const field of attributeFields.filter((each) => assumed.includes(each.dataset.attribute))) {
    const text = `${formatCell(attributes[field.dataset.attribute])} (assumed)`;
    if (field.options) field.options[0].text = text;
    else field.placeholder = text;
  }
  if (date && !byId("date").value) byId("date").placeholder = `${date} (assumed)`;
}
