"use strict";
// Names and messages reach the page only as text nodes.

const LONGEST_SIDE = 1280;
const JPEG_QUALITY = 0.9;
const EMPTY_PAUSE_MS = 120; // Searching a scene with no hand costs the service the most.
const FRAME_MS = 30;
const RETRY_MS = 2000;
const OUTCOME_MS = 4000; // for which it stays after the hand has gone
const MOST_LISTED = 100;
const CHECK_IN = { action: "identify" };
const BONES = [
  [0, 1, 2, 3, 4], [0, 5, 6, 7, 8], [9, 10, 11, 12], [13, 14, 15, 16], [0, 17, 18, 19, 20],
  [5, 9, 13, 17],
];

const byId = (id) => document.getElementById(id);
const video = byId("video");
const overlay = byId("overlay");
const grabbed = document.createElement("canvas");
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, Math.max(ms, 0)));
const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const counted = (count, what) => `${count} ${what}${count === 1 ? "" : "s"}`;

let token = "";
let socket = null; // Any other socket has been given up.
let people = [];
let outcomeEnds = 0;

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

async function ask(path, method = "GET") {
  const answer = await fetch(path, { method, headers: { Authorization: `Bearer ${token}` } });
  const body = await answer.json();
  if (!answer.ok) throw new Error(sentence(body.message));
  return body;
}

// The token

async function unlock(candidate) {
  token = candidate;
  let rights;
  try {
    rights = await ask("token");
  } catch (error) {
    return lock(error.message);
  }
  sessionStorage.setItem("token", token);
  byId("token").value = "";
  byId("unlock").hidden = true;
  byId("lock").hidden = byId("station").hidden = false;
  byId("manage").hidden = !rights.manages;
  if (rights.manages) loadPeople();
  if (await startCamera()) begin(CHECK_IN);
}

function lock(fault = "") {
  stop();
  stopCamera();
  sessionStorage.removeItem("token");
  token = "";
  people = [];
  showPeople();
  showOutcome("");
  byId("unlock").hidden = false;
  byId("lock").hidden = byId("station").hidden = true;
  byId("unlock-fault").textContent = fault;
}

// The camera

async function startCamera() {
  if (!navigator.mediaDevices) {
    advise("A browser lends its camera only to localhost or over HTTPS: serve with --tls");
    return false;
  }
  try {
    const wish = { facingMode: "user", width: { ideal: 1280 }, height: { ideal: 960 } };
    const stream = await navigator.mediaDevices.getUserMedia({ video: wish });
    stopCamera();
    video.srcObject = stream;
    if (!token) return stopCamera(); // It was forgotten while the browser asked.
    stream.getVideoTracks()[0].onended = () => {
      stop();
      stopCamera();
      advise("The camera has stopped: connect it and reload the page");
    };
    await video.play();
    return true;
  } catch (error) {
    advise(`The camera cannot be used (${error.message}): allow it and reload the page`);
    return false;
  }
}

function stopCamera() {
  video.srcObject?.getTracks().forEach((track) => track.stop());
  video.srcObject = null;
}

function grab() {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight));
  grabbed.width = Math.round(video.videoWidth * scale);
  grabbed.height = Math.round(video.videoHeight * scale);
  grabbed.getContext("2d").drawImage(video, 0, 0, grabbed.width, grabbed.height);
  return new Promise((resolve) => grabbed.toBlob(resolve, "image/jpeg", JPEG_QUALITY));
}

// The live capture. A frame is sent only when the last has been answered, so none ever queue.

function stop() {
  socket?.close();
  socket = null;
}

function begin(task) {
  stop();
  if (!video.srcObject) return;
  const enrolling = task.action === "enroll";
  byId("mode").replaceChildren(...(enrolling ? ["Enrolling ", element("bdi", task.id)] : ["Check in"]));
  byId("start").hidden = byId("name").disabled = enrolling;
  byId("cancel").hidden = !enrolling;

  const own = (socket = new WebSocket(new URL("live", location.href).href.replace(/^http/, "ws")));
  let sentAt = 0;
  const thenBegin = async (next, ms) => {
    own.onclose = null;
    draw({});
    await sleep(ms);
    if (socket === own) begin(next);
  };
  own.onopen = () => own.send(JSON.stringify({ token, ...task }));
  own.onclose = () => {
    if (socket === own) advise("The service does not answer: trying again");
    thenBegin(task, RETRY_MS);
  };
  own.onmessage = async ({ data }) => {
    if (socket !== own) return;
    const step = JSON.parse(data);
    if (step.error) {
      const { reason, message, retry_after: seconds } = step.error;
      if (reason === "unauthorized") return lock(sentence(message));
      if (reason === "timeout") return thenBegin(task, 0);
      showOutcome(enrolling ? "Not enrolled" : "Please wait", sentence(message), "bad");
      advise("");
      return thenBegin(CHECK_IN, Math.max(OUTCOME_MS, 1000 * (seconds ?? 0)));
    }
    if (step.result && enrolling) {
      showOutcome(["Enrolled ", element("bdi", task.id)], "Show the palm again to check in.", "good");
      advise("Take your hand away");
      byId("progress").value = 1;
      byId("name").value = "";
      loadPeople();
      return thenBegin(CHECK_IN, RETRY_MS);
    }
    if (step.result) showDecision(step.result);
    if (!step.ready) showStep(step);
    await sleep((step.reason === "no_hand" ? EMPTY_PAUSE_MS : FRAME_MS) - (Date.now() - sentAt));
    sentAt = Date.now();
    const frame = video.srcObject && (await grab());
    if (!frame) thenBegin(task, RETRY_MS);
    else if (own.readyState === WebSocket.OPEN) own.send(frame);
  };
}

