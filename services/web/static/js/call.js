// One medium's call to Deskmate. It redials while the user wants it, but takes over another tab's
// call only when the user asks.

import { send } from "./connection.js";

const CONNECT_TIMEOUT_MS = 8000; // for an answer and a connection, which take well under a second
const STUN_MS = 2000;
const FIRST_CANDIDATE_MS = 700;
const MOST_FAILURES = 3;
const NO_WAY = "The call does not connect. A firewall or the browser may be blocking WebRTC.";
const REFUSALS = {
  NotAllowedError: "is blocked. Allow it in this site’s settings, beside the address bar.",
  NotFoundError: "was not found. Plug one in.",
  NotReadableError: "cannot be opened. Close the program that is using it.",
};

// A duplicated tab inherits the storage, and must not pass for the original.
if (performance.getEntriesByType("navigation")[0]?.type !== "reload") {
  for (const key of ["tab", "audio", "video"]) sessionStorage.removeItem(`call-${key}`);
}
const tab = sessionStorage.getItem("call-tab") ?? crypto.randomUUID();
sessionStorage.setItem("call-tab", tab);

export class Call {
  problem = "";
  #remote = null; // the service's last `call_changed`; null while it takes no calls
  #stunUrl = null;
  #attempt = null;
  #failures = 0;
  #falseStarts = 0;

  constructor({ medium, device, constraints, changed }) {
    Object.assign(this, { medium, device, constraints, changed });
    addEventListener("pagehide", () => this.#drop());
  }

  /** "absent", "free", "taken", "dialling" or "live". */
  get state() {
    if (this.#attempt) return this.#attempt.peer?.connectionState === "connected" ? "live" : "dialling";
    if (!this.#remote) return "absent";
    return this.#taken ? "taken" : "free";
  }

  start() {
    [this.#wanted, this.#failures, this.problem] = [true, 0, ""];
    this.#dial();
  }

  stop(problem = "") {
    if (this.#attempt) send("call_ended", { medium: this.medium, call_id: this.#attempt.id });
    [this.#wanted, this.problem] = [false, problem];
    this.#drop();
  }

  /** The service is gone. The call is redialled if the service returns and takes calls. */
  letGo() {
    this.#drop();
  }

  follow(remote, stunUrl) {
    [this.#remote, this.#stunUrl] = [remote, stunUrl];
    const attempt = this.#attempt;
    if (remote && attempt) {
      if (attempt.id === remote.call_id) this.#connect(attempt, remote.sdp);
      else if (attempt.id === remote.refused) this.stop("Deskmate could not answer the call.");
      else if (attempt.answered) this.#fail(attempt);
    }
    this.#resume();
  }

  get #wanted() {
    return sessionStorage.getItem(`call-${this.medium}`) === "true";
  }

  set #wanted(wanted) {
    sessionStorage.setItem(`call-${this.medium}`, wanted);
  }

  get #taken() {
    return Boolean(this.#remote?.call_id) && !this.#remote.call_id.startsWith(`${tab}.`);
  }

  #resume() {
    if (!this.#attempt && this.#taken) this.#wanted = false;
    if (!this.#attempt && this.#wanted && this.#remote) this.#dial();
    this.changed();
  }

  async #dial() {
    this.#drop();
    const attempt = (this.#attempt = { id: `${tab}.${crypto.randomUUID()}` });
    this.changed();
    try {
      attempt.stream = await navigator.mediaDevices.getUserMedia({ [this.medium]: this.constraints });
      if (attempt === this.#attempt) await this.#offer(attempt);
      else release(attempt);
    } catch (error) {
      const refusal = REFUSALS[error.name] ?? `cannot be used: ${error.message}`;
      if (attempt === this.#attempt) this.stop(`The ${this.device} ${refusal}`);
    }
  }

  async #offer(attempt) {
    const over_network = location.protocol === "https:";
    const iceServers = over_network && this.#stunUrl ? [{ urls: this.#stunUrl }] : [];
    const peer = (attempt.peer = new RTCPeerConnection({ iceServers }));
    const [track] = attempt.stream.getTracks();
    track.contentHint = this.medium === "audio" ? "speech" : "detail"; // a steady size of picture
    track.onended = () => this.#fail(attempt); // unplugged: another may have become the default
    peer.addTrack(track);
    peer.ontrack = (event) => this.#play(attempt, event.track);
    peer.onconnectionstatechange = () => {
      if (peer.connectionState === "failed") return this.#fail(attempt);
      if (peer.connectionState === "connected") {
        clearTimeout(attempt.timer);
        this.#failures = this.#falseStarts = 0;
      }
      this.changed();
    };
    attempt.timer = setTimeout(() => this.#fail(attempt), CONNECT_TIMEOUT_MS);
    await peer.setLocalDescription();
    this.#redialIfStuck(attempt);
    if (iceServers.length) await gathered(peer);
    const { sdp } = peer.localDescription;
    if (attempt !== this.#attempt) return;
    if (!send("call_offered", { medium: this.medium, call_id: attempt.id, sdp, over_network })) this.#drop();
  }

  /** On a machine with no network, some of Chromium's connections wait for a network for ever. */
  #redialIfStuck(attempt) {
    const waitMs = FIRST_CANDIDATE_MS * (1 + this.#falseStarts); // it may only be slow
    setTimeout(() => {
      if (attempt !== this.#attempt || attempt.peer.iceGatheringState === "complete") return;
      if (attempt.peer.localDescription.sdp.includes("a=candidate")) return;
      this.#falseStarts++;
      this.#drop();
      this.#resume();
    }, waitMs);
  }

  #connect(attempt, sdp) {
    if (attempt.answered) return;
    attempt.answered = true;
    attempt.peer.setRemoteDescription({ type: "answer", sdp }).catch(() => this.#fail(attempt));
  }

  #play(attempt, track) {
    attempt.player = Object.assign(new Audio(), { srcObject: new MediaStream([track]) });
    attempt.player.play().catch(() => {
      if (attempt === this.#attempt) this.stop("The browser wants a click before it plays sound.");
    });
  }

  #fail(attempt) {
    if (attempt !== this.#attempt) return;
    // With no answer, Deskmate is out of reach for now, which is no reason to give up.
    if (attempt.answered && ++this.#failures >= MOST_FAILURES) return this.stop(NO_WAY);
    this.#drop();
    this.#resume();
  }

  #drop() {
    if (this.#attempt) release(this.#attempt);
    this.#attempt = null;
    this.changed();
  }
}

function release({ timer, peer, stream, player }) {
  clearTimeout(timer);
  peer?.close();
  player?.pause();
  stream?.getTracks().forEach((track) => track.stop());
}

function gathered(peer) {
  return new Promise((resolve) => {
    peer.onicecandidate = ({ candidate }) => candidate || resolve();
    setTimeout(resolve, STUN_MS);
  });
}
