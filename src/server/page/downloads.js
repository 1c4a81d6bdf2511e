// Saves rows as a file, but only once all of it has come.
import { explain, fetchWhole } from "./api.js";
import { html, show } from "./dom.js";
import { notice, number } from "./parts.js";

/** The first rows of a large or remote image take their time. */
const PATIENCE = 300_000;
const CHOICES = [
  { label: "CSV", format: "csv" },
  {
    label: "CSV for spreadsheets",
    format: "csv",
    hint: "Text that would run as a formula gets an apostrophe in front",
  },
  { label: "TSV", format: "tsv" },
  { label: "JSON Lines", format: "jsonl" },
  { label: "Parquet", format: "parquet" },
];

/** @param {string} title @param {string} url @param {string} stem of the file's name */
export function downloads(title, url, stem) {
  const area = html("div", { role: "status" });

  /** @param {typeof CHOICES[number]} choice */
  async function save({ format, hint }) {
    const name = `${stem}.${format}`;
    /** @param {number} bytes */
    const progress = (bytes) =>
      show(area, notice("grey", `Downloading ${name}: ${number(Math.round(bytes / 1e6))} MB`));
    progress(0);
    try {
      const file = await fetchWhole(`${url}?format=${format}&for_spreadsheet=${Boolean(hint)}`, {}, PATIENCE, progress);
      const href = URL.createObjectURL(file);
      html("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), PATIENCE);
      show(area);
    } catch (error) {
      show(area, notice("red", `The download of ${name} broke off, and nothing was saved. ${explain(error)}`));
    }
  }

  const buttons = CHOICES.map((choice) =>
    html("button", { class: "small", title: choice.hint, click: () => save(choice) }, `↓ ${choice.label}`),
  );
  return html("div", {}, html("div", { class: "head" }, html("span", { class: "soft" }, title), buttons), area);
}