// What is shown

function advise(text) {
  // A screen reader speaks at every change.
  if (byId("advice").textContent !== text) byId("advice").textContent = text;
}

function showStep(step) {
  const absent = step.reason === "no_hand";
  draw(step);
  byId("progress").value = absent && step.done ? 0 : step.progress;
  if (step.done && !absent) {
    advise("Take your hand away");
    outcomeEnds = Math.max(outcomeEnds, Date.now() + OUTCOME_MS);
  } else {
    advise(sentence(step.advice));
  }
  // The last person's welcome must not be taken for the next one's.
  const another = !step.done && step.progress > 0;
  if (outcomeEnds && (another || Date.now() > outcomeEnds)) showOutcome("");
}

function showDecision({ id, score, threshold, searched }) {
  let detail = score === undefined ? "" : `Score ${score.toFixed(1)}; a match needs ${threshold.toFixed(1)}`;
  if (searched === 0) detail = "Nobody is enrolled yet: type a name and press Enrol.";
  if (id === null) showOutcome("Not recognised", detail, "bad");
  else showOutcome(["Welcome, ", element("bdi", id)], detail, "good");
}

function showOutcome(headline, detail = "", tone = "") {
  byId("headline").replaceChildren(...[headline].flat());
  byId("detail").textContent = detail;
  byId("outcome").className = tone;
  outcomeEnds = tone ? Date.now() + OUTCOME_MS : 0;
}

function draw({ corners, landmarks, usable, reason }) {
  const { width, height } = Object.assign(overlay, { width: grabbed.width, height: grabbed.height });
  const pen = overlay.getContext("2d");
  const unit = Math.min(width, height) / 160;
  const trace = (points) => points.forEach(([x, y], at) => (at ? pen.lineTo(x, y) : pen.moveTo(x, y)));
  pen.lineJoin = pen.lineCap = "round";
  pen.strokeStyle = "#fffc";
  pen.lineWidth = unit / 1.5;
  if (landmarks) {
    BONES.forEach((bone) => trace(bone.map((joint) => landmarks[joint])));
  } else if (reason) {
    pen.setLineDash([3 * unit, 3 * unit]);
    pen.ellipse(width / 2, height / 2, 52 * unit, 68 * unit, 0, 0, 2 * Math.PI);
  }
  pen.stroke();
  if (!corners) return;
  pen.setLineDash([]);
  pen.beginPath();
  trace(corners);
  pen.closePath();
  pen.strokeStyle = usable ? "#2fe07c" : "#ffb020";
  pen.lineWidth = 1.3 * unit;
  pen.stroke();
}

// The list of names

async function loadPeople() {
  try {
    people = (await ask("identities")).identities;
    showPeople();
  } catch (error) {
    showOutcome("The names cannot be listed", error.message, "bad");
  }
}

function showPeople() {
  const wanted = byId("filter").value.toLowerCase();
  const found = people.filter(({ id }) => id.toLowerCase().includes(wanted));
  byId("count").textContent = people.length ? `${counted(people.length, "palm")} enrolled` : "Nobody is enrolled";
  byId("filter").hidden = people.length < 10 && !wanted;
  byId("people").replaceChildren(...found.slice(0, MOST_LISTED).map(personRow));
}

function personRow({ id, templates }) {
  const button = element("button", "Erase", "quiet");
  button.ariaLabel = `Erase ${id}`;
  button.onclick = async () => {
    if (!confirm(`Erase ${id} for good?`)) return;
    try {
      await ask(`identities/${encodeURIComponent(id)}`, "DELETE");
    } catch (error) {
      showOutcome("Not erased", error.message, "bad");
    }
    loadPeople();
  };
  const row = element("li", "");
  row.append(element("bdi", id), element("small", counted(templates, "template")), button);
  return row;
}

byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  unlock(byId("token").value.trim());
};
byId("enrol").onsubmit = (event) => {
  event.preventDefault();
  showOutcome("");
  begin({ action: "enroll", id: byId("name").value.trim() });
  byId("camera").scrollIntoView({ block: "nearest" });
};
byId("cancel").onclick = () => begin(CHECK_IN);
byId("lock").onclick = () => lock();
byId("filter").oninput = showPeople;

// A browser never sends the part of an address after "#", so a token there reaches no log.
function arrive() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token") ?? sessionStorage.getItem("token");
  history.replaceState(null, "", location.pathname);
  if (given) unlock(given);
  else lock();
}
window.onhashchange = arrive;
arrive();
