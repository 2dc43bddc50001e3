// Pointing at a part of a picture, or at a theme in its list, fades the parts that share no row with it.
function pointAt({ target }) {
  const ranks = (element) => element?.dataset.ranks.split(" ") ?? [];
  const pointed = target.closest?.("[data-ranks]");
  const card = pointed?.closest(".card");
  const chosen = ranks(pointed);
  for (const part of document.querySelectorAll("svg [data-ranks]")) {
    const isHere = Boolean(card?.contains(part));
    const isChosen = isHere && ranks(part).some((rank) => chosen.includes(rank));
    part.classList.toggle("faded", isHere && !isChosen);
    part.classList.toggle("chosen", isChosen);
  }
}
document.addEventListener("pointerover", pointAt);
document.addEventListener("focusin", pointAt);
