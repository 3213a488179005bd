// The button that copies the two lines. A browser has a clipboard only over https and on this computer.
const button = document.getElementById("copy");
button.hidden = !navigator.clipboard;
button.addEventListener("click", async () => {
  await navigator.clipboard.writeText(document.getElementById("lines").textContent);
  button.textContent = "Copied";
});
