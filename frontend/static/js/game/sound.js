/** Short synthesised sounds, off until the player asks for them. */

const SETTING = "ringhunt:sound";

/** Each note is [start in seconds, first pitch, last pitch in hertz, length in seconds]. */
const TUNES = {
  syringe: [[0, 1100, 240, 0.13]],
  catch: [[0, 523, 659, 0.07], [0.06, 784, 784, 0.12]],
  slide: [[0, 200, 340, 0.1]],
  tick: [[0, 420, 520, 0.06]],
  bank: [[0, 260, 520, 0.09], [0.07, 330, 660, 0.09], [0.14, 392, 784, 0.14]],
  mistake: [[0, 220, 200, 0.14], [0.14, 175, 150, 0.22]],
  fanfare: [[0, 523, 523, 0.14], [0.12, 659, 659, 0.14], [0.24, 784, 784, 0.14], [0.36, 1047, 1047, 0.45]],
};

/** @type {AudioContext | undefined} */
let audio;

export const soundIsOn = () => localStorage.getItem(SETTING) === "on";

export function toggleSound() {
  localStorage.setItem(SETTING, soundIsOn() ? "off" : "on");
  playSound("tick");
}

/**
 * @param {keyof typeof TUNES} name
 * @param {number} [steps] Whole tones to raise it by, up to an octave.
 */
export function playSound(name, steps = 0) {
  if (soundIsOn()) playTune(name, 2 ** (Math.min(steps, 6) / 6));
}

/**
 * Whatever the game's setting.
 * @param {keyof typeof TUNES} name
 * @param {number} [pitch] Multiplies its frequencies.
 */
export function playTune(name, pitch = 1) {
  audio ??= new AudioContext();
  void audio.resume();
  for (const [delay, from, to, length] of TUNES[name]) {
    const start = audio.currentTime + delay;
    const voice = new OscillatorNode(audio, { type: "triangle" });
    const volume = new GainNode(audio);
    voice.frequency.setValueAtTime(pitch * from, start).exponentialRampToValueAtTime(pitch * to, start + length);
    volume.gain.setValueAtTime(0.18, start).exponentialRampToValueAtTime(0.001, start + length);
    voice.connect(volume).connect(audio.destination);
    voice.start(start);
    voice.stop(start + length);
  }
}
