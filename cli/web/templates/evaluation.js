(() => {
  const filters = document.getElementById("filters");
  const rows = [...document.querySelectorAll("#questions > details")];

  function filter() {
    const { outcome, decider, negative, words, count } = filters.elements;
    const wanted = words.value.trim().toLowerCase();
    for (const row of rows) {
      row.hidden = !(
        ["", row.dataset.outcome, row.dataset.cause].includes(outcome.value) &&
        (!negative.checked || "negative" in row.dataset) &&
        ["", row.dataset.decider].includes(decider.value) &&
        `${row.dataset.id} ${row.firstElementChild.textContent}`.toLowerCase().includes(wanted)
      );
    }
    count.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  }

  async function unpack({ target: row }) {
    const { packed } = row.dataset;
    if (!packed) return;
    delete row.dataset.packed;
    const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
    const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    row.insertAdjacentHTML("beforeend", await new Response(text).text());
  }

  filters.addEventListener("input", filter);
  filters.addEventListener("submit", (event) => event.preventDefault());
  for (const row of rows) row.addEventListener("toggle", unpack);
  filter();
})();
